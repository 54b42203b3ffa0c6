package finops

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/shopspring/decimal"

	"yclens/finops/forecast"
	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/lists"
)

// A grantState is what has become of a grant of the config, and what is expected of it.
type grantState struct {
	grant
	left   decimal.Decimal // after the last finished day
	ranOut period.Day      // the day on which it was used up; zero if it has not been

	foreseen bool
	runsOut  period.Day      // zero if it is expected to last until it expires, or beyond the forecast
	unused   decimal.Decimal // when it expires, if that is within the forecast
}

// A grantOutlook is the config's grants in one currency, as of the last finished day.
type grantOutlook struct {
	asOf   period.Day
	grants []*grantState // in the order in which they are used
	// payingDays are those of the last week on which a grant had money to spare, so that it paid all that it covers.
	payingDays []period.Day
	// funded is, for each day to come, the part of what grants cover that they are expected to have the money for.
	funded map[period.Day]float64
	// billAfter is the spend of the 30 days after the last grant ends, if that is within the forecast.
	billAfter decimal.Decimal
	// unassigned is what grants paid since the first one began, beyond the amounts and days in the config.
	unassigned decimal.Decimal
	missing    []period.Day
}

// grantOutlooks follows the config's grants, by currency. Grants belong to whole accounts, so a limited role gets none.
// It also returns the names of those whose currency is not known.
func (v *view) grantOutlooks(ctx context.Context) (outlooks map[string]*grantOutlook, unplaced []string, err error) {
	c := v.coverage(nil)
	if !v.scope.All || len(v.config.Grants) == 0 || c.loaded.Len() == 0 {
		return nil, nil, nil
	}
	outlooks, past := map[string]*grantOutlook{}, period.Period{From: c.finished, To: c.finished}
	for _, config := range v.config.Grants {
		g, _ := config.grant() // the config is valid
		currency, known := v.currencyOf(g.currency)
		if !known {
			unplaced = append(unplaced, g.name)
			continue
		}
		outlooks[currency] = cmp.Or(outlooks[currency], &grantOutlook{asOf: c.finished})
		outlooks[currency].grants, past.From = append(outlooks[currency].grants, &grantState{grant: g, left: g.amount}), min(past.From, g.days.From)
	}
	all := selection{basis: store.BeforeGrants, coverage: c}
	daily := all.query(past)
	daily.Grain = store.Daily
	spent, err := v.sum(ctx, daily)
	if err != nil {
		return nil, nil, err
	}
	future, err := v.forecastSpend(ctx, all, period.Period{From: v.today, To: v.today + horizonDays})
	for currency, o := range outlooks {
		slices.SortStableFunc(o.grants, func(a, b *grantState) int { return cmp.Compare(a.days.To, b.days.To) })
		o.replay(rowsIn(spent, currency))
		o.missing = lists.Filter(c.in(currency).loaded.Missing(past), func(day period.Day) bool {
			return slices.ContainsFunc(o.grants, func(g *grantState) bool { return g.days.Contains(day) && g.isOpen(o.asOf) })
		})
		if p, known := future.byCurrency[currency]; known {
			o.foresee(p.remaining, o.shareOf(rowsIn(spent, currency)))
		}
	}
	return outlooks, unplaced, err
}

// isOpen reports whether the grant can still pay after a day.
func (g *grantState) isOpen(day period.Day) bool { return g.left.IsPositive() && g.days.To > day }

// replay takes what grants paid on each day from those in force. The export does not name them, so the one that expires first pays first.
func (o *grantOutlook) replay(days []store.Row) {
	for _, row := range days {
		paid, spare := row.Grant.Neg(), false
		for _, g := range o.grants {
			if !g.days.Contains(row.Day) {
				continue
			}
			taken := decimal.Min(paid, g.left)
			if g.left, paid = g.left.Sub(taken), paid.Sub(taken); g.left.IsPositive() {
				g.ranOut, spare = 0, true
			} else if g.ranOut == 0 {
				g.ranOut = row.Day
			}
		}
		o.unassigned = o.unassigned.Add(paid)
		if spare && row.Day > o.asOf-grantWeek {
			o.payingDays = append(o.payingDays, row.Day)
		}
	}
}

// shareOf returns the part of some daily spend that grants cover, going by the paying days. Without any, they are taken to cover all.
func (o *grantOutlook) shareOf(days []store.Row) float64 {
	var sum store.Amounts
	for _, row := range days {
		if slices.Contains(o.payingDays, row.Day) {
			sum = sum.Add(row.Amounts)
		}
	}
	if spend := sum.On(store.BeforeGrants); spend.IsPositive() {
		return min(1, max(0, Divide(sum.Grant.Neg(), spend).InexactFloat64()))
	}
	return 1
}

// foresee goes on from replay, with the forecast in place of the export.
func (o *grantOutlook) foresee(spend forecast.Series, share float64) {
	o.funded = map[period.Day]float64{}
	left, lastDay, lastPaid := map[*grantState]float64{}, spend.Start+period.Day(len(spend.Spend)-1), period.Day(0)
	for _, g := range o.grants {
		g.foreseen, left[g] = true, g.left.InexactFloat64()
	}
	for i, amount := range spend.Spend {
		day, covered := spend.Start+period.Day(i), max(0, amount*share)
		for _, g := range o.grants {
			if taken := min(covered*(1-o.funded[day]), left[g]); g.days.Contains(day) && taken > 0 {
				left[g], o.funded[day], lastPaid = left[g]-taken, o.funded[day]+taken/covered, day
				if left[g] <= 0 {
					g.runsOut = day
				}
			}
		}
	}
	for _, g := range o.grants {
		if g.days.To <= lastDay {
			g.unused = decimal.NewFromFloat(left[g])
		}
	}
	if after := (period.Period{From: lastPaid + 1, To: lastPaid + 30}); lastPaid != 0 && after.To <= lastDay {
		o.billAfter = decimal.NewFromFloat(spend.Total(after))
	}
}

// expectGrants gives a forecast before grants what the config's grants are expected to pay of it.
func (v *view) expectGrants(ctx context.Context, s selection, f spendForecast) error {
	if s.basis != store.BeforeGrants || len(f.byCurrency) == 0 {
		return nil
	}
	outlooks, _, err := v.outlooks(ctx)
	if err != nil || len(outlooks) == 0 {
		return err
	}
	lastWeek := s.query(period.Period{From: v.today - maxDataAge - grantWeek, To: v.today})
	lastWeek.Grain = store.Daily
	spent, err := v.sum(ctx, lastWeek)
	if err != nil {
		return err
	}
	for currency, p := range f.byCurrency {
		if o := outlooks[currency]; o != nil && o.funded != nil {
			share := o.shareOf(rowsIn(spent, currency))
			p.grantAssumption = o.assumption()
			p.payable = forecast.Series{Start: p.remaining.Start, Spend: make([]float64, len(p.remaining.Spend))}
			for i, amount := range p.remaining.Spend {
				p.payable.Spend[i] = amount * (1 - share*o.funded[p.remaining.Start+period.Day(i)])
			}
			f.byCurrency[currency] = p
		}
	}
	return nil
}

// expectsGrants reports whether the config's grants are a part of the forecast.
func (p currencyForecast) expectsGrants() bool { return p.payable.Spend != nil }

// net is the total less the grants so far, and those that are expected in the target.
func (p currencyForecast) net(target period.Period) decimal.Decimal {
	if !p.expectsGrants() {
		return p.total.Add(p.grants)
	}
	return p.total.Add(p.grants).Sub(decimal.NewFromFloat(p.remaining.Total(target) - p.payable.Total(target)))
}

// knownOutlooks keeps the result of grantOutlooks for the rest of a call, in which each budget needs it.
type knownOutlooks struct {
	once       sync.Once
	byCurrency map[string]*grantOutlook
	unplaced   []string
	err        error
}

func (v *view) outlooks(ctx context.Context) (map[string]*grantOutlook, []string, error) {
	k := v.knownOutlooks
	k.once.Do(func() { k.byCurrency, k.unplaced, k.err = v.grantOutlooks(ctx) })
	return k.byCurrency, k.unplaced, k.err
}

// assumption says what the estimates of the grants rest on.
func (o *grantOutlook) assumption() string {
	if len(o.payingDays) == 0 {
		return "No grant of the config has paid lately, so one that has money is expected to pay all spend."
	}
	return "Grants are expected to go on paying the share of spend that they paid last week."
}

// forecastPayable is forecastSpend with the grants that the config expects.
func (v *view) forecastPayable(ctx context.Context, s selection, target period.Period) (spendForecast, error) {
	f, err := v.forecastSpend(ctx, s, target)
	if err != nil {
		return f, err
	}
	return f, v.expectGrants(ctx, s, f)
}
