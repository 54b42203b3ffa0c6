package infra

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/operation"
	"google.golang.org/grpc/codes"

	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/yc"
)

const listOperations = "ListOperations"

// A change is one of a resource's operations. Its metadata, response and error text can all hold secrets, and are dropped.
type change struct {
	Resource
	Action, AuthorID string
}

var changes = declare(kindSpec{noun: "history", op: "infra_history", scope: inResource},
	func(*change) fields { return nil },
	customSource(listOperations, func(ctx context.Context, cloud Cloud, of *record) ([]change, error) {
		method, _ := of.siblingMethod(listOperations)
		found, err := yc.ListOf[*operation.Operation](ctx, cloud, method, of.ID)
		return lists.Map(found, func(m *operation.Operation) change {
			result := "done"
			if failure := m.GetError(); failure != nil {
				result = "failed (" + codes.Code(failure.GetCode()).String() + ")" //nolint:gosec // any number is only printed
			} else if !m.GetDone() {
				result = "running"
			}
			return change{Resource{Status: result, Created: timeOf(m.GetCreatedAt())}, op.Shorten(m.GetDescription(), 80), m.GetCreatedBy()}
		}), err
	}))

type historyInput struct {
	ID   string  `json:"id" desc:"id or name; omit for whole folders"`
	Kind op.List `json:"kind"`
	folderArgs
	Since string `json:"since" desc:"2h, 7d or a date; for folders, default 24h"`
	op.Page
}

func history(r *Reader, in historyInput) (*op.Reply, error) {
	resources, err := r.historyOf(in)
	if err != nil {
		return nil, err
	}
	one := in.ID != "" && len(resources) == 1 && resources[0].kind != folders.kind
	if !one && in.Since == "" {
		in.Since = "24h"
	}
	since, err := parseSince(in.Since, r.call.Started)
	if err != nil {
		return nil, err
	}
	withHistory := r.withinReadLimit(withMethod(listOperations, resources))
	withoutHistory := lists.Filter(resources, func(rec *record) bool { return !rec.hasMethod(listOperations) })
	r.requireReadsIn(withHistory)
	records, _ := r.recordsIn(changes.kind, withHistory)
	if err := r.Err(); err != nil {
		return nil, err
	}
	records = lists.Filter(append(records, creations(withoutHistory)...), func(rec *record) bool { return !rec.Created.Before(since) })
	slices.SortStableFunc(records, newestFirst)
	deletions := ""
	if !one {
		deletions = r.deletionsHint()
	}
	return r.call.Paginate(in.Page, len(records), func(from, to int) *op.Reply {
		reply := &op.Reply{}
		if one {
			reply.Fact("resource", op.Text(r.kindAndName(resources[0])))
		}
		reply.Fact("since_utc", op.Text(minuteText(since)))
		reply.Fact("total", op.Count(len(records)))
		addRows(reply, "changes", []string{"time_utc", "resource", "folder", "action", "by", "result"}, records[from:to], func(rec *record) []string {
			c := rec.item.(*change)
			return []string{
				minuteText(c.Created), textIf(!one, r.kindAndName(rec.parent)), textIf(!one && len(r.chosen) > 1, r.FolderName(c.FolderID)),
				c.Action, textIf(c.AuthorID != "", r.subjectName(c.AuthorID, "", c.FolderID)), c.Status,
			}
		})
		if nouns := distinct(lists.Map(withoutHistory, func(rec *record) string { return rec.kind.noun })); len(nouns) > 0 {
			reply.Note("The API lists no changes to a %s since its creation.", strings.Join(nouns, " or "))
		}
		if deletions != "" {
			reply.Note("The API lists no deleted resources: %s", deletions)
			reply.Note("%s", UnreadServicesNote)
		}
		reply.NoteGaps(r.Gaps())
		return reply
	})
}

// historyOf returns the resources whose operations have to be read. A folder means all the resources in it.
func (r *Reader) historyOf(in historyInput) ([]*record, error) {
	ks, err := r.kindsNamed(in.Kind)
	if err != nil {
		return nil, err
	}
	ks = lists.Filter(ks, func(k *kind) bool { return len(in.Kind) > 0 || k.scope == inFolder })
	if in.ID != "" {
		rec, err := r.resolveOne("id", "resource", in.ID, r.search(in.ID, ks))
		if op.CodeOf(err) == op.NotFound {
			return nil, op.AsError(err).WithHint("%s If it was deleted: %s", op.AsError(err).Hint, r.deletionsHint())
		}
		if err != nil || rec.kind != folders.kind {
			return []*record{rec}, err
		}
		r.chosen = []*record{rec}
	}
	return r.readKinds(ks), r.Err()
}

// deletionsHint says how to learn of deleted resources, which have no operations to list but are in audit trails.
func (r *Reader) deletionsHint() string {
	if !r.may(trails.kind) {
		return "only Audit Trails records them."
	}
	var inLogs, elsewhere []string
	all, _ := trails.All(r.Everywhere())
	uncovered := slices.Clone(r.chosen)
	for _, t := range all {
		covered := func(folder *record) bool { return r.isCovered(folder, t) }
		if !slices.ContainsFunc(r.chosen, covered) {
			continue
		}
		uncovered = slices.DeleteFunc(uncovered, covered)
		if group := LogGroups.ByID(r, t.LogGroupID, t.FolderID); group != nil && r.call.May("monitoring_logs") {
			inLogs = append(inLogs, "group="+group.ID)
		} else {
			elsewhere = append(elsewhere, t.Title()+" to "+r.valueText(t.destination(), t.FolderID))
		}
	}
	var ways []string
	if len(inLogs) > 0 {
		ways = append(ways, "call monitoring_logs with text=Delete, since and "+strings.Join(distinct(inLogs), " or ")+", where an audit trail writes")
	}
	if len(elsewhere) > 0 {
		ways = append(ways, "a person can look where an audit trail writes ("+joinFirst(elsewhere, 3)+")")
	}
	if len(uncovered) > 0 {
		ways = append(ways, "no active audit trail is known for "+joinFirst(lists.Map(uncovered, r.displayName), 5))
	}
	return strings.Join(ways, "; ") + "."
}

// creations returns a "Created" change for each resource, for services that list no operations.
func creations(resources []*record) []*record {
	return lists.Map(lists.Filter(resources, func(rec *record) bool { return !rec.Created.IsZero() }), func(rec *record) *record {
		c := &change{Resource: Resource{FolderID: rec.FolderID, Created: rec.Created}, Action: "Created"}
		return &record{Resource: &c.Resource, parent: rec, item: c}
	})
}

// parseSince parses a time in the past. Empty means no lower limit.
func parseSince(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	since, err := ParseTime("since", text, now)
	if err == nil && since.After(now) {
		err = op.Invalid("since is in the future").WithHint("It is now %s.", now.UTC().Format(time.RFC3339))
	}
	return since, err
}
