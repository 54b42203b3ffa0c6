package finops

import (
	"cmp"
	"context"
	"slices"

	"github.com/shopspring/decimal"

	"yclens/finops/forecast"
	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

// A groupProspect is a row of a forecast, or a part of one.
type groupProspect struct {
	keys         []string
	spent, total decimal.Decimal
}

// splitOutlook returns each currency's groups, largest first. They add up to the outlook, whatever they are.
func (v *view) splitOutlook(ctx context.Context, s selection, o outlook, by []store.Dimension) (map[string][]groupProspect, error) {
	spent, byService := o.spent, slices.Equal(by, []store.Dimension{store.Service})
	var series map[string][]keyedSeries
	if !byService && len(o.byCurrency) > 0 {
		var err error
		if spent, err = v.sum(ctx, s.query(o.target.Through(s.finished), by...)); err != nil {
			return nil, err
		}
		if series, err = v.series(ctx, s, o.history, append([]store.Dimension{store.Service}, by...)...); err != nil {
			return nil, err
		}
	}
	groups := map[string][]groupProspect{}
	for currency, p := range o.byCurrency {
		parts := shareOut(p.expected, series[currency], o.target)
		if byService {
			for service, amount := range p.expected {
				parts = append(parts, groupProspect{keys: []string{service}, total: amount})
			}
		}
		for _, row := range rowsIn(spent, currency) {
			parts = append(parts, groupProspect{row.Keys, row.On(s.basis), row.On(s.basis)})
		}
		groups[currency] = joinProspects(parts)
	}
	return groups, nil
}

// shareOut forecasts each series, whose first key is its service, and then spreads over a service's series, by
// their size, what they miss of the service's own forecast.
func shareOut(ofService map[string]decimal.Decimal, series []keyedSeries, target period.Period) []groupProspect {
	parts, sizes := make([]groupProspect, len(series)), make([]decimal.Decimal, len(series))
	sum, size := map[string]decimal.Decimal{}, map[string]decimal.Decimal{}
	for i, h := range series {
		service, own := h.keys[0], h.expected(forecast.Expected(h.Series, target.To), target)
		// The trace makes equal shares of a service in which no series alone is expected to cost anything.
		parts[i], sizes[i] = groupProspect{keys: h.keys[1:], total: own}, own.Abs().Add(decimal.New(1, -9))
		sum[service], size[service] = sum[service].Add(own), size[service].Add(sizes[i])
	}
	for i, h := range series {
		service := h.keys[0]
		parts[i].total = parts[i].total.Add(divide(ofService[service].Sub(sum[service]).Mul(sizes[i]), size[service]))
	}
	return parts
}

// joinProspects adds up the parts of each group, and leaves out the groups that come to nothing.
func joinProspects(parts []groupProspect) (groups []groupProspect) {
	byKeys := map[string]groupProspect{}
	for _, part := range parts {
		g := byKeys[op.Key(part.keys...)]
		byKeys[op.Key(part.keys...)] = groupProspect{part.keys, g.spent.Add(part.spent), g.total.Add(part.total)}
	}
	for _, g := range byKeys {
		if !g.spent.IsZero() || !rounded(g.total).IsZero() {
			groups = append(groups, g)
		}
	}
	slices.SortFunc(groups, func(a, b groupProspect) int {
		return cmp.Or(b.total.Abs().Cmp(a.total.Abs()), slices.Compare(a.keys, b.keys))
	})
	return groups
}
