package insight

import (
	"cmp"
	"context"
	"slices"

	"github.com/shopspring/decimal"

	"yclens/finops"
	"yclens/finops/store"
	"yclens/internal/op"
)

// A saving is a finding with its price. One that could not be priced has no currency.
type saving struct {
	finding
	currency string
	amount   decimal.Decimal
	// pricedBy has "billed" or "list" for each part that has a price.
	pricedBy []string
}

// A pricer prices the waste of one call, each resource once.
type pricer struct {
	prices   PriceList
	call     *op.Call
	billed   finops.RecentCharges
	currency string // of list prices
	claimed  map[string]bool

	// The price list is read only if some part needs it.
	lists   map[string][]finops.Price
	listErr error
	// stopUnconfirmed says that something was reported as stopped without billing rows to show for how long.
	stopUnconfirmed bool
}

func (p *pricer) saving(ctx context.Context, f finding) (saving, bool) {
	if slices.ContainsFunc(f.Stopped, func(id string) bool { return p.billed.ByResource[id].Ran }) {
		return saving{}, false
	}
	parts := slices.DeleteFunc(slices.Clone(f.Parts), func(part part) bool { return p.claimed[part.Resource] })
	s := saving{finding: f}
	for _, part := range parts {
		p.claimed[part.Resource] = true
		s.currency = cmp.Or(s.currency, p.billed.ByResource[part.Resource].Currency)
	}
	s.currency = cmp.Or(s.currency, p.currency)
	for _, part := range parts {
		if amount, ok := p.billedPerMonth(part, s.currency); ok {
			s.amount, s.pricedBy = s.amount.Add(amount), append(s.pricedBy, "billed")
		} else if amount, ok := p.listPerMonth(ctx, part, s.currency); ok {
			s.amount, s.pricedBy = s.amount.Add(amount), append(s.pricedBy, "list")
		}
	}
	if len(s.pricedBy) == 0 {
		s.currency = ""
	}
	keep := len(parts) > 0 && (s.currency == "" || finops.Round(s.amount).IsPositive())
	p.stopUnconfirmed = p.stopUnconfirmed || keep && len(f.Stopped) > 0 && !p.billed.Covered
	return s, keep
}

func (p *pricer) billedPerMonth(part part, currency string) (decimal.Decimal, bool) {
	charge, days := p.billed.ByResource[part.Resource], decimal.NewFromInt(finops.HoursInMonth/24)
	if part.Cores == 0 {
		return charge.All.Mul(days), charge.Currency == currency
	}
	saved := finops.Divide(charge.CPU.Mul(days).Mul(decimal.NewFromInt(part.Cores)), decimal.NewFromInt(part.OfCores))
	return saved, charge.Currency == currency && charge.Ran
}

func (p *pricer) listPerMonth(ctx context.Context, part part, currency string) (total decimal.Decimal, ok bool) {
	if len(part.List) == 0 || p.listErr != nil {
		return total, false
	}
	if _, read := p.lists[currency]; !read {
		p.lists[currency], p.listErr = p.prices.Prices(ctx, p.call, currency)
	}
	for _, use := range part.List {
		_, amount, listed := use.MonthlyCost(p.lists[currency], p.call.Now)
		if !listed {
			return total, false
		}
		total = total.Add(amount)
	}
	return total, true
}

func (p *pricer) addNotes(reply *op.Reply, byCurrency map[string][]saving) {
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
	if p.stopUnconfirmed {
		reply.Note("With no recent billing by resource, what is stopped may only have been stopped for the night.")
	}
}
