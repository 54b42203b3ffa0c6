package infra

import (
	"slices"

	"yclens/internal/lists"
)

// Named is a resource of any kind, for the packages that join other data to the estate.
type Named struct {
	*Resource
	rec *record
}

// Is reports whether the resource is of the given kind.
func (n Named) Is(k AnyKind) bool { return n.rec.kind == k.untyped() }

// Engine is that of a database cluster, and otherwise empty.
func (n Named) Engine() string {
	if cluster, ok := n.rec.item.(*DBCluster); ok {
		return cluster.Engine
	}
	return ""
}

func asNamed(rec *record) Named { return Named{rec.Resource, rec} }

// May reports whether the caller may see a kind.
func (r *Reader) May(k AnyKind) bool { return r.may(k.untyped()) }

// Named is Kind.All for several kinds.
func (r *Reader) Named(ks ...AnyKind) []Named {
	return lists.Map(r.readKinds(lists.Map(ks, AnyKind.untyped)), asNamed)
}

// Pick returns the one resource that an id or a name means. argument and what name it in errors.
func (r *Reader) Pick(argument, what, given string, among []Named) (Named, error) {
	rec, err := r.resolveOne(argument, what, given, lists.Map(among, func(n Named) *record { return n.rec }))
	if err != nil {
		return Named{}, err
	}
	return asNamed(rec), nil
}

// Within narrows a reader to those of its folders that have these ids.
func (r *Reader) Within(folderIDs []string) *Reader {
	return &Reader{r.callState, lists.Filter(r.chosen, func(folder *record) bool { return slices.Contains(folderIDs, folder.ID) })}
}

// AddGap records that other data that the reply needs could not be read. Gaps reports it.
func (r *Reader) AddGap(what, where string, err error) {
	r.addGap(gap{what: what, where: where, err: err})
}
