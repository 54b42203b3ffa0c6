package finops

import (
	"context"
	"strings"

	"yclens/finops/store"
	"yclens/internal/filter"
	"yclens/internal/lists"
	"yclens/internal/op"
)

// isShared is a dimension that has a value only for shared cost.
const isShared store.Dimension = "is shared"

var (
	sharedRows = store.Filter{{Dimension: isShared, Values: []string{""}, Exclude: true}}
	ownRows    = store.Only(isShared, "")
)

// ownerDimension returns what a chargeback is by: the config's dimension with that name, or else the label.
func (v *view) ownerDimension(text string) (store.Dimension, error) {
	key := strings.TrimPrefix(text, string(store.Label("")))
	if d := store.Dimension(strings.ToLower(key)); v.isDerived(d) {
		return d, nil
	}
	label, err := v.label(key)
	if d, known := v.config.dimensionNamed(key); err != nil && known {
		return "", op.AsError(err).WithHint("Allocation is by a label key or a dimension of the config; cost_breakdown with by=%s splits by %[1]s.", d)
	}
	return label, err
}

func (v *view) isDerived(d store.Dimension) bool { _, ok := v.derived[d]; return ok }

// withShared returns the view with the dimension isShared. What the config and the question call shared adds to
// the charges that have neither a folder nor an owner, such as support.
func (v *view) withShared(ctx context.Context, owner store.Dimension, asked string) (*view, error) {
	filters := append([]store.Filter{store.Only(store.Folder, "").And(store.Only(owner, ""))}, v.derived[owner].shared...)
	f, err := v.filter(ctx, asked)
	if len(f) > 0 {
		filters = append(filters, f)
	}
	with := *v
	with.snapshot = v.snapshot.Defining(isShared, &store.Rules{
		Rules: lists.Map(filters, func(f store.Filter) store.Rule { return store.Rule{Filter: f, Value: "yes"} }),
	})
	return &with, err
}

// spellOwner returns a filter with its terms about the owner first, under the owner's own name. With a dimension, the label of the
// same name means it too, so that a team has one bill.
func (v *view) spellOwner(text string, owner store.Dimension) string {
	var ofOwner, rest []filter.Term
	for _, t := range termsOf(text) {
		if d, _ := v.config.dimensionNamed(t.Key); d == owner || d == store.Label(string(owner)) {
			t.Key = string(owner)
			ofOwner = append(ofOwner, t)
		} else {
			rest = append(rest, t)
		}
	}
	return strings.Trim(filter.Format(ofOwner)+","+filter.Format(rest), ",")
}

// withAllOwners returns the view without the role's limit to some owners. Only the role's own rows may be shown of what it reads.
func (v *view) withAllOwners(owner store.Dimension) *view {
	wide := *v
	wide.scope.Filter = v.scope.Filter.Without(owner)
	wide.scope.All = v.scope.All || len(wide.scope.Filter) == 0 && v.scope.Filter.Uses(owner)
	return &wide
}
