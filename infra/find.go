package infra

import (
	"cmp"
	"maps"
	"net/netip"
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
	fanOut(len(ks), func(i int) { found[i], _ = r.records(ks[i]) })
	return slices.Concat(found...)
}

var kindAliases = map[string]string{"vm": "instance", "vms": "instance"}

// kindsNamed resolves a kind argument: nouns, or the names of the operations that list them.
func (r *Reader) kindsNamed(given op.List) ([]*kind, error) {
	if len(given) == 0 {
		return searchedKinds(), nil
	}
	open := filtered(findableKinds(), r.may)
	chosen := map[*kind]bool{}
	for _, name := range given {
		name = strings.ReplaceAll(strings.ToLower(name), " ", "_")
		name = cmp.Or(kindAliases[name], name)
		found := filtered(open, func(k *kind) bool { return name == k.noun || name == k.noun+"s" || name == k.op })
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

func find(r *Reader, in findInput) (*op.Reply, error) {
	if in.Query == "" && len(in.Kind) == 0 {
		return nil, op.Invalid("give a query, a kind or both").WithHint("For a summary of everything, use infra_overview.")
	}
	ks, err := r.kindsNamed(in.Kind)
	if err != nil {
		return nil, err
	}
	records := r.across(ks)
	if strings.Contains(in.Query, "=") { // a bucket's labels are not in its listing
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
		addRows(reply, "resources", []string{"kind", "name", "id", "folder", "status", "matched"}, hits[from:to], func(h hit) []string {
			return []string{h.kind.noun, h.Name, when(h.ID != h.Name, h.ID), r.FolderName(h.FolderID), h.Status, h.matched}
		})
		if len(hits) == 0 && len(in.Kind) == 0 {
			reply.Note("Keys, backups, versions, Docker images, nodes, databases and users are searched only when kind names them.")
		}
		r.NoteGaps(reply)
		return reply
	})
}

func matcher(query string) func(*record) (hit, bool) {
	if strings.Contains(query, "=") {
		has := labelTest(strings.Split(query, ","))
		return func(rec *record) (hit, bool) { return hit{record: rec}, has(rec) }
	}
	if addr, err := netip.ParseAddr(query); err == nil {
		return func(rec *record) (hit, bool) {
			if s, ok := rec.item.(*subnet); ok {
				return hit{rec, "range " + strings.Join(s.CIDRs, " "), false}, s.contains(addr)
			}
			return rec.hitBy(func(text string) bool { return text == query }, true)
		}
	}
	lower := strings.ToLower(query)
	return func(rec *record) (hit, bool) {
		if rec.ID == lower || strings.Contains(rec.lowerTitle, lower) {
			return hit{record: rec, exact: rec.ID == lower || rec.lowerTitle == lower}, true
		}
		// Short words are in too many domains to mean them.
		if !strings.Contains(lower, ".") {
			return hit{}, false
		}
		return rec.hitBy(func(text string) bool { return strings.Contains(text, lower) }, false)
	}
}

func (rec *record) hitBy(matches func(string) bool, exact bool) (hit, bool) {
	name, text := rec.identifier(matches)
	if name == "" {
		return hit{}, false
	}
	return hit{rec, name + " " + text, exact}, true
}

type getInput struct {
	ID   string  `json:"id" required:"true" desc:"id or name"`
	Kind op.List `json:"kind" desc:"if the name is ambiguous"`
	inFolders
}

// resource resolves an id or a name of any kind, and returns it with all that was searched.
func (r *Reader) resource(given string, kindNames op.List) (found *record, searched []*record, err error) {
	ks, err := r.kindsNamed(kindNames)
	if err != nil {
		return nil, nil, err
	}
	searched = r.across(ks)
	found, err = r.one("resource", given, searched)
	return found, searched, err
}

func get(r *Reader, in getInput) (*op.Reply, error) {
	rec, searched, err := r.resource(in.ID, in.Kind)
	if err != nil {
		return nil, err
	}
	rec = r.completed([]*record{rec})[0]
	head := r.details(rec)
	if cost := r.estate.RecentCost; cost != nil && (rec.ID != "" || rec.kind == buckets.kind || rec.kind == dbHosts.kind) && r.call.May("cost_resource") {
		if err := cost(r.ctx, r.call, r.BilledAs(asNamed(rec)), head); err != nil {
			head.Note("Its cost could not be read: %s.", op.AsError(err).Message)
		}
	}
	if len(in.Kind)+len(in.Folder) > 0 {
		searched = r.Everywhere().across(folderKinds())
	}
	users := usersOf(rec, searched)
	return r.call.Fit(min(len(users), 30), func(n int) *op.Reply {
		reply := head.Clone()
		addRows(reply, "related", []string{"kind", "name", "folder", "through"}, users[:n], func(h hit) []string {
			return []string{h.kind.noun, h.Title(), when(h.FolderID != rec.FolderID, r.FolderName(h.FolderID)), h.matched}
		})
		if n < len(users) {
			reply.Note("%d resources refer to it in all; the list operation of their kind shows the rest.", len(users))
		}
		r.NoteGaps(reply)
		return reply
	}), nil
}

func (r *Reader) details(rec *record) *op.Reply {
	reply := &op.Reply{}
	reply.Fact("kind", op.Text(rec.kind.noun))
	reply.Fact("name", op.Text(rec.Name))
	reply.Fact("id", op.Text(rec.ID))
	if rec.kind != folders.kind {
		reply.Fact("folder", op.Text(r.FolderName(rec.FolderID)))
	}
	if parent := rec.parent.kind; parent != nil {
		reply.Fact(parent.noun, op.Text(r.placeName(rec.parent)))
	}
	reply.Fact("status", op.Text(rec.Status))
	reply.Fact("health", op.Text(rec.Health))
	reply.Fact("created", op.Text(dateText(rec.Created)))
	for _, f := range rec.fields {
		if f.name != madeField {
			reply.Fact(f.name, op.Text(r.valuesText(f.values, rec.FolderID, valuesInDetail)))
		}
	}
	reply.Fact("labels", op.List(labelTexts(rec.Labels)))
	return reply
}

// usersOf returns the resources that refer to target, except those that its own fields already name.
func usersOf(target *record, records []*record) []hit {
	var users []hit
	for _, rec := range records {
		if rec.parent.kind == target.kind && rec.parent.ID == target.ID && target.kind != folders.kind {
			users = append(users, hit{record: rec, matched: target.kind.noun})
		} else if name := rec.fieldReferringTo(target); name != "" && target.fieldReferringTo(rec) == "" {
			users = append(users, hit{record: rec, matched: name})
		}
	}
	return users
}

func (rec *record) fieldReferringTo(other *record) string {
	for i := range rec.fields {
		if slices.ContainsFunc(rec.fields[i].values, func(v value) bool { return v.id == other.ID && v.noun == other.kind.noun }) {
			return rec.fields[i].name
		}
	}
	if group, ok := rec.item.(*TargetGroup); ok {
		if vm, ok := other.item.(*Instance); ok && slices.ContainsFunc(vm.Interfaces, func(i Interface) bool {
			return slices.Contains(group.Targets, Target{i.SubnetID, i.IP})
		}) {
			return "targets"
		}
	}
	return ""
}
