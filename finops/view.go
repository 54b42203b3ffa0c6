package finops

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

const source = "billing export"

// A view is the billing data as one caller may see it on one day. Every read goes through it, so
// none can forget the caller's folders or look past today.
type view struct {
	snapshot *store.Snapshot
	scope    store.Scope
	known    *store.Dictionary // within scope
	today    period.Day
	budget   int
	stalled  string
	// roomForNames makes replies leave space for the resource names that are added after the cache.
	roomForNames bool
}

func (d Deps) open(ctx context.Context, call *op.Call) (*view, error) {
	snapshot, err := d.Store.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	v := &view{
		snapshot: snapshot, scope: store.Everything, today: period.Today(call.Now), budget: call.Budget,
		stalled: snapshot.Stalled(call.Started), roomForNames: d.Names != nil,
	}
	if v.known, err = snapshot.Dictionary(ctx, v.scope); err != nil {
		return nil, err
	}
	if call.Scope.Restricted() {
		if err := v.restrict(ctx, call.Scope); err != nil {
			return nil, err
		}
	}
	call.Saw(source, newestExport(v.loads(nil)))
	return v, nil
}

func (v *view) restrict(ctx context.Context, role op.Scope) error {
	var billed []op.Folder
	for _, entry := range v.known.Entries[store.Folder] {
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
	v.known, err = v.snapshot.Dictionary(ctx, v.scope)
	return err
}

// loads returns the loaded days, through today, of the accounts that the caller and the filter reach.
func (v *view) loads(filter store.Filter) []store.Load {
	all := v.snapshot.Between(0, v.today)
	accounts, filtered := filter[store.Account]
	if !filtered {
		if v.scope.All {
			return all
		}
		for _, entry := range v.known.Entries[store.Account] {
			accounts = append(accounts, entry.ID)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(load store.Load) bool { return !slices.Contains(accounts, load.Account) })
}

func newestExport(loads []store.Load) (newest time.Time) {
	for i := range loads {
		if at := loads[i].ExportedAt; at.After(newest) {
			newest = at
		}
	}
	return newest
}

// confine limits a query to the caller's folders and to the days through today.
func (v *view) confine(q store.Query) store.Query {
	q.Scope, q.To = v.scope, min(q.To, v.today)
	return q
}

func (v *view) sum(ctx context.Context, q store.Query) (*store.Result, error) {
	return v.snapshot.Sum(ctx, v.confine(q))
}

// sums answers several queries at once.
func (v *view) sums(ctx context.Context, queries ...store.Query) ([]*store.Result, error) {
	results := make([]*store.Result, len(queries))
	group, ctx := errgroup.WithContext(ctx)
	for i, q := range queries {
		group.Go(func() (err error) {
			results[i], err = v.sum(ctx, q)
			return err
		})
	}
	return results, group.Wait()
}

// fit returns build(n) for the largest n up to most that is within the reply budget.
func (v *view) fit(most int, by []store.Dimension, build func(n int) *op.Reply) *op.Reply {
	sizer := &op.Call{Budget: v.budget}
	if v.roomForNames && slices.Contains(by, store.Resource) {
		sizer.Budget = v.budget * 3 / 4
	}
	return sizer.Fit(most, build)
}
