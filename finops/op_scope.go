package finops

import (
	"context"
	"slices"
	"strings"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

func (d Deps) scopeOperation() *op.Operation {
	refused := op.ExtraArg{Hint: "cost_scope describes all that is loaded; narrow it with list and query. cost_breakdown gives amounts."}
	return define(d, cachedReply, (*view).describeScope, op.Def[scopeInput]{
		Name: "cost_scope", Risk: op.RiskRead,
		Description: "Which billing days are loaded, how fresh, and the names, labels and dimensions that cost filters accept. No amounts.",
		ExtraArgs:   op.ExtraArgs{"by": {AliasOf: "list"}, "top": {AliasOf: "limit"}, "period": refused, "filter": refused, "basis": refused},
	})
}

type scopeInput struct {
	List  string `json:"list" desc:"account,cloud,folder,service,sku,resource,label, label.KEY or a dimension"`
	Query string `json:"query" desc:"part of a name"`
	op.Page
}

const (
	namesInOverview = 25
	maxListed       = 10_000
)

func (v *view) describeScope(ctx context.Context, in scopeInput) (*op.Reply, error) {
	if in.List == "" && in.Query == "" {
		return v.overview(ctx)
	}
	table, err := v.listing(ctx, in)
	if err != nil {
		return nil, err
	}
	listed := store.Dimension(table.Name)
	_, isLabel := listed.LabelKey()
	query, limited := strings.ToLower(in.Query), isLabel || v.isDerived(listed) || listed == store.Resource
	alike := &op.Reply{}
	if isLabel || v.isDerived(listed) {
		noteLookAlikes(alike, listed, table.Column("value"))
	}
	table.Rows = slices.DeleteFunc(table.Rows, func(row []string) bool {
		return !slices.ContainsFunc(row, func(cell string) bool { return strings.Contains(strings.ToLower(cell), query) })
	})
	return (&op.Call{Budget: v.budget}).Paginate(in.Page, len(table.Rows), func(from, to int) *op.Reply {
		reply := alike.Clone()
		reply.Fact("count", op.Count(len(table.Rows)))
		reply.Facts = append(reply.Facts, v.limitFacts()...)
		reply.Table(table.Name, table.Columns, table.Rows[from:to])
		if v.newestExport(nil).IsZero() {
			v.noteGaps(reply, v.coverage(nil), period.Single(v.today))
		}
		if limited && len(table.Rows) == maxListed {
			reply.Note("Only the first %d values are listed; narrow with query.", maxListed)
		}
		return reply
	})
}

func (v *view) overview(ctx context.Context) (*op.Reply, error) {
	reply, c := &op.Reply{}, v.coverage(nil)
	reply.Fact("today", op.Text(v.today.String()))
	if c.loaded.Len() == 0 {
		v.noteGaps(reply, c, c.span)
		if v.scope.All {
			reply.Note("An administrator loads it with yclens billing import or billing sync.")
		}
		return reply, nil
	}
	reply.Fact("loaded", op.Text(c.span.String()))
	reply.Fact("last_finished_day", op.Text(c.finished.String()))
	reply.Fact("exported_at", formatTime(v.newestExport(nil)))
	reply.Fact("currencies", op.List(v.dictionary.Currencies))
	reply.Fact("per_resource", op.Flag(c.perResource))
	reply.Facts = append(reply.Facts, v.limitFacts()...)
	cut := len(v.dictionary.LabelKeys) > namesInOverview
	for _, d := range []store.Dimension{store.Account, store.Cloud, store.Folder, store.Service} {
		names := v.names(d)
		reply.Fact(string(d)+"s", op.List(abbreviate(names, namesInOverview)))
		cut = cut || len(names) > namesInOverview
	}
	reply.Fact("label_keys", op.List(abbreviate(v.dictionary.LabelKeys, namesInOverview)))
	v.noteGaps(reply, c, period.Period{From: c.span.From, To: v.today})
	if c.perResource {
		noteMissingResources(reply, c, c.span)
	}
	if cut {
		reply.Note("Use list for all names of one kind.")
	}
	return reply, v.addDimensions(ctx, reply, c.span)
}

// listing returns all the values of what is listed or, with only a query, the names of every kind but resources.
func (v *view) listing(ctx context.Context, in scopeInput) (op.Table, error) {
	switch strings.ToLower(in.List) {
	case "":
		table := op.Table{Name: "names", Columns: []string{"kind", "name"}}
		for _, d := range store.FixedDimensions {
			for _, name := range v.names(d) {
				table.Rows = append(table.Rows, []string{string(d), name})
			}
		}
		for _, key := range v.dictionary.LabelKeys {
			table.Rows = append(table.Rows, []string{"label", key})
		}
		return table, nil
	case "label", "labels":
		return oneColumn("label", "key", v.dictionary.LabelKeys), nil
	}
	d, err := v.dimension(in.List)
	if err != nil {
		return op.Table{}, err
	}
	if d == workload {
		return op.Table{}, op.Invalid("workloads are listed with their costs").WithHint("Use cost_breakdown with by=workload.")
	}
	if _, isLabel := d.LabelKey(); isLabel || v.isDerived(d) {
		values, err := v.snapshot.Values(ctx, v.scope, d, store.Containing(in.Query), maxListed)
		return oneColumn(string(d), "value", values), err
	}
	if d == store.Resource {
		return v.listResources(ctx, in.Query)
	}
	table := op.Table{Name: string(d), Columns: []string{"name", "id"}}
	for _, entry := range v.dictionary.Entries[d] {
		if entry.First <= v.today {
			table.Rows = append(table.Rows, []string{entry.Name, entry.ID})
		}
	}
	slices.SortFunc(table.Rows, slices.Compare)
	return table, nil
}

func (v *view) listResources(ctx context.Context, query string) (op.Table, error) {
	if query == "" {
		return op.Table{}, op.Invalid("resources are listed only with a query").WithHint("Give a part of an id, or use cost_breakdown with by=resource.")
	}
	found, err := v.resources(ctx, store.ResourceQuery{Fitting: store.Containing(query), Limit: maxListed})
	table := op.Table{Name: string(store.Resource), Columns: []string{"id", "name", "service", "last_day"}}
	service := v.namer(store.Service)
	for _, r := range found {
		table.Rows = append(table.Rows, []string{r.ID, r.Name, service(r.Service), r.Last.String()})
	}
	return table, err
}

func oneColumn(name, column string, values []string) op.Table {
	table := op.Table{Name: name, Columns: []string{column}}
	for _, value := range values {
		table.Rows = append(table.Rows, []string{value})
	}
	return table
}
