package infra

import (
	"cmp"
	"slices"
	"sync"

	"yclens/internal/lists"
	"yclens/internal/op"
)

// A large estate is read in this order: what runs, then the other kinds that a question often means, then the rest,
// and last the services that few estates have.
const workloadOrder, commonOrder, otherOrder, rareOrder = 100, 200, 300, 400

// findableKinds are those that a kind argument can name, in reading order. Kinds that only add data to another are left out.
var findableKinds = sync.OnceValue(func() (found []*kind) {
	for noun, k := range kinds {
		if k.show == nil {
			panic("infra: the kind " + noun + " is referred to but not declared")
		}
		if k.scope != inResource && k.detailsOf == nil && k != groupMemberships.kind {
			found = append(found, k)
		}
	}
	return slices.SortedFunc(slices.Values(found), func(a, b *kind) int {
		return cmp.Or(cmp.Compare(cmp.Or(a.readOrder, otherOrder), cmp.Or(b.readOrder, otherOrder)), cmp.Compare(a.op, b.op), cmp.Compare(a.noun, b.noun))
	})
})

// folderKinds are the kinds that make up a folder. Backups are left out: they are many, and have no names.
var folderKinds = sync.OnceValue(func() []*kind {
	return lists.Filter(findableKinds(), func(k *kind) bool { return k.scope == inFolder && k != dbBackups.kind })
})

// searchedKinds are searched when no kind is given. The others take a request for each parent.
var searchedKinds = sync.OnceValue(func() []*kind {
	return slices.Concat(folderKinds(), []*kind{dbHosts.kind, dnsRecords.kind})
})

const unsearchedKinds = "Keys, backups, versions, Docker images, nodes, databases and users are searched only when kind names them."

func (k *kind) hasName(given string) bool {
	return slices.ContainsFunc(append([]string{k.noun, k.op}, k.aliases...), func(name string) bool { return op.SameWord(name, given) })
}

// kindsNamed resolves a kind argument: nouns, or the names of the operations that list them.
func (r *Reader) kindsNamed(given op.List) ([]*kind, error) {
	if len(given) == 0 {
		return searchedKinds(), nil
	}
	open := lists.Filter(findableKinds(), r.may)
	return selectByNames(open, given, func(name string) ([]*kind, error) {
		found := lists.Filter(open, func(k *kind) bool { return k.hasName(name) })
		if len(found) == 0 && slices.ContainsFunc(findableKinds(), func(k *kind) bool { return k.hasName(name) }) {
			return nil, errNotAllowed
		}
		if err := refuseUnreadService(name); len(found) == 0 && err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, op.Invalid("no such kind").WithHint("Check kind. Nearest: %s.", op.Candidates(name, lists.Map(open, func(k *kind) string { return k.noun })))
		}
		return found, nil
	})
}
