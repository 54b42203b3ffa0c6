package finops

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/filter"
	"yclens/internal/op"
)

const (
	// recentDays is how far back billing rows count as a resource's present cost.
	recentDays = 7
	// resourcesInQuery keeps a query's rows, one for each resource, SKU and day, within the store's limit.
	resourcesInQuery = 500
	cpuUnit          = "core*hour"
	// teamDimension, if the config has it, says whose a resource is.
	teamDimension store.Dimension = "team"
)

// A ResourceFilter is a cost filter made ready for resources that are found in the inventory.
type ResourceFilter struct {
	// Folders are the ids of the inventory's folders that it keeps.
	Folders []string
	// NeedsRows says that only billing rows can tell whether a resource in those folders is kept, by the filter or by the caller's role.
	NeedsRows bool

	view *view
	rows store.Filter // without the terms on folders
}

// ResourceFilter reads a filter, which can also name the given folders if they have no billing rows.
func (d Deps) ResourceFilter(ctx context.Context, call *op.Call, text string, folders []op.Folder) (ResourceFilter, error) {
	v, err := d.openView(ctx, call, mentions{terms: append(termsOf(text), filter.Term{Key: string(teamDimension)})})
	if err != nil {
		return ResourceFilter{}, err
	}
	rows, err := v.knowing(folders).filter(ctx, text)
	if err != nil {
		return ResourceFilter{}, err
	}
	f := ResourceFilter{view: v}
	for _, folder := range folders {
		if rows.MayKeep(store.Folder, folder.ID) {
			f.Folders = append(f.Folders, folder.ID)
		}
	}
	f.rows = rows.Without(store.Folder)
	f.NeedsRows = len(f.rows) > 0 || len(v.limits) > 0
	return f, nil
}

// knowing returns the view with more folders in its dictionary.
func (v *view) knowing(folders []op.Folder) *view {
	entries := slices.Clone(v.dictionary.Entries[store.Folder])
	for _, folder := range folders {
		entries = append(entries, store.Entry{ID: folder.ID, Name: folder.Name})
	}
	slices.SortStableFunc(entries, func(a, b store.Entry) int { return strings.Compare(a.ID, b.ID) })
	with, dictionary := *v, *v.dictionary
	with.dictionary, dictionary.Entries = &dictionary, map[store.Dimension][]store.Entry{}
	maps.Copy(dictionary.Entries, v.dictionary.Entries)
	dictionary.Entries[store.Folder] = slices.CompactFunc(entries, func(a, b store.Entry) bool { return a.ID == b.ID })
	return &with
}

// RecentCharges is what some resources were billed in the last week.
type RecentCharges struct {
	// Covered says that most of those days have rows by resource.
	Covered    bool
	ByResource map[string]RecentCharge
	// Currencies are those of all the caller's billing rows.
	Currencies []string
	// Limits name what the role is limited to.
	Limits op.Facts
	// Warnings say that the export has stopped arriving, or what the filter and the teams could not be given.
	Warnings []string
}

// RecentCharge is one resource's cost before grants on the last finished day, which reflects its present state best.
type RecentCharge struct {
	Currency string // empty if it has no rows of that day
	// Lines are those that the filter keeps, and Team is the one that paid most of them.
	Lines []Line
	Team  string
	// Ran says that its vCPUs were billed on some day of the last week.
	Ran bool
}

// RecentCharges returns the charges of the resources with these ids, and of Kubernetes clusters with their parts.
// It caches them for the lifetime of an operation.
func (f ResourceFilter) RecentCharges(ctx context.Context, call *op.Call, operation string, ids []string, clusters Wholes) (RecentCharges, error) {
	v := f.view
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	key := v.key(op.Key(ids...), digestOf(clusters), digestOf(f.rows))
	charges, err := op.Cached(ctx, call, operation, key, func(ctx context.Context) (RecentCharges, error) {
		c, days := v.coverage(nil), period.Period{From: v.today - recentDays, To: v.today}
		recent := RecentCharges{Covered: c.count(days) > recentDays/2 && !c.withoutResources.Has(c.finished), ByResource: map[string]RecentCharge{}}
		if err := f.addCharges(ctx, recent.ByResource, store.Resource, ids, days, c.finished); err != nil {
			return recent, err
		}
		with := *v
		with.snapshot = v.snapshot.Defining(whole, wholes(clusters.Links, clusters.IDs, clusters.IDs))
		return recent, ResourceFilter{view: &with, rows: f.rows}.addCharges(ctx, recent.ByResource, whole, clusters.IDs, days, c.finished)
	})
	charges.Currencies, charges.Limits, charges.Warnings = v.dictionary.Currencies, v.limitFacts(), v.warnings()
	return charges, err
}

// addCharges finds the charges of some values of a dimension. Whether one ran, or is billed at all, does not depend on the filter.
func (f ResourceFilter) addCharges(ctx context.Context, found map[string]RecentCharge, d store.Dimension, ids []string, days period.Period, last period.Day) error {
	v, by := f.view, []store.Dimension{d, store.Service, store.SKU}
	_, hasTeams := v.derived[teamDimension]
	if hasTeams {
		by = slices.Insert(by, 1, teamDimension)
	}
	lineOf := v.lineReader(store.BeforeGrants)
	for chunk := range slices.Chunk(ids, resourcesInQuery) {
		only := store.Only(d, chunk...)
		results, err := v.sums(ctx,
			store.Query{From: days.From, To: days.To, Filter: only, By: []store.Dimension{d, store.SKU}, Grain: store.Daily},
			store.Query{From: max(last, days.From), To: last, Filter: only.And(f.rows), By: by})
		if err != nil {
			return err
		}
		for _, row := range results[0].Rows {
			charge := found[row.Keys[0]]
			charge.Ran = charge.Ran || row.Unit == cpuUnit && row.Quantity.IsPositive()
			if row.Day == last {
				charge.Currency = row.Currency
			}
			found[row.Keys[0]] = charge
		}
		paid := map[[2]string]decimal.Decimal{} // by resource and team
		for _, row := range results[1].Rows {
			id := row.Keys[0]
			charge := found[id]
			if row.Currency != charge.Currency {
				continue
			}
			charge.Lines = append(charge.Lines, lineOf(row))
			if team := row.Keys[1]; hasTeams && team != "" {
				sum := paid[[2]string{id, team}].Add(row.Cost)
				if charge.Team == "" || sum.GreaterThan(paid[[2]string{id, charge.Team}]) {
					charge.Team = team
				}
				paid[[2]string{id, team}] = sum
			}
			found[id] = charge
		}
	}
	return nil
}
