package infra

import (
	"cmp"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"yclens/internal/op"
)

// findableKinds can be named in a kind argument: all but the extras, which are parts of another kind, and those read for any resource.
var findableKinds = sync.OnceValue(func() []*kind {
	all := slices.SortedFunc(maps.Values(kinds), func(a, b *kind) int {
		// VMs come first, since a name that fits several kinds most often means one.
		key := func(k *kind) string { return when(k != Instances.kind, k.op+" "+k.noun) }
		return cmp.Compare(key(a), key(b))
	})
	return filtered(all, func(k *kind) bool {
		return k.within != inResource && k != groupMemberships.kind && (kinds[k.within] == nil || kinds[k.within].extra != k.noun)
	})
})

// folderKinds are the kinds that make up a folder. Backups are left out: they are many, and have no names.
var folderKinds = sync.OnceValue(func() []*kind {
	return filtered(findableKinds(), func(k *kind) bool { return k.within == "" && k != dbBackups.kind })
})

// searchedKinds are searched when no kind is given. The others take a request for each parent.
var searchedKinds = sync.OnceValue(func() []*kind {
	return slices.Concat(folderKinds(), []*kind{dbHosts.kind, dnsRecords.kind})
})

// across returns the resources of several kinds, kind by kind, of those that the caller may see.
func (r *Reader) across(ks []*kind) []*record {
	found := make([][]*record, len(ks))
	FanOut(len(ks), func(i int) { found[i], _ = r.records(ks[i]) })
	return slices.Concat(found...)
}

const unsearchedKinds = "Keys, backups, versions, Docker images, nodes, databases and users are searched only when kind names them."

// kindAliases are everyday words for one kind or several.
var kindAliases = map[string][]string{
	"vm": {"instance"}, "virtual_machine": {"instance"}, "ip": {"address"}, "ip_address": {"address"}, "vpc": {"network"}, "user": {"member"},
	"balancer": {"app_balancer", "network_balancer"}, "load_balancer": {"app_balancer", "network_balancer"}, "alb": {"app_balancer"}, "nlb": {"network_balancer"},
	"cluster": {"db_cluster", "k8s_cluster"}, "k8s": {"k8s_cluster"}, "kubernetes": {"k8s_cluster"},
	"database": {"db_cluster", "ydb_database"}, "db": {"db_cluster", "ydb_database", "database"},
}

func (k *kind) isCalled(given string) bool {
	for alias, nouns := range kindAliases {
		if slices.Contains(nouns, k.noun) && op.SameWord(alias, given) {
			return true
		}
	}
	return op.SameWord(k.noun, given) || op.SameWord(k.op, given)
}

// kindsNamed resolves a kind argument: nouns, or the names of the operations that list them.
func (r *Reader) kindsNamed(given op.List) ([]*kind, error) {
	if len(given) == 0 {
		return searchedKinds(), nil
	}
	open := filtered(findableKinds(), r.may)
	chosen := map[*kind]bool{}
	for _, name := range given {
		found := filtered(open, func(k *kind) bool { return k.isCalled(name) })
		if len(found) == 0 && slices.ContainsFunc(findableKinds(), func(k *kind) bool { return k.isCalled(name) }) {
			return nil, errClosed
		}
		if len(found) == 0 {
			return nil, op.Invalid("no such kind").WithHint("Nearest: %s.", op.Candidates(name, mapped(open, func(k *kind) string { return k.noun })))
		}
		for _, k := range found {
			chosen[k] = true
		}
	}
	return filtered(open, func(k *kind) bool { return chosen[k] }), nil
}

type findInput struct {
	Query string  `json:"query" desc:"part of a name, or an id, IP, domain or label key=value"`
	Kind  op.List `json:"kind" desc:"instance, disk, db_cluster…"`
	inFolders
	op.Page
}

// A hit is a found resource and what matched, if not its name.
type hit struct {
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
	records := r.across(ks)
	if address, err := url.Parse(in.Query); err == nil && address.Hostname() != "" {
		in.Query = address.Hostname()
	} else if match := hostAndPort.FindStringSubmatch(in.Query); match != nil {
		in.Query = match[1]
	}
	if strings.ContainsAny(in.Query, "=:") { // a bucket's labels are not in its listing
		isBucket := func(rec *record) bool { return rec.kind == buckets.kind }
		tagged := r.completed(filtered(records, isBucket))
		records = append(slices.DeleteFunc(records, isBucket), tagged...)
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	var exact, partial []hit
	var counts tally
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
		addRows(reply, "resources", []string{"kind", "name", "id", "in", "folder", "status", "matched"}, hits[from:to], func(h hit) []string {
			return []string{h.kind.noun, h.Name, when(h.ID != h.Name, h.ID), h.parentName(), r.FolderName(h.FolderID), h.Status, h.matched}
		})
		if len(hits) == 0 && len(in.Kind) == 0 {
			reply.Note("Labels are matched only as key=value. %s", unsearchedKinds)
		}
		r.NoteGaps(reply)
		return reply
	})
}

func matcher(query string) func(*record) (hit, bool) {
	hasLabels := labelTest(strings.Split(query, ","))
	if strings.Contains(query, "=") {
		return func(rec *record) (hit, bool) { return hit{record: rec}, hasLabels(rec) }
	}
	if ranges := prefixesOf(query); len(ranges) > 0 {
		return func(rec *record) (hit, bool) { return rec.hitIn(ranges[0]) }
	}
	lower := strings.ToLower(query)
	maybeLabel, engine := strings.Contains(query, ":"), EngineCalled(lower)
	return func(rec *record) (hit, bool) {
		if rec.ID == lower || rec.hasInTitle(lower) || maybeLabel && hasLabels(rec) {
			return hit{record: rec, exact: rec.ID == lower || rec.lowerTitle == lower}, true
		}
		if cluster, ok := rec.item.(*DBCluster); ok && cluster.Engine == engine {
			return hit{rec, "engine " + engine, false}, true
		}
		// Short words are in too many domains to mean them.
		if !strings.ContainsAny(lower, ".:") {
			return hit{}, false
		}
		return rec.hitBy(func(text string) bool { return strings.Contains(text, lower) }, false)
	}
}

// hitIn matches a resource with an address in the range, and a subnet that overlaps it.
func (rec *record) hitIn(wanted netip.Prefix) (hit, bool) {
	if s, ok := rec.item.(*subnet); ok {
		held := prefixesOf(s.CIDRs...)
		return hit{rec, "range " + strings.Join(s.CIDRs, " "), slices.Contains(held, wanted)}, slices.ContainsFunc(held, wanted.Overlaps)
	}
	if wanted.IsSingleIP() {
		address := wanted.Addr().String()
		return rec.hitBy(func(text string) bool { return text == address }, true)
	}
	return rec.hitBy(func(text string) bool {
		addr, err := netip.ParseAddr(text)
		return err == nil && wanted.Contains(addr)
	}, false)
}

func (rec *record) hitBy(matches func(string) bool, exact bool) (hit, bool) {
	name, text := rec.identifier(matches)
	if name == "" {
		return hit{}, false
	}
	return hit{rec, name + " " + text, exact}, true
}
