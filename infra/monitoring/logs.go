package monitoring

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/logging/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"yclens/infra"
	"yclens/internal/op"
)

const (
	logsDescription = "Log entries by time, level and text, with repeats grouped; by default the last hour of the default groups. Needs a person's confirmation."

	longestLogWindow = 31 * day
	// The API takes five requests a second, so a call makes about maxLogRequests, and with a level one more for each group.
	maxLogRequests, maxLogPages, entriesInPage = 25, 5, 1000
	maxFilterText, messageLength               = 400, 300
)

type logsInput struct {
	Folder   op.List `json:"folder"`
	Group    string  `json:"group"`
	Resource string  `json:"resource" desc:"name or id"`
	Level    string  `json:"level" enum:"debug,info,warn,error,fatal" desc:"lowest"`
	Text     string  `json:"text"`
	windowArgs
	Limit int `json:"limit" default:"20" min:"1"`
}

// logResourceKinds maps the types of resources in log entries to their kinds.
var logResourceKinds = map[string]infra.AnyKind{
	"serverless.function": infra.Functions, "serverless.container": infra.Containers, "serverless.apigateway": infra.APIGateways,
	"serverless.workflow": infra.Workflows, balancerResourceType: infra.AppBalancers,
}

// A logSearch is a call's arguments, resolved.
type logSearch struct {
	reader *infra.Reader
	// otherGroups are those in the same folders that are not read.
	groups, otherGroups []infra.Named
	window
	text       string
	ofBalancer bool
	criteria   *logging.Criteria
}

// checkLogs runs before the call is confirmed, so it reads only the list of folders, and only to resolve the folder argument.
func (m *Monitor) checkLogs(ctx context.Context, call *op.Call, in logsInput) error {
	if _, err := in.search(call); err != nil || len(in.Folder) == 0 && m.estate.Connected() {
		return err
	}
	_, err := m.estate.Read(ctx, call, in.Folder)
	return err
}

// search returns the part of a search that depends only on the arguments.
func (in logsInput) search(call *op.Call) (s logSearch, err error) {
	if s.window, err = in.window(call.Started, longestLogWindow); err != nil {
		return s, err
	}
	if len(in.Text) > maxFilterText {
		return s, op.Errorf(op.TooLarge, "text is longer than %d bytes", maxFilterText).WithHint("Shorten it.")
	}
	s.criteria = &logging.Criteria{Since: timestamppb.New(s.From), Until: timestamppb.New(s.To), PageSize: entriesInPage}
	if s.text = strings.Join(strings.Fields(in.Text), " "); s.text != "" {
		quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(s.text) + `"`
		s.criteria.Filter = `message: ` + quoted + ` OR (resource_type = "` + balancerResourceType + `" AND json_payload: ` + quoted + `)`
	}
	if in.Level != "" {
		for level := logging.LogLevel_Level(logging.LogLevel_Level_value[strings.ToUpper(in.Level)]); level <= logging.LogLevel_FATAL; level++ {
			s.criteria.Levels = append(s.criteria.Levels, level)
		}
	}
	return s, nil
}

func (m *Monitor) newLogSearch(ctx context.Context, call *op.Call, in logsInput) (s logSearch, err error) {
	if s, err = in.search(call); err != nil {
		return s, err
	}
	if s.reader, err = m.estate.Read(ctx, call, in.Folder); err != nil {
		return s, err
	}
	r := s.reader
	if in.Resource != "" {
		allowed := slices.DeleteFunc(slices.Collect(maps.Values(logResourceKinds)), func(k infra.AnyKind) bool { return !r.May(k) })
		slices.SortFunc(allowed, func(a, b infra.AnyKind) int { return cmp.Compare(a.Noun(), b.Noun()) })
		resource, err := r.Pick("resource", "function, container, gateway, workflow or balancer", in.Resource, r.Named(allowed...))
		if err != nil {
			return s, err
		}
		s.criteria.ResourceIds, s.ofBalancer = []string{resource.ID}, resource.Is(infra.AppBalancers)
		if in.Group == "" {
			r = r.Within([]string{resource.FolderID})
		}
	}
	if s.groups, err = chooseGroups(r, in.Group); err == nil && in.Group == "" {
		s.otherGroups = slices.DeleteFunc(r.Named(infra.LogGroups), func(g infra.Named) bool { return slices.Contains(s.groups, g) })
	}
	return s, err
}

func chooseGroups(r *infra.Reader, given string) ([]infra.Named, error) {
	all := r.Named(infra.LogGroups)
	if err := r.Err(); err != nil {
		return nil, err
	}
	name := cmp.Or(given, "default")
	groups := slices.DeleteFunc(slices.Clone(all), func(g infra.Named) bool { return !strings.EqualFold(g.Name, name) })
	if len(groups) > maxLogRequests {
		return nil, op.Errorf(op.TooLarge, "that is %d log groups, and a call reads at most %d", len(groups), maxLogRequests).WithHint("Name a folder.")
	}
	if len(groups) > 0 {
		return groups, nil
	}
	group, err := r.Pick("group", "log group", name, all)
	if op.CodeOf(err) == op.NotFound {
		err = op.AsError(err).WithHint("%s monitoring_log_groups lists them. Logs sent straight to Monium cannot be read.", op.AsError(err).Hint)
	}
	return []infra.Named{group}, err
}

// A logPart is what was read of one group.
type logPart struct {
	entries   []*logging.LogEntry
	truncated bool
}

func (m *Monitor) logs(ctx context.Context, call *op.Call, in logsInput) (*op.Reply, error) {
	s, err := m.newLogSearch(ctx, call, in)
	if err != nil {
		return nil, err
	}
	pages := min(maxLogPages, maxLogRequests/len(s.groups))
	parts, errs := readEach(s.groups, func(group infra.Named) (logPart, error) { return m.readLevels(ctx, s.criteria, group.ID, pages) })
	where := func(i int) string { return s.groupName(s.groups[i]) }
	if err := noteFailures(s.reader, "log entries", errs, where); err != nil {
		return nil, err
	}
	head, total := &op.Reply{}, 0
	var lines []*entryGroup
	var read op.List
	for i, part := range parts {
		if errs[i] == nil {
			read = append(read, where(i))
		}
		entries := visibleEntries(s.reader, describeRequests(part.entries, s.text), s.text)
		total, lines = total+len(entries), append(lines, groupRepeats(entries, s.groups[i].FolderID)...)
		if part.truncated {
			head.Note("Incomplete: %s may have more than the %d entries read%s. Narrow by time, level or text.", where(i), len(entries), s.span(part.entries))
		}
	}
	slices.SortStableFunc(lines, func(a, b *entryGroup) int {
		return cmp.Or(cmp.Compare(b.latest.GetLevel(), a.latest.GetLevel()), cmp.Compare(b.count, a.count))
	})
	head.Fact("period", op.Text(s.String()))
	head.Fact("groups", read)
	head.Fact("entries", op.Count(total))
	shown := lines[:min(len(lines), in.Limit, call.Budget)]
	rows := s.rows(shown)
	if in.Level != "" && slices.ContainsFunc(lines, func(line *entryGroup) bool { return line.latest.GetLevel() == logging.LogLevel_LEVEL_UNSPECIFIED }) {
		head.Note("Lines with the level none are included: plain output, such as a function's traceback, has no level.")
	}
	if in.Level != "" && s.ofBalancer {
		head.Note("A request's level may not follow its status. Leave level out, and give a status as text, such as 502.")
	}
	s.noteUnreadable(head, call.Started)
	head.NoteGaps(s.reader.Gaps())
	return call.Fit(len(shown), func(n int) *op.Reply {
		reply := head.Clone()
		reply.Table("lines", []string{"count", "level", "resource", "folder", "first", "last", "latest_message"}, rows[:n])
		if n < len(lines) {
			reply.Note("%d of %d different lines are shown, the gravest and commonest first.", n, len(lines))
		}
		return reply
	}), nil
}

func (s logSearch) groupName(group infra.Named) string {
	return s.reader.FolderName(group.FolderID) + "/" + group.Title()
}

// logAPIEnds is when the cloud stops supporting reads through the Cloud Logging API, in favour of Monium.
var logAPIEnds = time.Date(2027, time.March, 1, 0, 0, 0, 0, time.UTC)

// noteUnreadable says where there may be logs that this search cannot see, so that few entries are not taken for few logs.
func (s logSearch) noteUnreadable(reply *op.Reply, now time.Time) {
	var expired, others []string
	for _, named := range s.groups {
		if group := infra.LogGroups.ByID(s.reader, named.ID, named.FolderID); group != nil && group.Retention > 0 && s.From.Before(now.Add(-group.Retention-time.Minute)) {
			expired = append(expired, s.groupName(named)+" before "+now.Add(-group.Retention).UTC().Format(minuteLayout))
		}
	}
	if len(expired) > 0 {
		reply.NoteGaps([]string{"No longer kept: " + strings.Join(expired, ", ") + "."}, false)
	}
	for _, group := range s.otherGroups {
		others = append(others, s.groupName(group))
	}
	if len(others) > 0 {
		reply.Note("Read only when group names them: %s.", op.Candidates("", others))
	}
	if now.Before(logAPIEnds) {
		reply.Note("Logs sent straight to Monium may be missing.")
	} else {
		reply.NoteGaps([]string{"The cloud's support for this log API ended on 2027-03-01, so entries may be missing. Look in Monium."}, false)
	}
}

// readLevels also reads the entries without a level, which can be of any gravity. They get a page of their own, so that they cannot crowd out the errors.
func (m *Monitor) readLevels(ctx context.Context, criteria *logging.Criteria, groupID string, pages int) (logPart, error) {
	part, err := m.readGroup(ctx, criteria, groupID, pages)
	if err != nil || len(criteria.GetLevels()) == 0 {
		return part, err
	}
	criteria = proto.CloneOf(criteria)
	criteria.Levels = []logging.LogLevel_Level{logging.LogLevel_LEVEL_UNSPECIFIED}
	plain, err := m.readGroup(ctx, criteria, groupID, 1)
	// The API may take that level for no filter.
	plain.entries = slices.DeleteFunc(plain.entries, func(entry *logging.LogEntry) bool { return entry.GetLevel() != logging.LogLevel_LEVEL_UNSPECIFIED })
	return logPart{append(part.entries, plain.entries...), part.truncated || plain.truncated}, err
}

func (m *Monitor) readGroup(ctx context.Context, criteria *logging.Criteria, groupID string, pages int) (logPart, error) {
	request := &logging.ReadRequest{Selector: &logging.ReadRequest_Criteria{Criteria: &logging.Criteria{
		LogGroupId: groupID, Since: criteria.Since, Until: criteria.Until, Levels: criteria.Levels,
		ResourceIds: criteria.ResourceIds, Filter: criteria.Filter, PageSize: criteria.PageSize,
	}}}
	var part logPart
	for range pages {
		page, err := logging.NewLogReadingServiceClient(m.cloud).Read(ctx, request)
		if err != nil {
			return logPart{}, err
		}
		part.entries = append(part.entries, page.GetEntries()...)
		if page.GetNextPageToken() == "" || len(page.GetEntries()) == 0 {
			return part, nil
		}
		request = &logging.ReadRequest{Selector: &logging.ReadRequest_PageToken{PageToken: page.GetNextPageToken()}}
	}
	part.truncated = true
	return part, nil
}

func timeOf(entry *logging.LogEntry) time.Time { return entry.GetTimestamp().AsTime() }

func (s logSearch) span(entries []*logging.LogEntry) string {
	if len(entries) == 0 {
		return ""
	}
	earlier := func(a, b *logging.LogEntry) int { return timeOf(a).Compare(timeOf(b)) }
	return ", which cover " + s.formatTime(timeOf(slices.MinFunc(entries, earlier))) + ".." + s.formatTime(timeOf(slices.MaxFunc(entries, earlier)))
}
