package finops

import (
	"context"

	"github.com/shopspring/decimal"

	"yclens/finops/forecast"
	"yclens/finops/period"
	"yclens/finops/store"
)

// A projection is the expected spend of a period that is running, day by day.
type projection struct {
	known  bool
	days   period.Period
	today  period.Day
	total  decimal.Decimal
	coming forecast.Series
}

// project forecasts as cost_forecast does: grants count so far, and no more are expected.
func (r *budgetReport) project(ctx context.Context, filter store.Filter, basis store.Basis, currency string, days period.Period) (projection, error) {
	o, err := r.outlook(ctx, selection{filter: filter, basis: modelled(basis), coverage: r.coverage(filter)}, days)
	p, known := o.byCurrency[currency]
	r.reply.Notes = append(r.reply.Notes, o.notes...)
	if !rounded(p.grants).IsZero() {
		r.reply.Note("Estimates expect no further grants.")
	}
	return projection{known: known, days: days, today: r.today, total: p.total.Add(p.grants), coming: p.coming}, err
}

// reaches returns the day, today at the earliest, on which the period's spend is expected to pass an amount.
func (p projection) reaches(amount decimal.Decimal) (period.Day, bool) {
	if !p.known {
		return 0, false
	}
	spent := p.total.InexactFloat64() - p.coming.Total(p.days)
	for i, spend := range p.coming.Spend {
		if day := p.coming.Start + period.Day(i); p.days.Contains(day) {
			if spent += spend; spent > amount.InexactFloat64() {
				return max(day, p.today), true
			}
		}
	}
	return 0, false
}
