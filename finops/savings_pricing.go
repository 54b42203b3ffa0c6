package finops

import (
	"cmp"
	"context"
	"slices"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

const (
	// recentDays is how far back billed rows count as a resource's present cost, and how long a stop must have lasted.
	recentDays = 7
	// resourcesInQuery keeps a query's text well within ClickHouse's limit.
	resourcesInQuery = 2000
	cpuUnit          = "core*hour"
)

// recentCharges is what some resources were billed lately.
type recentCharges struct {
	// Covered says that there are rows by resource for most of the recent days.
	Covered    bool
	ByResource map[string]recentCharge
}

// A recentCharge is one resource's cost before grants on the last finished day, which reflects its present state best.
type recentCharge struct {
	Currency string // empty if it has no rows of that day
	All, CPU decimal.Decimal
	// Ran says that its vCPUs were billed on some recent day.
	Ran bool
}

func (v *view) recentCharges(ctx context.Context, call *op.Call, found []Waste) (recentCharges, error) {
	var ids []string
	for _, waste := range found {
		ids = append(ids, waste.Stopped...)
		for _, part := range waste.Parts {
			ids = append(ids, part.Resource)
		}
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	return op.Cached(ctx, call, savingsName, v.key(ids...), func(ctx context.Context) (recentCharges, error) {
		c, days := v.coverage(nil), period.Period{From: v.today - recentDays, To: v.today}
		recent := recentCharges{Covered: c.count(days) > recentDays/2 && !c.general[c.finished], ByResource: map[string]recentCharge{}}
		for chunk := range slices.Chunk(ids, resourcesInQuery) {
			result, err := v.sum(ctx, store.Query{
				From: days.From, To: days.To, Filter: store.Filter{store.Resource: chunk}, By: []store.Dimension{store.Resource, store.SKU}, Grain: store.Daily,
			})
			if err != nil {
				return recent, err
			}
			for _, row := range result.Rows {
				charge, cpu := recent.ByResource[row.Keys[0]], row.Unit == cpuUnit && row.Quantity.IsPositive()
				charge.Ran = charge.Ran || cpu
				if row.Day == c.finished {
					charge.Currency, charge.All = row.Currency, charge.All.Add(row.On(store.BeforeGrants))
					if cpu {
						charge.CPU = charge.CPU.Add(row.On(store.BeforeGrants))
					}
				}
				recent.ByResource[row.Keys[0]] = charge
			}
		}
		return recent, nil
	})
}

// A pricer prices the waste of one call, each resource once.
type pricer struct {
	joined
	call     *op.Call
	billed   recentCharges
	currency string // of list prices
	claimed  map[string]bool

	// The price list is read only if some part needs it.
	lists   map[string][]Price
	listErr error
	// unsure says that something stopped was reported without knowing since when.
	unsure bool
}

func (p *pricer) saving(ctx context.Context, waste Waste) (saving, bool) {
	if slices.ContainsFunc(waste.Stopped, func(id string) bool { return p.billed.ByResource[id].Ran }) {
		return saving{}, false
	}
	parts := slices.DeleteFunc(slices.Clone(waste.Parts), func(part Part) bool { return p.claimed[part.Resource] })
	s := saving{Waste: waste}
	for _, part := range parts {
		p.claimed[part.Resource] = true
		s.currency = cmp.Or(s.currency, p.billed.ByResource[part.Resource].Currency)
	}
	s.currency = cmp.Or(s.currency, p.currency)
	for _, part := range parts {
		if amount, ok := p.billedMonth(part, s.currency); ok {
			s.amount, s.pricedBy = s.amount.Add(amount), append(s.pricedBy, "billed")
		} else if amount, ok := p.listedMonth(ctx, part, s.currency); ok {
			s.amount, s.pricedBy = s.amount.Add(amount), append(s.pricedBy, "list")
		}
	}
	if len(s.pricedBy) == 0 {
		s.currency = ""
	}
	keep := len(parts) > 0 && (s.currency == "" || rounded(s.amount).IsPositive())
	p.unsure = p.unsure || keep && len(waste.Stopped) > 0 && !p.billed.Covered
	return s, keep
}

func (p *pricer) billedMonth(part Part, currency string) (decimal.Decimal, bool) {
	charge, days := p.billed.ByResource[part.Resource], whole(hoursInMonth/24)
	if part.Cores == 0 {
		return charge.All.Mul(days), charge.Currency == currency
	}
	saved := divide(charge.CPU.Mul(days).Mul(decimal.NewFromInt(part.Cores)), decimal.NewFromInt(part.OfCores))
	return saved, charge.Currency == currency && charge.Ran
}

func (p *pricer) listedMonth(ctx context.Context, part Part, currency string) (total decimal.Decimal, ok bool) {
	if len(part.List) == 0 || p.listErr != nil {
		return total, false
	}
	if _, read := p.lists[currency]; !read {
		p.lists[currency], p.listErr = p.cloud.Prices(ctx, p.call, currency)
	}
	for _, use := range part.List {
		_, amount, listed := use.monthly(p.lists[currency], p.call.Now)
		if !listed {
			return total, false
		}
		total = total.Add(amount)
	}
	return total, true
}

func (p *pricer) explain(reply *op.Reply, byCurrency map[string][]saving) {
	unpriced := len(byCurrency[""])
	if len(byCurrency) > min(unpriced, 1) {
		reply.Fact("basis", op.Text(store.BeforeGrants))
		reply.Fact("savings_per", op.Text("month"))
	}
	if p.listErr != nil {
		reply.Fact("complete", op.Flag(false))
		reply.Note("List prices were not read: %s.", op.AsError(p.listErr).Message)
	}
	if unpriced > 0 {
		reply.Note("The total leaves out %d with neither billed rows nor a known list price.", unpriced)
	}
	if p.unsure {
		reply.Note("With no recent billing by resource, what is stopped may only have been stopped for the night.")
	}
}
