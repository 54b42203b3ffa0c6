package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/shopspring/decimal"
)

// A Comparison asks for the groups whose amounts differ most between two queries, which have the same By and Basis.
type Comparison struct {
	Before, After Query
	// Scale multiplies the earlier amounts of some accounts, by currency and account.
	Scale map[string]map[string]Ratio
	Top   int
}

// Ratio is a fraction.
type Ratio struct{ Times, Over int }

// A Change is one group's amounts on both sides of a Comparison.
type Change struct {
	Keys          []string
	Before, After decimal.Decimal
	New, Gone     bool // it has rows on one side only
}

// Changes is the answer to a Comparison in one currency. Its counts are of all groups.
type Changes struct {
	Top       []Change // by descending absolute change, and keys
	Groups    int
	Changed   int // by at least half a hundredth
	New, Gone int
	Increase  decimal.Decimal // the sum of the changes that are above zero
}

// Compare answers a Comparison, by currency.
func (s *Snapshot) Compare(ctx context.Context, c Comparison) (map[string]Changes, error) {
	before, err := s.plan(ctx, c.Before)
	if err != nil {
		return nil, err
	}
	after, err := s.plan(ctx, c.After)
	if err != nil {
		return nil, err
	}
	both := &plan{currencies: slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.currencies, after.currencies))))}
	both.days = c.Before.days().Hull(c.After.days())
	found := make([]Changes, len(both.currencies))
	err = both.eachCurrency(ctx, func(ctx context.Context, i int) error {
		return s.scanEach(ctx, both.days, c.sql(before, after, both.currencies[i]), func(rows driver.Rows) error {
			var (
				change                       = Change{Keys: make([]string, len(c.After.By))}
				groups, changed, added, gone uint64
				increase                     decimal.Decimal
			)
			err := rows.Scan(append(pointersTo(change.Keys), &change.Before, &change.After, &change.New, &change.Gone, &groups, &changed, &added, &gone, &increase)...)
			found[i] = Changes{append(found[i].Top, change), int(groups), int(changed), int(added), int(gone), increase}
			return err
		})
	})
	changes := map[string]Changes{}
	for i, currency := range both.currencies {
		if found[i].Groups > 0 {
			changes[currency] = found[i]
		}
	}
	return changes, err
}

func (c Comparison) sql(before, after *plan, currency string) string {
	keys, names, columns := c.After.keys()
	var sides []string
	for side, p := range []*plan{before, after} {
		if !slices.Contains(p.currencies, currency) {
			continue
		}
		amount, measures := p.amount(c.After.Basis)
		rows := fmt.Sprintf("%s, %d AS side, %s AS amount FROM %s", commas(keys), side, amount, p.from(slices.Concat(columns, measures), p.inCurrency(currency)))
		if scale := c.Scale[currency]; side == 0 && len(scale) > 0 {
			rows = fmt.Sprintf("%s, 0 AS side, sum(%s) * %s / %s AS amount FROM %s GROUP BY %s, account", commas(keys), amount,
				byAccount(scale, func(r Ratio) int { return r.Times }), byAccount(scale, func(r Ratio) int { return r.Over }),
				p.from(slices.Concat(columns, measures, []string{"account"}), p.inCurrency(currency)), commas(names))
		}
		sides = append(sides, "SELECT "+rows)
	}
	return fmt.Sprintf(`SELECT %[1]s, sumIf(amount, side = 0) AS earlier, sumIf(amount, side = 1) AS later, toBool(min(side) = 1) AS added, toBool(max(side) = 0) AS gone,
			count() OVER (), countIf(abs(later - earlier) >= toDecimal128('0.005', 18)) OVER (), countIf(added) OVER (), countIf(gone) OVER (),
			sumIf(later - earlier, later > earlier) OVER ()
		FROM (%[2]s) GROUP BY %[1]s ORDER BY abs(later - earlier) DESC, %[1]s LIMIT %[3]d`,
		commas(names), strings.Join(sides, " UNION ALL "), min(max(c.Top, 1), MaxGroups))
}

// byAccount is the expression of one term of each account's ratio, and 1 for an account that has none.
func byAccount(scale map[string]Ratio, term func(Ratio) int) string {
	accounts := slices.Sorted(maps.Keys(scale))
	return fmt.Sprintf("transform(toString(account), [%s], [%s]::Array(Int32), toInt32(1))",
		list(accounts, literal), list(accounts, func(account string) string { return fmt.Sprint(term(scale[account])) }))
}
