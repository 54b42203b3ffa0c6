package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/internal/lists"
)

// A baseline is what an account's days of one invoice came to when they were first all loaded. It is all the history that is kept.
type baseline struct {
	BilledIn Day         `json:"billed_in"`
	At       time.Time   `json:"at"`
	Days     []dayAmount `json:"days"`
}

type dayAmount struct {
	Day      Day             `json:"day"`
	Currency string          `json:"currency"`
	Net      decimal.Decimal `json:"net"`
}

func netByDay(loads []*load) (amounts []dayAmount) {
	byDay := map[Day][]*load{}
	for _, l := range loads {
		byDay[l.Day] = append(byDay[l.Day], l)
	}
	for _, day := range slices.Sorted(maps.Keys(byDay)) {
		totals := totalsOf(byDay[day])
		for _, currency := range slices.Sorted(maps.Keys(totals)) {
			amounts = append(amounts, dayAmount{day, currency, totals[currency].net()})
		}
	}
	return amounts
}

// nextBaselines starts an invoice's history anew while its days are still arriving: when a day is new, or was unfinished and has changed.
func nextBaselines(baselines []baseline, before, after []*load, now time.Time) (next []baseline) {
	byInvoice := map[Day][]*load{}
	for _, l := range after {
		byInvoice[l.billedIn()] = append(byInvoice[l.billedIn()], l)
	}
	for _, invoice := range slices.Sorted(maps.Keys(byInvoice)) {
		loads := byInvoice[invoice]
		at := slices.IndexFunc(baselines, func(b baseline) bool { return b.BilledIn == invoice })
		arriving := func(l *load) bool {
			var exported time.Time
			for _, old := range before {
				if old.Day == l.Day && old.billedIn() == invoice && old.ExportedAt.After(exported) {
					exported = old.ExportedAt
				}
			}
			return exported.IsZero() || exportedEarly(l.Day, exported) && l.ExportedAt.After(exported)
		}
		if at < 0 || slices.ContainsFunc(loads, arriving) {
			next = append(next, baseline{invoice, now.UTC(), netByDay(loads)})
			continue
		}
		kept := baselines[at]
		kept.Days = lists.Filter(kept.Days, func(a dayAmount) bool {
			return slices.ContainsFunc(loads, func(l *load) bool { return l.Day == a.Day })
		})
		next = append(next, kept)
	}
	return next
}

// Restatements is how the invoices of a month have changed since each account's days were first all loaded.
type Restatements struct {
	Since   time.Time                          // the earliest of those moments
	Changes map[string]map[Day]decimal.Decimal // of the net amount, by currency and day
}

// Restatements covers the accounts that pass a filter. It is about whole accounts, so it is only for a caller who sees everything.
func (s *Snapshot) Restatements(ctx context.Context, invoice period.Period, accounts Filter) (*Restatements, error) {
	months := lists.Filter(s.Months, func(m *Month) bool {
		return m.BillsIn(invoice) && accounts.MayKeep(Account, m.Account)
	})
	states, err := s.store.readStates(ctx, months)
	if err != nil {
		return nil, err
	}
	baselines, complete := map[*Month]baseline{}, map[string]time.Time{}
	for _, m := range months {
		for _, b := range states[m.id].Baselines {
			if b.BilledIn == invoice.From {
				if baselines[m] = b; m.Days == invoice {
					complete[m.Account] = b.At
				}
			}
		}
	}
	r := &Restatements{Changes: map[string]map[Day]decimal.Decimal{}}
	add := func(amounts []dayAmount, sign int64) {
		for _, a := range amounts {
			if r.Changes[a.Currency] == nil {
				r.Changes[a.Currency] = map[Day]decimal.Decimal{}
			}
			r.Changes[a.Currency][a.Day] = r.Changes[a.Currency][a.Day].Add(a.Net.Mul(decimal.NewFromInt(sign)))
		}
	}
	for m, b := range baselines {
		since := cmp.Or(complete[m.Account], b.At)
		if r.Since.IsZero() || since.Before(r.Since) {
			r.Since = since
		}
		add(netByDay(states[m.id].loads(func(l *load) bool { return l.InForce && l.billedIn() == invoice.From })), +1)
		if !b.At.After(since) { // rows of other months' days that came later are a change as a whole
			add(b.Days, -1)
		}
	}
	return r, nil
}

// BillsIn reports whether any of the month's rows are on the invoice of a calendar month.
func (m *Month) BillsIn(invoice period.Period) bool {
	if len(m.billedIn) == 0 {
		return m.Days == invoice
	}
	return slices.Contains(m.billedIn, int32(invoice.From))
}

// BillsElsewhere reports whether any of the month's rows are on another month's invoice.
func (m *Month) BillsElsewhere() bool { return len(m.billedIn) > 0 }
