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
	return op.Define(Service, op.Def[resourceInput]{
		InputsDeclared: true,

		Name: resourceName, Risk: op.RiskRead, Run: d.resource,
		Description: "What one VM, disk, bucket or other resource costs: SKUs, daily rate, labels, first and last billed day. Not list prices.",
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

// resource looks in the billing rows first, and asks the inventory about a name that they lack.
func (d Deps) resource(ctx context.Context, call *op.Call, in resourceInput) (*op.Reply, error) {
	v, err := d.openView(ctx, call)
	if err != nil {
		return nil, err
	}
	reply, err := namedReply(ctx, call, v, resourceName, resourceRequest{resourceInput: in}, (*view).resource)
	if op.CodeOf(err) == op.NotFound && v.inventory != nil {
		switch found := v.lookUpIDs(ctx, call, in.ID); {
		case len(found) > 1:
			err = noSingleMatch("resource", in.ID, slices.Concat(found...), nil)
		case len(found) == 1:
			in.ID = found[0][0]
			reply, err = namedReply(ctx, call, v, resourceName, resourceRequest{in, found[0][1:]}, (*view).resource)
		}
	}
	return reply, err
}

// A resourceRequest is the input and, if ID is the first host of a database cluster, the ids of its other hosts.
type resourceRequest struct {
	resourceInput
	OtherHosts []string
}

func (v *view) resource(ctx context.Context, in resourceRequest) (renderer, error) {
	s, by, err := v.selectionBy(ctx, in.selectionArgs, in.By)
	if err != nil {
		return nil, err
	}
	if s.loaded.Len() == 0 {
		return withoutTables(v.replyWithTotal(s, &store.Result{})), nil
	}
	if !s.perResource {
		return nil, noResource(in.ID).WithHint("The loaded export names no resources; an administrator must load one with per-resource detail.")
	}
	r, err := v.findResource(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	if s.filter[store.Resource] != nil {
		return nil, op.Invalid("id names the resource, so the filter cannot").WithHint("For several resources, use cost_breakdown with that filter.")
	}
	s.filter[store.Resource] = append([]string{r.ID}, in.OtherHosts...)
	s.coverage = v.coverage(store.Filter{store.Account: {r.Account}})
	lastDays := s.lastDays(period.Period{From: r.First, To: r.Last}.Through(max(s.days.To, r.First)))
	var spent, lately *store.Result
	err = parallel.All(ctx,
		func(ctx context.Context) (err error) {
			spent, err = v.sumWithQuantity(ctx, s.ranking(s.days, in.Top, by...))
			return err
		},
		func(ctx context.Context) (err error) { lately, err = v.sum(ctx, s.query(lastDays)); return err })
	if err != nil {
		return nil, err
	}
	reply := v.replyWithSpend(s, spent)
	if len(in.OtherHosts) > 0 {
		reply.Note("Amounts are for all %d present hosts of the cluster; resource and its days are those of the first.", len(in.OtherHosts)+1)
	}
	if n := s.count(lastDays); n > 0 && len(lately.Totals) > 0 {
		reply.Fact("daily_rate", moneyOf(lately.Totals, func(t store.Total) decimal.Decimal { return Divide(t.On(s.basis), decimalOf(n)) }))
		reply.Fact("rate_over", op.Text(lastDays.String()))
	}
	return v.fitRows(in.Top, by, func(n int, names resourceNames) *op.Reply {
		page := reply.Clone()
		page.Facts = append(v.describeResource(r, names), page.Facts...)
		addBreakdown(page, spent, s.basis, v.keyColumns(by, names), 0, n)
		return page
	}), nil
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
	reply.Fact("name", op.Text(cmp.Or(r.Name, names[r.ID])))
	reply.Fact("service", op.Text(v.namer(store.Service)(r.Service)))
	reply.Fact("folder", op.Text(v.namer(store.Folder)(r.Folder)))
	reply.Fact("labels", op.List(abbreviate(labels, namesInOverview)))
	reply.Fact("first_day", op.Text(r.First.String()))
	reply.Fact("last_day", op.Text(r.Last.String()))
	return reply.Facts
}
