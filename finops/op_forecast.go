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
	"yclens/internal/parallel"
)

func (d Deps) forecastOperation() *op.Operation {
	return define(d, cachedReply, (*view).forecast, op.Def[forecastInput]{
		Name: "cost_forecast", Risk: op.RiskRead,
		Description: "Expected spend to the end of this month, quarter or year, before grants, with an 80% range. Not budgets.",
	})
}

type forecastInput struct {
	Until  string `json:"until" enum:"month,quarter,year" default:"month"`
	Period string `json:"period" desc:"instead of until, e.g. next_month"`
	rowArgs
	By op.List `json:"by" default:"service"`
	op.Ranking
}

// target returns the days to forecast. Both period and until default to this month, so whichever differs from it is used.
func (v *view) target(in forecastInput) (period.Period, error) {
	asked, err := parsePeriod("period", in.Period, v.today)
	if err != nil {
		return asked, err
	}
	until, err := parsePeriod("until", "this_"+in.Until, v.today)
	switch asked = v.wholeMonthFor(asked); {
	case asked == period.Month(v.today):
		return until, err
	case in.Until != "month" && asked != until:
		return asked, op.Invalid("period and until differ").WithHint("Give only one of them.")
	case asked.To < v.today:
		return asked, op.Invalid("the period %s is over", asked).
			WithHint("cost_summary gives what it cost. To forecast, use mtd, qtd, ytd, next_month or today..DATE; today is %s.", v.today)
	case asked.To > v.today+horizonDays:
		return asked, op.Invalid("a forecast looks at most %d days ahead", horizonDays).WithHint("End the period by %s.", v.today+horizonDays)
	}
	return asked, nil
}

func (v *view) forecast(ctx context.Context, in forecastInput) (*op.Reply, error) {
	target, err := v.target(in)
	if err != nil {
		return nil, err
	}
	s, by, err := v.selectionBy(ctx, selectionArgs{target.String(), in.withForecastBasis()}, in.By)
	if err != nil {
		return nil, err
	}
	if slices.Contains(by, store.Resource) {
		return nil, op.Invalid("a forecast is not split by resource").WithHint("Forecast one with filter=resource=ID, or rank them with cost_breakdown.")
	}
	var (
		f     spendForecast
		split *groupHistory
	)
	err = parallel.All(ctx,
		func(ctx context.Context) (err error) { f, err = v.forecastPayable(ctx, s, target); return err },
		func(ctx context.Context) (err error) { split, err = v.readGroupHistory(ctx, s, target, by); return err })
	if err != nil {
		return nil, err
	}
	groups, longest := f.byGroup(split, s.basis), 0
	for _, rows := range groups {
		longest = max(longest, len(rows))
	}
	ranks, err := in.Ranks(longest)
	if err != nil {
		return nil, err
	}
	head, past := v.newReply(target, s.basis), target.Through(s.finished)
	if s.count(past) > 0 {
		head.Fact("spent", totals(f.spent, s.basis))
		head.Fact("spent_through", op.Text(past.To.String()))
	}
	if expected := target.Through(v.today - 1); !expected.Empty() || s.loaded.Len() == 0 {
		v.noteDays(head, s, expected)
	}
	f.addTo(head)
	keys := v.keyColumns(by, nil)
	return v.fit(ranks.Len(), nil, func(n int) *op.Reply {
		reply := head.Clone()
		for _, currency := range currencies(groups) {
			rows := forecastRows(keys, groups[currency], ranks.From, ranks.From+n, NewAmountColumn(f.spent.Totals[currency].On(s.basis)), NewAmountColumn(f.byCurrency[currency].total))
			if s.in(currency).count(past) == 0 {
				for _, row := range rows {
					row[len(by)] = "" // no day is finished, so the amount is unknown rather than zero
				}
			}
			reply.CompactTable(currency, keys.header("spent", "estimated_total"), rows)
		}
		return ranks.WithCursor(reply, n)
	}), nil
}

func forecastRows(keys keyColumns, groups []groupForecast, from, to int, spent, total *AmountColumn) (rows [][]string) {
	for _, g := range RankRange(groups, from, to) {
		rows = append(rows, keys.row(g.keys, spent.Cell(g.spent), total.Cell(g.total)))
	}
	if rest := RemainderRow(len(groups)-len(rows), spent, total); rest != "" {
		rows = append(rows, keys.remainderRow(rest, FormatAmount(spent.Remainder), FormatAmount(total.Remainder)))
	}
	return rows
}

// A groupForecast is a row of a forecast, or a part of one.
type groupForecast struct {
	keys         []string
	spent, total decimal.Decimal
}

// maxForecastGroups bounds the series that one call holds and fits.
const maxForecastGroups = 10_000

// A groupHistory is what splitting a forecast by something other than service takes.
type groupHistory struct {
	spent  *store.Result
	series map[string][]keyedSeries // by service, and then by the groups' keys
}

// readGroupHistory returns nil for a split by service, which the forecast itself has.
func (v *view) readGroupHistory(ctx context.Context, s selection, target period.Period, by []store.Dimension) (*groupHistory, error) {
	if slices.Equal(by, []store.Dimension{store.Service}) {
		return nil, nil
	}
	counted, err := v.sum(ctx, s.ranking(s.forecastHistory(), 1, by...))
	if err != nil {
		return nil, err
	}
	for _, total := range counted.Totals {
		if total.Groups > maxForecastGroups {
			return nil, op.Errorf(op.TooLarge, "a forecast is split into at most %d groups, and this has %d", maxForecastGroups, total.Groups).
				WithHint("Narrow it with filter, split by something with fewer values, or rank past spend with cost_breakdown.")
		}
	}
	h := &groupHistory{}
	return h, parallel.All(ctx,
		func(ctx context.Context) (err error) {
			h.series, err = v.series(ctx, s, s.forecastHistory(), append([]store.Dimension{store.Service}, by...)...)
			return err
		},
		func(ctx context.Context) (err error) {
			h.spent, err = v.sum(ctx, s.query(target.Through(s.finished), by...))
			return err
		})
}

// byGroup splits the forecast into groups, by currency and largest first. Any grouping adds up to the same total.
func (f spendForecast) byGroup(split *groupHistory, basis store.Basis) map[string][]groupForecast {
	groups := map[string][]groupForecast{}
	for currency, p := range f.byCurrency {
		var parts []groupForecast
		spent := f.spent
		if split != nil {
			parts, spent = scaleToServices(p.expected, split.series[currency], f.target), split.spent
		} else {
			for service, amount := range p.expected {
				parts = append(parts, groupForecast{keys: []string{service}, total: amount})
			}
		}
		for _, row := range rowsIn(spent, currency) {
			parts = append(parts, groupForecast{row.Keys, row.On(basis), row.On(basis)})
		}
		groups[currency] = sumByGroup(parts)
	}
	return groups
}

// scaleToServices forecasts each series, whose first key is its service. It then spreads the difference between
// a service's own forecast and the sum of its series over those series, in proportion to their size.
func scaleToServices(ofService map[string]decimal.Decimal, series []keyedSeries, target period.Period) []groupForecast {
	parts, sizes := make([]groupForecast, len(series)), make([]decimal.Decimal, len(series))
	sum, size := map[string]decimal.Decimal{}, map[string]decimal.Decimal{}
	for i, h := range series {
		service, own := h.keys[0], h.expected(forecast.Expected(h.Series, target.To), target)
		// The tiny addition gives equal shares when every series of a service is forecast at zero.
		parts[i], sizes[i] = groupForecast{keys: h.keys[1:], total: own}, own.Abs().Add(decimal.New(1, -9))
		sum[service], size[service] = sum[service].Add(own), size[service].Add(sizes[i])
	}
	for i, h := range series {
		service := h.keys[0]
		parts[i].total = parts[i].total.Add(Divide(ofService[service].Sub(sum[service]).Mul(sizes[i]), size[service]))
	}
	return parts
}

// sumByGroup adds up the parts of each group, and leaves out the groups that come to zero.
func sumByGroup(parts []groupForecast) (groups []groupForecast) {
	byKeys := map[string]groupForecast{}
	for _, part := range parts {
		g := byKeys[op.Key(part.keys...)]
		byKeys[op.Key(part.keys...)] = groupForecast{part.keys, g.spent.Add(part.spent), g.total.Add(part.total)}
	}
	for _, g := range byKeys {
		if !g.spent.IsZero() || !Round(g.total).IsZero() {
			groups = append(groups, g)
		}
	}
	slices.SortFunc(groups, func(a, b groupForecast) int {
		return cmp.Or(b.total.Abs().Cmp(a.total.Abs()), slices.Compare(a.keys, b.keys))
	})
	return groups
}
