package finops

import (
	"context"
	"maps"
	"slices"
	"time"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/filter"
	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/parallel"
)

const source = "billing export"

// A view is the billing data as one caller may see it on one day. Every read goes through it, so
// none can forget the caller's scope or look past today.
type view struct {
	snapshot   *store.Snapshot
	scope      store.Scope
	limits     map[store.Dimension]op.List // the scope, by name
	dictionary *store.Dictionary           // within scope
	today      period.Day
	budget     int
	stalled    string // a warning if the export has stopped arriving
	inventory  Inventory
	config     *loadedConfig
	// Only a question that mentions them has a dimension of the config, its budgets, a unit or the directory.
	budgetFilters map[string]store.Filter // by name
	unit          unit
	derived       map[store.Dimension]derived
	directory     *directory
	knownOutlooks *knownOutlooks
	caveats       []string // what the inventory could not give
	// The parts of a cache key: what the rows and their values depend on, and the resource names that the reply shows.
	keyParts   []string
	shownNames string
}

func (d Deps) openView(ctx context.Context, call *op.Call, m mentions) (_ *view, err error) {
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
		stalled: snapshot.Stalled(call.Started), inventory: d.Inventory, config: d.Config.get(),
		derived: map[store.Dimension]derived{}, limits: map[store.Dimension]op.List{}, knownOutlooks: &knownOutlooks{},
	}
	if v.dictionary, err = snapshot.Dictionary(ctx, v.scope); err != nil {
		return nil, err
	}
	for _, limit := range call.Scope.Dimensions {
		m.terms = append(m.terms, filter.Term{Key: limit.Name})
	}
	if err := v.applyConfig(ctx, call, m); err != nil {
		return nil, err
	}
	if err := v.restrict(ctx, call.Scope); err != nil {
		return nil, err
	}
	if v.keyParts = append(v.keyParts, v.config.key); v.needsDirectory(m.terms) {
		v.openDirectory(ctx, call, m.terms)
	}
	if m.unit != "" {
		if err := v.openUnit(call, m.unit); err != nil {
			return nil, err
		}
	}
	call.DependsOn(func(ctx context.Context) bool {
		current, err := d.Store.Snapshot(ctx)
		return err == nil && current.Version == snapshot.Version && current.Stalled(call.Started) == v.stalled && d.Config.get() == v.config
	})
	call.Saw(source, v.newestExport(nil))
	return v, nil
}

// restrict narrows the view to what a role may see.
func (v *view) restrict(ctx context.Context, role op.Scope) (err error) {
	if role.Restricted() {
		billed := lists.Map(v.dictionary.Entries[store.Folder], func(e store.Entry) op.Folder { return op.Folder{ID: e.ID, Name: e.Name} })
		folders, err := role.Resolve(billed)
		if err != nil {
			return err
		}
		v.scope = store.InFolders(lists.Map(folders, func(f op.Folder) string { return f.ID })...)
	}
	for _, limit := range role.Dimensions {
		if err := v.limitToValues(limit); err != nil {
			return err
		}
	}
	if v.scope.All {
		return nil
	}
	v.keyParts = append(v.keyParts, digestOf(v.scope))
	v.dictionary, err = v.snapshot.Dictionary(ctx, v.scope)
	return err
}

// limitFacts name what a role is limited to, so that its total is not mistaken for the whole bill.
func (v *view) limitFacts() op.Facts {
	var reply op.Reply
	if v.scope.Filter.Uses(store.Folder) {
		reply.Fact("only_folders", op.List(abbreviate(v.names(store.Folder), 5)))
	}
	for _, d := range slices.Sorted(maps.Keys(v.limits)) {
		reply.Fact("only_"+string(d), op.List(abbreviate(v.limits[d], 5)))
	}
	return reply.Facts
}

// warnings are what every reply made from the view must say: its caveats, and that the export has stopped arriving.
func (v *view) warnings() []string {
	warnings := slices.Clone(v.caveats)
	if v.stalled != "" {
		warnings = append(warnings, v.stalled)
	}
	return warnings
}

// months returns the stored months, through today's, of the accounts that the caller may see and the filter selects.
func (v *view) months(filter store.Filter) []*store.Month {
	all := v.snapshot.Between(period.Period{To: v.today})
	if !v.scope.All {
		filter = filter.And(store.Only(store.Account, store.IDs(v.dictionary.Entries[store.Account])...))
	}
	if !filter.Uses(store.Account) {
		return all
	}
	return lists.Filter(all, func(m *store.Month) bool { return filter.MayKeep(store.Account, m.Account) })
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

// withinView limits a query to the caller's scope and to the days through today.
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
