package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/shopspring/decimal"

	"yclens/internal/op"
	"yclens/internal/parallel"
)

// MaxGroups is the most rows or series that a query returns for one currency.
const MaxGroups = 50_000

var errTooManyGroups = op.Errorf(op.TooLarge, "the answer would need more than %d groups", MaxGroups).
	WithHint("Narrow it with filter or a shorter period, or split by something with fewer values.")

var stepExpressions = map[Grain]string{
	Daily:   "toInt32(day)",
	Weekly:  "toInt32(toMonday(day))",
	Monthly: "toInt32(toStartOfMonth(day))",
}

// Sum answers q. The engine ranks the groups, so the memory that it takes here follows the result.
func (s *Snapshot) Sum(ctx context.Context, q Query) (*Result, error) {
	if q.Top > 0 && q.Grain != "" {
		return nil, errors.New("a query cannot have both a top and a grain")
	}
	var columns []string
	if q.withUsage {
		columns = []string{"unit"}
	}
	p, err := s.plan(ctx, q, columns...)
	if err != nil {
		return nil, err
	}
	rows, totals := make([][]Row, len(p.currencies)), make([]Total, len(p.currencies))
	err = p.eachCurrency(ctx, func(ctx context.Context, i int) (err error) {
		rows[i], totals[i], err = s.groups(ctx, p, q, p.currencies[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	result := &Result{Rows: slices.Concat(rows...)}
	var usage usageSum
	for i, total := range totals {
		usage = usage.add(total.usage)
		if total.Groups > 0 {
			if result.Totals == nil {
				result.Totals = map[string]Total{}
			}
			result.Totals[p.currencies[i]] = total
		}
	}
	result.Usage = usage.costing(decimal.Zero)
	return result, nil
}

// eachCurrency runs one query for each currency. Nearly every store has one, and a second key would double the cost of grouping.
func (p *plan) eachCurrency(ctx context.Context, query func(ctx context.Context, i int) error) error {
	return parallel.Run(ctx, len(p.currencies), 2, query)
}

// groups returns the top groups of one currency, and the total of all.
func (s *Snapshot) groups(ctx context.Context, p *plan, q Query, currency string) ([]Row, Total, error) {
	if q.Top <= 0 {
		return s.readGroups(ctx, p, q, currency, MaxGroups, false)
	}
	// Totals in the engine cost more than reading a few hundred groups, which is all that most splits have.
	const few = 300
	if !slices.Contains(q.By, Resource) {
		if groups, total, err := s.readGroups(ctx, p, q, currency, few, false); !errors.Is(err, errTooManyGroups) {
			return groups[:min(q.Top, len(groups))], total, err
		}
	}
	return s.readGroups(ctx, p, q, currency, min(q.Top, MaxGroups), true)
}

// readGroups reads up to limit groups. Unless ranked, those must be all.
func (s *Snapshot) readGroups(ctx context.Context, p *plan, q Query, currency string, limit int, ranked bool) (groups []Row, total Total, err error) {
	withUsage := q.hasUsage()
	err = s.scanEach(ctx, p.days, p.sumSQL(q, currency, limit, ranked), func(rows driver.Rows) error {
		row := Row{Currency: currency, Keys: make([]string, len(q.By))}
		var (
			step  int32
			count uint64
			usage usageSum
		)
		targets := append(pointersTo(row.Keys), &step)
		targets = append(targets, p.targets(&row.Amounts)...)
		if withUsage {
			targets = append(targets, &usage.leastUnit, &usage.greatestUnit, &usage.quantity, &row.MeteredCost)
		}
		if ranked {
			targets = append(append(targets, &count), p.targets(&total.Amounts)...)
		}
		if ranked && withUsage {
			targets = append(targets, &total.usage.leastUnit, &total.usage.greatestUnit, &total.usage.quantity)
		}
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		row.Day, row.Cost, row.Usage = Day(step), row.Cost.Sub(row.Credit), usage.costing(row.MeteredCost)
		if ranked {
			total.Cost, total.Groups = total.Cost.Sub(total.Credit), int(count)
		} else {
			total = Total{total.Add(row.Amounts), total.Groups + 1, total.usage.add(usage)}
		}
		if groups = append(groups, row); len(groups) > limit {
			return errTooManyGroups
		}
		return nil
	})
	return groups, total, err
}

// sumSQL selects the keys, the step, the amounts, the usage of a SKU, and for a ranking the count and the sums of all groups.
func (p *plan) sumSQL(q Query, currency string, limit int, ranked bool) string {
	keys, names, columns := p.keys(q.By)
	money := p.measures.columns(moneyMeasures...)
	step, grouped := "toInt32(0)", names
	if q.Grain != "" {
		step, grouped, columns = stepExpressions[q.Grain], append(slices.Clone(names), "step"), append(columns, "day")
	}
	selected := slices.Concat(keys, []string{step + " AS step"}, each("sum(%[1]s) AS sum_%[1]s", money))
	from := p.from(slices.Concat(columns, money), p.inCurrency(currency))
	if q.hasUsage() {
		// Summing by unit first is much faster than comparing units in an aggregate. A SKU that was billed in several has no usage.
		measures := slices.Concat(money, []string{"quantity"})
		keys := slices.Compact(slices.Sorted(slices.Values(append(columns, "unit"))))
		from = fmt.Sprintf("(SELECT %[1]s, %s FROM %s GROUP BY %[1]s)",
			commas(keys), commas(each("sum(%[1]s) AS %[1]s", measures)), p.from(slices.Concat(keys, measures), p.inCurrency(currency)))
		gross, _ := p.amount(Gross)
		selected = append(selected, "minIf(unit, quantity != 0) AS least_unit", "maxIf(unit, quantity != 0) AS greatest_unit",
			"sum(quantity) AS sum_quantity", "sumIf("+gross+", quantity != 0)")
	}
	if ranked {
		selected = slices.Concat(selected, []string{"count() OVER ()"}, each("sum(sum_%s) OVER ()", money))
		if q.hasUsage() {
			selected = append(selected, "minIf(least_unit, sum_quantity != 0) OVER ()", "max(greatest_unit) OVER ()", "sum(sum_quantity) OVER ()")
		}
	} else {
		limit++ // to tell whether there are more
	}
	if len(grouped) == 0 {
		return fmt.Sprintf("SELECT %s FROM %s SETTINGS empty_result_for_aggregation_by_empty_set = 1", commas(selected), from)
	}
	amount, _ := p.amount(q.Basis)
	order := slices.Concat([]string{"abs(sum_" + strings.NewReplacer("- ", "- sum_", "+ ", "+ sum_").Replace(amount) + ") DESC"}, names)
	if q.Grain != "" {
		order = slices.Insert(order, 0, "step")
	}
	return fmt.Sprintf("SELECT %s FROM %s GROUP BY %s ORDER BY %s LIMIT %d", commas(selected), from, commas(grouped), commas(order), limit)
}

// targets returns where to scan the sums of the plan's measures. Cost gets the net amount.
func (p *plan) targets(a *Amounts) (targets []any) {
	for i, field := range a.fields() {
		if p.measures.has(moneyMeasures[i]) {
			targets = append(targets, field)
		}
	}
	return targets
}

func pointersTo(keys []string) []any {
	pointers := make([]any, len(keys))
	for i := range keys {
		pointers[i] = &keys[i]
	}
	return pointers
}
