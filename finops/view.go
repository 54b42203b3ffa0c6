package finops

import (
	"context"
	"slices"
	"time"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
	"yclens/internal/parallel"
)

const source = "billing export"

// A view is the billing data as one caller may see it on one day. Every read goes through it, so
// none can forget the caller's folders or look past today.
type view struct {
	snapshot   *store.Snapshot
	scope      store.Scope
	dictionary *store.Dictionary // within scope
	today      period.Day
	budget     int
	stalled    string // a warning if the export has stopped arriving
	inventory  Inventory
	shownNames string // the resource names that the reply shows, as a part of its cache key
}

func (d Deps) openView(ctx context.Context, call *op.Call) (_ *view, err error) {
	defer func() {
		if err != nil {
			call.InputFailed()
		}
	}()
	snapshot, err := d.Store.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	v := &view{
		snapshot: snapshot, scope: store.Everything, today: period.Today(call.Now), budget: call.Budget,
		stalled: snapshot.Stalled(call.Started), inventory: d.Inventory,
	}
	if v.dictionary, err = snapshot.Dictionary(ctx, v.scope); err != nil {
		return nil, err
	}
	if call.Scope.Restricted() {
		if err := v.restrict(ctx, call.Scope); err != nil {
			return nil, err
		}
	}
	call.DependsOn(func(ctx context.Context) bool {
		current, err := d.Store.Snapshot(ctx)
		return err == nil && current.Version == snapshot.Version && current.Stalled(call.Started) == v.stalled
	})
	call.Saw(source, v.newestExport(nil))
	return v, nil
}

func (v *view) restrict(ctx context.Context, role op.Scope) error {
	var billed []op.Folder
	for _, entry := range v.dictionary.Entries[store.Folder] {
		billed = append(billed, op.Folder{ID: entry.ID, Name: entry.Name})
	}
	folders, err := role.Resolve(billed)
	if err != nil {
		return err
	}
	v.scope = store.Scope{}
	for _, folder := range folders {
		v.scope.Folders = append(v.scope.Folders, folder.ID)
	}
	v.dictionary, err = v.snapshot.Dictionary(ctx, v.scope)
	return err
}

// months returns the stored months, through today's, of the accounts that the caller may see and the filter selects.
func (v *view) months(filter store.Filter) []*store.Month {
	all := v.snapshot.Between(period.Period{To: v.today})
	accounts, filtered := filter[store.Account]
	if !filtered {
		if v.scope.All {
			return all
		}
		for _, entry := range v.dictionary.Entries[store.Account] {
			accounts = append(accounts, entry.ID)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(m *store.Month) bool { return !slices.Contains(accounts, m.Account) })
}

// newestExport returns when the newest of the days through today was exported, among the months that the filter selects.
func (v *view) newestExport(filter store.Filter) (newest time.Time) {
	for _, m := range v.months(filter) {
		if at := m.ExportedAt(v.today); at.After(newest) {
			newest = at
		}
	}
	return newest
}

// withinView limits a query to the caller's folders and to the days through today.
func (v *view) withinView(q store.Query) store.Query {
	q.Scope, q.To = v.scope, min(q.To, v.today)
	return q
}

func (v *view) sum(ctx context.Context, q store.Query) (*store.Result, error) {
	return v.snapshot.Sum(ctx, v.withinView(q))
}

// sums runs several queries in parallel.
func (v *view) sums(ctx context.Context, queries ...store.Query) ([]*store.Result, error) {
	results := make([]*store.Result, len(queries))
	return results, parallel.Run(ctx, len(queries), len(queries), func(ctx context.Context, i int) (err error) {
		results[i], err = v.sum(ctx, queries[i])
		return err
	})
}

// changes ranks the groups that differ most between two queries, by currency.
func (v *view) changes(ctx context.Context, c store.Comparison) (map[string]store.Changes, error) {
	c.Before, c.After = v.withinView(c.Before), v.withinView(c.After)
	return v.snapshot.Compare(ctx, c)
}

// fit returns build(n) for the largest n up to most that is within the reply budget.
// A table of resources is measured without their names, so it leaves a quarter of the budget for them.
func (v *view) fit(most int, by []store.Dimension, build func(n int) *op.Reply) *op.Reply {
	sizer := &op.Call{Budget: v.budget}
	if v.inventory != nil && slices.Contains(by, store.Resource) {
		sizer.Budget = v.budget * 3 / 4
	}
	return sizer.Fit(most, build)
}
