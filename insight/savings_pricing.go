package insight

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/shopspring/decimal"

	"yclens/finops"
	"yclens/finops/store"
	"yclens/internal/lists"
	"yclens/internal/op"
)

// A saving is a finding with its price. One that could not be priced has no currency.
type saving struct {
	finding
	currency string
	amount   decimal.Decimal
	// team is that of the config, for a finding that has billing rows.
	team string
	// pricedBy has "billed" or "list" for each part that has a price.
	pricedBy []string
}

// PriceList gives the cloud's list prices.
type PriceList interface {
	Prices(ctx context.Context, call *op.Call, currency string) ([]finops.Price, error)
}

// A pricer prices the waste of one call, each resource once.
type pricer struct {
	prices   PriceList
	call     *op.Call
	billed   finops.RecentCharges
	currency string             // of list prices
	claimed  map[[2]string]bool // by resource and namespace
	// needsRows says that a part counts only if some of its billing rows pass the filter and the role's limits.
	needsRows bool
	// unbilled counts the findings that were left out for having no rows at all.
	unbilled int

	// The price list is read only if some part needs it.
	lists   map[string][]finops.Price
	listErr error
	// stopUnconfirmed says that something was reported as stopped without billing rows to show for how long.
	stopUnconfirmed bool
}

func newPricer(prices PriceList, call *op.Call, billed finops.RecentCharges, needsRows bool) *pricer {
	p := &pricer{prices: prices, call: call, billed: billed, needsRows: needsRows, currency: "RUB", claimed: map[[2]string]bool{}, lists: map[string][]finops.Price{}}
	if len(billed.Currencies) == 1 {
		p.currency = billed.Currencies[0]
	}
	return p
}

// priceAll returns what the waste would save.
func (p *pricer) priceAll(ctx context.Context, waste []finding) (savings []saving) {
	for _, f := range waste {
		if s, ok := p.saving(ctx, f); ok {
			savings = append(savings, s)
		}
	}
	return savings
}

// keptParts returns the parts that no earlier finding has, and that the filter keeps.
func (p *pricer) keptParts(f finding) []part {
	parts := lists.Filter(f.Parts, func(part part) bool { return !p.claimed[part.key()] })
	if !p.needsRows || len(parts) == 0 {
		return parts
	}
	if !slices.ContainsFunc(parts, func(part part) bool { return p.billed.ByResource[part.Resource].Currency != "" }) {
		p.unbilled++
	}
	return lists.Filter(parts, func(part part) bool { return len(p.billed.ByResource[part.Resource].Lines) > 0 })
}

func (p *pricer) saving(ctx context.Context, f finding) (saving, bool) {
	if slices.ContainsFunc(f.Stopped, func(id string) bool { return p.billed.ByResource[id].Ran }) {
		return saving{}, false
	}
	parts := p.keptParts(f)
	s := saving{finding: f}
	s.Parts = parts
	for _, part := range parts {
		charge := p.billed.ByResource[part.Resource]
		p.claimed[part.key()], s.currency, s.team = true, cmp.Or(s.currency, charge.Currency), cmp.Or(s.team, charge.Team)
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

func (p *pricer) billedPerMonth(part part, currency string) (saved decimal.Decimal, ok bool) {
	charge := p.billed.ByResource[part.Resource]
	for _, line := range charge.Lines {
		saved = saved.Add(line.Amount.Mul(part.shareOf(line.Component)))
	}
	return saved.Mul(decimal.NewFromInt(finops.HoursInMonth / 24)), charge.Currency == currency && (part.isWhole() || charge.Ran)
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

func (p *pricer) addNotes(found *advice) {
	reply, unpriced := found.head, len(found.byCurrency()[""])
	reply.Facts = append(reply.Facts, p.billed.Limits...)
	if len(found.savings) > unpriced {
		reply.Fact("basis", op.Text(store.BeforeGrants))
		reply.Fact("savings_per", op.Text("month"))
	}
	if slices.ContainsFunc(found.savings, func(s saving) bool { return s.Kind == "oversized_namespace" }) {
		reply.Note("A namespace's saving assumes that nodes are removed as its requests shrink.")
	}
	if p.listErr != nil {
		found.noteUnchecked(false, "List prices were not read: "+op.AsError(p.listErr).Message+".")
	}
	if unpriced > 0 {
		reply.Note("The total leaves out %d with neither billed rows nor a known list price.", unpriced)
	}
	switch {
	case p.needsRows && !p.billed.Covered:
		found.noteUnchecked(false, "The filter or the role is matched against recent billing by resource, which is missing, so findings may be left out.")
	case p.unbilled > 0 && len(p.call.Scope.Dimensions) == 0: // to a team's role, what others pay for looks unbilled
		found.noteUnchecked(true, fmt.Sprintf("Left out: %s with no billed rows to match the filter against.", english.Plural(p.unbilled, "finding", "")))
	}
	if p.stopUnconfirmed {
		reply.Note("With no recent billing by resource, what is stopped may only have been stopped for the night.")
	}
	found.noteUnchecked(true, p.billed.Warnings...)
}
