package finops

import (
	"cmp"
	"context"
	"slices"

	"yclens/finops/store"
	"yclens/internal/lists"
	"yclens/internal/op"
)

const allocationName = "cost_allocation"

func (d Deps) allocationOperation() *op.Operation {
	return define(d, namedReply, (*view).allocation, op.Def[allocationInput]{
		Name: allocationName, Risk: op.RiskRead,
		Description: "Chargeback by one label key or dimension: direct, shared and unlabelled cost, and label coverage. For a plain split, use cost_breakdown.",
		ExtraArgs:   op.ExtraArgs{"by": {AliasOf: "label"}},
	})
}

type allocationInput struct {
	Label string `json:"label" required:"true" desc:"key, e.g. team"`
	selectionArgs
	Shared string `json:"shared" desc:"filter for more shared cost than unlabelled charges outside folders"`
	Split  string `json:"split" enum:"apart,even,proportional" default:"apart" desc:"of shared cost"`
	op.Ranking
}

func (v *view) allocation(ctx context.Context, in allocationInput) (renderer, error) {
	if v.coverage(nil).loaded.Len() == 0 {
		s, err := v.selection(ctx, in.selectionArgs)
		if err != nil {
			return nil, err
		}
		return withoutTables(v.replyWithTotal(s, &store.Result{})), nil
	}
	label, err := v.ownerDimension(in.Label)
	if err != nil {
		return nil, err
	}
	if v, err = v.withShared(ctx, label, in.Shared); err != nil {
		return nil, err
	}
	in.Filter = v.spellOwner(in.Filter, label)
	s, err := v.selection(ctx, in.selectionArgs)
	if err != nil {
		return nil, err
	}
	head, chargebacks, err := v.chargebacks(ctx, in, s, label)
	if err != nil {
		return nil, err
	}
	addAllocationFacts(head, chargebacks, s.basis)
	longest, hasUnlabelled := 0, false
	for _, cb := range chargebacks {
		longest = max(longest, len(cb.owners))
		hasUnlabelled = hasUnlabelled || !Round(cb.unlabelled.On(s.basis)).IsZero()
	}
	unlabelled := &store.Result{}
	if hasUnlabelled && s.perResource && in.Cursor == "" {
		q := narrowed(s.ranking(s.days, unlabelledShown, store.Resource), ownRows.And(store.Only(label, "")))
		if unlabelled, err = v.sum(ctx, q); err != nil {
			return nil, err
		}
	}
	ranks, err := in.Ranks(longest)
	if err != nil {
		return nil, err
	}
	return v.fitRows(ranks.Len(), nil, func(n int, names resourceNames) *op.Reply {
		reply := head.Clone()
		for _, currency := range currencies(chargebacks) {
			columns, rows := chargebacks[currency].table(label, s.basis, ranks.From, ranks.From+n)
			reply.Table(currency, columns, rows)
		}
		v.addUnlabelled(reply, unlabelled, s.basis, names)
		return ranks.WithCursor(reply, n)
	}), nil
}

// chargebacks allocates each currency. Shared cost is split among all owners before the filter or the role chooses some of them,
// so that an owner's bill is the same however it is asked for.
func (v *view) chargebacks(ctx context.Context, in allocationInput, s selection, label store.Dimension) (*op.Reply, map[string]chargeback, error) {
	everyone, amongAll, notes, splits := v, s, &op.Reply{}, in.Split != "apart"
	var chosen *store.Result
	if limited := v.scope.Filter.Uses(label); limited || s.filter.Uses(label) {
		amongAll.filter = s.filter.Without(label)
		// With a filter or shared of their own, or from two ways of splitting, a limited role could work out other owners' cost.
		if len(amongAll.filter) == 0 && in.Shared == "" && in.Split == "proportional" {
			everyone = v.withAllOwners(label)
		} else if limited {
			splits = false
			notes.Note("Shared cost is left out. This role gets its part with split=proportional, without shared, and with no filter but %s.", label)
		} else if !splits {
			notes.Note("Shared cost is left out; split adds a part of it.")
		}
		var err error
		if chosen, err = v.sum(ctx, narrowed(s.query(s.days, label), ownRows)); err != nil {
			return nil, nil, err
		}
	}
	if splits && !s.filter.UsesOnly(label, store.Account) {
		notes.Note("Only the shared cost that matches the filter is split. For whole bills, filter by %s alone.", label)
	}
	all, shared, err := everyone.sumWithShared(ctx, amongAll, label, chosen)
	if err != nil {
		return nil, nil, err
	}
	chargebacks := map[string]chargeback{}
	for _, currency := range currencies(cmp.Or(chosen, all).Totals) {
		cb := newChargeback(all, shared, currency, s.basis)
		if splits {
			cb.splitShared(notes, label, s.basis, in.Split == "even")
		}
		if chosen != nil {
			cb = cb.only(rowsIn(chosen, currency))
			chosen.Totals[currency] = store.Total{Amounts: cb.total}
		}
		chargebacks[currency] = cb
	}
	head := v.replyWithSpend(s, cmp.Or(chosen, all))
	head.Notes = append(head.Notes, notes.Notes...)
	return head, chargebacks, nil
}

const unlabelledShown = 5

// addUnlabelled names the largest resources that have no owner, and who created them.
func (v *view) addUnlabelled(reply *op.Reply, largest *store.Result, basis store.Basis, names resourceNames) {
	keys := v.keyColumns([]store.Dimension{store.Resource}, names)
	keys.withCreators = slices.ContainsFunc(largest.Rows, func(row store.Row) bool { return names[row.Keys[0]].creator != "" })
	if names != nil && !keys.withCreators {
		reply.Note("Who created the unlabelled resources is not known; infra_history says what can be seen.")
	}
	addNamedBreakdown(reply, "unlabelled", largest, basis, keys, unlabelledShown)
}

// maxOwners is how many values of the label are allocated to one by one. It is the largest top, so a row never depends on top.
const maxOwners = op.MaxTop

// sumWithShared returns two sums by label: of all the selected rows, and of the shared ones. Both have the totals of all, and
// the rows of the largest values, of no value, and of those in chosen, which may be nil.
func (v *view) sumWithShared(ctx context.Context, s selection, label store.Dimension, chosen *store.Result) (all, shared *store.Result, err error) {
	q := s.ranking(s.days, maxOwners, label)
	results, err := v.sums(ctx, q, narrowed(q, sharedRows))
	if err != nil {
		return nil, nil, err
	}
	all, shared = results[0], results[1]
	if !slices.ContainsFunc(currencies(all.Totals), func(currency string) bool { return all.Totals[currency].Groups > maxOwners }) {
		return all, shared, nil
	}
	listed := lists.Map(slices.Concat(all.Rows, cmp.Or(chosen, all).Rows), func(row store.Row) string { return row.Keys[0] })
	q = narrowed(s.query(s.days, label), store.Only(label, append(lists.Unique(listed), "")...))
	if results, err = v.sums(ctx, q, narrowed(q, sharedRows)); err == nil {
		all.Rows, shared.Rows = results[0].Rows, results[1].Rows
	}
	return all, shared, err
}
