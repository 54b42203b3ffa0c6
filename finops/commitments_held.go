package finops

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"yclens/finops/commitment"
	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/lists"
)

// An accountSKU is one SKU of an account, on no day in particular.
type accountSKU struct{ account, currency, sku string }

func skuOf(key commitment.Key, sku string) accountSKU {
	return accountSKU{key.Account, key.Currency, sku}
}

func compareSKUs(a, b accountSKU) int {
	return cmp.Or(cmp.Compare(a.currency, b.currency), cmp.Compare(a.account, b.account), cmp.Compare(a.sku, b.sku))
}

// A heldCommitment is one committed SKU of an account, or one commitment of a FOCUS export, with its use over some days.
// It is a fact about a whole account.
type heldCommitment struct {
	accountSKU
	name                      string
	covers                    accountSKU
	used, unused, unexplained decimal.Decimal
	holdings                  []commitment.Holding
	// price is that of one unit, if a fee shows it.
	price decimal.Decimal
	term  commitment.Term
	// inferred says that the export has its discount and no whole fee, and uneven that its fee does not come day by day.
	inferred, uneven bool
}

// onlyDiscount reports whether the export has nothing of it but a discount, so that its size and waste are unknown.
func (h heldCommitment) onlyDiscount() bool { return h.inferred && h.term == 0 }

func (h heldCommitment) utilization() string { return percent(h.used, h.used.Add(h.unused)) }

func percent(part, whole decimal.Decimal) string {
	if text := share(part, whole); text != "" {
		return text + "%"
	}
	return ""
}

// accountLedger is what the export says of the commitments of a selection's accounts, through today.
// Only a caller who sees every row may be shown its sums.
type accountLedger struct {
	commitment.Ledger
	covers map[accountSKU]accountSKU // by committed SKU
}

func (v *view) ledger(ctx context.Context, s selection, days period.Period) (accountLedger, error) {
	months := lists.Filter(v.months(s.filter), func(m *store.Month) bool { return !m.Days.Within(days).Empty() })
	ledger, err := v.snapshot.Commitments(ctx, months)
	l := accountLedger{ledger, map[accountSKU]accountSKU{}}
	l.Uses = lists.Filter(l.Uses, func(use commitment.Use) bool { return use.Day <= v.today })
	nameDiscounts(l.Uses)
	for _, use := range l.Uses {
		if key := skuOf(use.Key, use.SKU); use.Covers != use.SKU || l.covers[key].sku == "" {
			l.covers[key] = skuOf(use.Key, use.Covers)
		}
	}
	return l, err
}

// nameDiscounts gives the months that have only a discount the committed SKU that other months bill its unused part under.
func nameDiscounts(uses []commitment.Use) {
	committed := map[accountSKU]string{}
	for _, use := range uses {
		if use.Inferred && use.SKU != use.Covers {
			committed[skuOf(use.Key, use.Covers)] = use.SKU
		}
	}
	for i, use := range uses {
		if use.Inferred && use.SKU == use.Covers {
			uses[i].SKU = cmp.Or(committed[skuOf(use.Key, use.Covers)], use.SKU)
		}
	}
}

// ordinary returns the SKU that a committed one covers. An ordinary SKU stands for itself.
func (l accountLedger) ordinary(sku accountSKU) accountSKU { return cmp.Or(l.covers[sku], sku) }

// covered returns the part of a line that a commitment paid for, and the line's whole use.
func (l accountLedger) covered(line commitment.Line, committed bool) (covered, all commitment.Amount) {
	switch {
	case !committed:
		return l.PerCredit[line.Key].Times(line.Credit), commitment.Amount{Quantity: line.Quantity, Cost: line.Cost}
	case line.InFolder:
		covered = commitment.Amount{Quantity: line.Quantity, Cost: line.Paid}
	}
	return covered, commitment.Amount{Quantity: covered.Quantity}
}

func (v *view) isCommittedSKU(id string) bool {
	return slices.ContainsFunc(v.dictionary.CommittedSKUs(), func(sku store.Entry) bool { return sku.ID == id })
}

// heldByYandexAccounts returns the commitments that were billed on the selection's days or are in force.
func (v *view) heldByYandexAccounts(s selection, l accountLedger) (held []heldCommitment) {
	uses, name := map[accountSKU][]commitment.Use{}, v.namer(store.SKU)
	for _, use := range l.Uses {
		uses[skuOf(use.Key, use.SKU)] = append(uses[skuOf(use.Key, use.SKU)], use)
	}
	for _, key := range slices.SortedFunc(maps.Keys(uses), compareSKUs) {
		h, billed := heldCommitment{accountSKU: key, name: name(key.sku), covers: l.ordinary(key)}, false
		_, h.term, _ = commitment.ParseName(v.dictionary.Name(store.SKU, key.sku))
		for _, use := range uses[key] {
			if s.days.Contains(use.Day) {
				h.used, h.unused, h.unexplained = h.used.Add(use.Used.Cost), h.unused.Add(use.Unused.Cost), h.unexplained.Add(use.Unexplained.Cost)
				h.inferred, billed = h.inferred || use.Inferred, true
			}
			if whole := use.Used.Add(use.Unused).Add(use.Unexplained); !use.Inferred && whole.Quantity.IsPositive() {
				h.price = Divide(whole.Cost, whole.Quantity)
			}
		}
		h.unused = decimal.Max(h.unused, decimal.Zero) // use can run ahead of a fee that is billed once a month
		if h.holdings, h.uneven = holdingsOf(uses[key], s.wholeDays(key.account), h.term); billed || len(h.holdings) > 0 {
			held = append(held, h)
		}
	}
	return held
}

// wholeDays returns the days that an account's export has in full.
func (c *coverage) wholeDays(id string) []period.Day {
	account := c.accounts[id]
	if account == nil {
		return nil
	}
	return slices.DeleteFunc(account.loaded.Within(account.span.Through(account.finished)), c.early.Has)
}

func holdingsOf(uses []commitment.Use, days []period.Day, term commitment.Term) (holdings []commitment.Holding, uneven bool) {
	quantities, inferred, hasFee := map[period.Day]decimal.Decimal{}, false, false
	for _, use := range uses {
		quantities[use.Day] = decimal.Sum(quantities[use.Day], use.Used.Quantity, use.Unused.Quantity, use.Unexplained.Quantity)
		inferred, hasFee = inferred || use.Inferred, hasFee || !use.Inferred
	}
	levels := lists.Map(days, func(day period.Day) commitment.Level {
		return commitment.Level{Day: day, PerHour: quantities[day].InexactFloat64() / commitment.HoursInDay}
	})
	if len(levels) == 0 || !hasFee && levels[len(levels)-1].PerHour == 0 {
		return nil, false
	}
	holdings, steps := commitment.Holdings(levels, term)
	if inferred || !steps {
		return commitment.Average(levels, term), hasFee && !steps
	}
	return holdings, false
}

// heldInFOCUS returns the commitments that FOCUS rows name on the selection's days, whatever its filter says of anything but accounts.
func (v *view) heldInFOCUS(ctx context.Context, s selection) (held []heldCommitment, err error) {
	s.filter = lists.Filter(s.filter, func(c store.Condition) bool { return c.Dimension == store.Account })
	stated, err := v.snapshot.StatedCommitments(ctx, v.withinView(s.query(s.days)))
	if stated = lists.Filter(stated, func(c store.StatedCommitment) bool { return c.ID != "" }); err != nil || len(stated) == 0 {
		return nil, err
	}
	ends, err := v.snapshot.PaidThrough(ctx, v.today)
	for _, c := range stated {
		if key := statedKey(c); len(held) == 0 || held[len(held)-1].accountSKU != key {
			held = append(held, heldCommitment{accountSKU: key, covers: key, name: escapeName(cmp.Or(c.Name, c.ID)), holdings: []commitment.Holding{{Ends: ends[c.ID]}}})
		}
		h := &held[len(held)-1]
		h.used, h.unused = h.used.Add(c.Used), h.unused.Add(c.Unused)
	}
	return held, err
}

func statedKey(c store.StatedCommitment) accountSKU {
	return accountSKU{currency: c.Currency, sku: c.ID}
}

func (h heldCommitment) perHour() (sum float64) {
	for _, holding := range h.holdings {
		sum += holding.PerHour
	}
	return sum
}

// ends says when each purchase ends: "2027-03-01", or "16 on 2027-03-01, 8 by 2027-05-14".
func (h heldCommitment) ends() string {
	if len(h.holdings) == 0 {
		return "ended"
	}
	return strings.Join(abbreviate(lists.Map(h.holdings, func(holding commitment.Holding) string {
		switch text := endOf(holding); {
		case len(h.holdings) > 1:
			return formatPerHour(holding.PerHour) + " " + text
		default:
			return strings.TrimPrefix(text, "on ")
		}
	}), 4), ", ")
}

func endOf(holding commitment.Holding) string {
	switch {
	case holding.Ends == 0:
		return "unknown"
	case holding.AtLatest:
		return "by " + holding.Ends.String()
	}
	return "on " + holding.Ends.String()
}

func formatPerHour(quantity float64) string {
	if quantity == 0 {
		return ""
	}
	return decimal.NewFromFloat(quantity).Round(1).String()
}
