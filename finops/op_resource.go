package finops

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
	"yclens/internal/parallel"
)

const resourceName = "cost_resource"

func (d Deps) resourceOperation() *op.Operation {
	return define(d, namedReply, (*view).resource, op.Def[resourceInput]{
		Name: resourceName, Risk: op.RiskRead,
		Description: "What one VM, cluster, bucket etc. costs with its parts: SKUs, daily rate, labels, first and last billed day. Not list prices.",
	})
}

type resourceInput struct {
	ID string `json:"id" required:"true" desc:"id or name"`
	selectionArgs
	By  op.List `json:"by" default:"sku"`
	Top int     `json:"top" default:"10" min:"1" max:"100"`
}

// A week of days evens out the weekly pattern.
const rateDays = 7

func (v *view) resource(ctx context.Context, in resourceInput) (renderer, error) {
	s, err := v.selection(ctx, in.selectionArgs)
	if err != nil {
		return nil, err
	}
	by, err := v.dimensionsOrMonth(in.By)
	if err != nil {
		return nil, err
	}
	if s.loaded.Len() == 0 {
		return withoutTables(v.replyWithTotal(s, &store.Result{})), nil
	}
	if !s.perResource {
		return nil, noResource(in.ID).WithHint("The loaded export names no resources; an administrator must load one with per-resource detail.")
	}
	v, r, err := v.openWhole(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	s.filter, s.coverage = s.filter.And(store.Only(whole, r.ID)), v.coverage(store.Only(store.Account, r.Account))
	lastDays := s.lastDays(period.Period{From: r.First, To: r.Last}.Through(max(s.days.To, r.First)))
	var split, rate, parts *store.Result
	err = parallel.All(ctx,
		func(ctx context.Context) (err error) {
			split, err = v.sumWithQuantity(ctx, s.ranking(s.days, in.Top, by...))
			return err
		},
		func(ctx context.Context) (err error) { rate, err = v.sum(ctx, s.query(lastDays)); return err },
		func(ctx context.Context) (err error) {
			parts, err = v.sum(ctx, s.ranking(s.days, in.Top, store.Resource))
			return err
		})
	if err != nil {
		return nil, err
	}
	hasParts := slices.ContainsFunc(parts.Rows, func(row store.Row) bool { return row.Keys[0] != r.ID }) || len(parts.Rows) < groupsIn(parts)
	reply := v.replyWithSpend(s, split, store.Resource)
	if n := s.count(lastDays); n > 0 && len(rate.Totals) > 0 {
		reply.Fact("daily_rate", moneyOf(rate.Totals, func(t store.Total) decimal.Decimal { return Divide(t.On(s.basis), decimalOf(n)) }))
		reply.Fact("rate_over", op.Text(lastDays.String()))
	}
	return v.fitRows(in.Top, []store.Dimension{store.Resource}, func(n int, names resourceNames) *op.Reply {
		page := reply.Clone()
		page.Facts = append(v.describeResource(r, names), page.Facts...)
		addBreakdown(page, split, s.basis, v.keyColumns(by, names), 0, n)
		if hasParts && !slices.Contains(by, store.Resource) {
			addNamedBreakdown(page, "parts", parts, s.basis, v.keyColumns([]store.Dimension{store.Resource}, names), n)
		}
		return page
	}), nil
}

func groupsIn(result *store.Result) (n int) {
	for _, total := range result.Totals {
		n += total.Groups
	}
	return n
}

// openWhole finds a resource, and returns the view in which it is a value of the dimension whole.
// Its days are those of all its parts. If only its parts are billed, the last of them gives its folder.
func (v *view) openWhole(ctx context.Context, text string) (*view, store.ResourceInfo, error) {
	found, err := v.findResource(ctx, workload, text)
	if err != nil {
		return nil, store.ResourceInfo{}, err
	}
	clusters, err := v.labelledClusters(ctx, found.ID)
	if err != nil {
		return nil, store.ResourceInfo{}, err
	}
	with := *v
	with.snapshot = v.snapshot.Defining(whole, wholes(v.directory.Links, []string{found.ID}, clusters))
	parts, err := with.resources(ctx, store.ResourceQuery{Filter: store.Only(whole, found.ID)})
	if err != nil {
		return nil, store.ResourceInfo{}, err
	}
	if len(parts) == 0 {
		return nil, store.ResourceInfo{}, noResource(text).WithHint("It is in the inventory, but no billing row%s names it or its parts.", v.roleSuffix())
	}
	last := slices.MaxFunc(parts, func(a, b store.ResourceInfo) int { return cmp.Compare(a.Last, b.Last) })
	r := store.ResourceInfo{Entry: store.Entry{ID: found.ID}, Account: last.Account, Folder: last.Folder, Service: last.Service}
	if own := slices.IndexFunc(parts, func(part store.ResourceInfo) bool { return part.ID == found.ID }); own >= 0 {
		r = parts[own]
	}
	r.Name, r.Last = cmp.Or(r.Name, found.Name), last.Last
	r.First = slices.MinFunc(parts, func(a, b store.ResourceInfo) int { return cmp.Compare(a.First, b.First) }).First
	return &with, r, nil
}

// lastDays returns the finished days to average for the daily rate of a resource that was billed on the given days.
func (c *coverage) lastDays(billed period.Period) period.Period {
	billed = billed.Through(c.finished)
	return period.Period{From: max(billed.From, billed.To-rateDays+1), To: billed.To}
}

func (v *view) describeResource(r store.ResourceInfo, names resourceNames) op.Facts {
	var labels op.List
	for _, key := range slices.Sorted(maps.Keys(r.Labels)) {
		labels = append(labels, key+"="+r.Labels[key])
	}
	var reply op.Reply
	reply.Fact("resource", op.Text(r.ID))
	reply.Fact("name", op.Text(cmp.Or(r.Name, names[r.ID].name)))
	if in, isPart := v.directory.partOf(r.ID); isPart {
		reply.Fact("part_of", op.Text(v.directory.workloadName(in)))
	}
	reply.Fact("service", op.Text(v.namer(store.Service)(r.Service)))
	reply.Fact("folder", op.Text(v.namer(store.Folder)(r.Folder)))
	reply.Fact("labels", op.List(abbreviate(labels, namesInOverview)))
	reply.Fact("first_day", op.Text(r.First.String()))
	reply.Fact("last_day", op.Text(r.Last.String()))
	return reply.Facts
}
