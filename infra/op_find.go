package infra

import (
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"yclens/internal/lists"
	"yclens/internal/op"
)

type findInput struct {
	Query string  `json:"query" desc:"part of a name, or an id, IP, domain or label key=value"`
	Kind  op.List `json:"kind" desc:"instance, disk, db_cluster…"`
	folderArgs
	op.Page
}

func (in findInput) recalledKinds() []*kind {
	if len(in.Kind) > 0 {
		return nil
	}
	return kindsToSearch(in.Query, searchedKinds())
}

// A searchHit is a found resource, and the field that matched if that was not its name.
type searchHit struct {
	*record
	matched string
	exact   bool
}

var hostAndPort = regexp.MustCompile(`^([\w-]+\.[\w.-]+):\d+$`)

func find(r *Reader, in findInput) (*op.Reply, error) {
	if in.Query == "" && len(in.Kind) == 0 {
		return nil, op.Invalid("give a query, a kind or both").WithHint("For a summary of everything, use infra_overview.")
	}
	ks, err := r.kindsNamed(in.Kind)
	if err != nil {
		return nil, err
	}
	if address, err := url.Parse(in.Query); err == nil && address.Hostname() != "" {
		in.Query = address.Hostname()
	} else if match := hostAndPort.FindStringSubmatch(in.Query); match != nil {
		in.Query = match[1]
	}
	r = r.recalling(kindsToSearch(in.Query, ks))
	records := r.search(in.Query, ks)
	if strings.ContainsAny(in.Query, "=:") { // a bucket's labels are not in its listing
		isBucket := func(rec *record) bool { return rec.kind == Buckets.kind }
		tagged := r.withDetails(lists.Filter(records, isBucket))
		records = append(slices.DeleteFunc(records, isBucket), tagged...)
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	var exact, partial []searchHit
	var counts counter
	match := matcher(in.Query)
	for _, rec := range records {
		if h, ok := match(rec); ok && h.exact {
			exact = append(exact, h)
		} else if ok {
			partial = append(partial, h)
		} else {
			continue
		}
		counts.add(rec.kind.noun)
	}
	hits := append(exact, partial...)
	return r.call.Paginate(in.Page, len(hits), func(from, to int) *op.Reply {
		reply := &op.Reply{}
		reply.Fact("total", op.Count(len(hits)))
		if to-from < len(hits) {
			reply.Fact("by_kind", op.Text(counts.String()))
		}
		addRows(reply, "resources", []string{"kind", "name", "id", "in", "folder", "status", "matched"}, hits[from:to], func(h searchHit) []string {
			return []string{h.kind.noun, h.Name, textIf(h.ID != h.Name, h.ID), h.parentName(), r.FolderName(h.FolderID), h.Status, h.matched}
		})
		r.noteRecalled(reply, "a kind or a folder")
		if isAddress := len(prefixesOf(in.Query)) > 0; isAddress && len(exact) == 0 {
			reply.Note("Not known: the addresses of database hosts, NAT gateways, application balancers' nodes and pods.")
		} else if len(hits) == 0 && len(in.Kind) == 0 {
			reply.Note("A query is one name, not several or a description; labels match only as key=value. %s", unsearchedKinds)
		}
		if len(exact) == 0 && len(in.Kind) == 0 {
			reply.Note("%s", UnreadServicesNote)
		}
		reply.NoteGaps(r.Gaps())
		return reply
	})
}

func matcher(query string) func(*record) (searchHit, bool) {
	hasLabels := matchLabels(strings.Split(query, ","))
	if strings.Contains(query, "=") {
		return func(rec *record) (searchHit, bool) { return searchHit{record: rec}, hasLabels(rec) }
	}
	if ranges := prefixesOf(query); len(ranges) > 0 {
		return func(rec *record) (searchHit, bool) { return rec.matchRange(ranges[0]) }
	}
	lower := strings.ToLower(query)
	maybeLabel, engine := strings.Contains(query, ":"), EngineNamed(lower)
	return func(rec *record) (searchHit, bool) {
		if rec.ID == lower || rec.hasInTitle(lower) || maybeLabel && hasLabels(rec) {
			return searchHit{record: rec, exact: rec.ID == lower || rec.lowerTitle == lower}, true
		}
		if cluster, ok := rec.item.(*DBCluster); ok && cluster.Engine == engine {
			return searchHit{rec, "engine " + engine, false}, true
		}
		// Only a query that looks like a domain is compared with identifying fields: a plain word occurs in too many domains.
		if !strings.ContainsAny(lower, ".:") {
			return searchHit{}, false
		}
		return rec.matchIdentifier(func(text string) bool { return strings.Contains(text, lower) }, false)
	}
}

// matchRange matches a resource with an address in the range, and a subnet that overlaps it.
func (rec *record) matchRange(wanted netip.Prefix) (searchHit, bool) {
	if s, ok := rec.item.(*subnet); ok {
		held := prefixesOf(s.CIDRs...)
		return searchHit{rec, "range " + strings.Join(s.CIDRs, " "), slices.Contains(held, wanted)}, slices.ContainsFunc(held, wanted.Overlaps)
	}
	if wanted.IsSingleIP() {
		address := wanted.Addr().String()
		return rec.matchIdentifier(func(text string) bool { return text == address }, true)
	}
	return rec.matchIdentifier(func(text string) bool {
		addr, err := netip.ParseAddr(text)
		return err == nil && wanted.Contains(addr)
	}, false)
}

func (rec *record) matchIdentifier(matches func(string) bool, exact bool) (searchHit, bool) {
	name, text := rec.identifier(matches)
	if name == "" {
		return searchHit{}, false
	}
	return searchHit{rec, name + " " + text, exact}, true
}
