package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/shopspring/decimal"

	"yclens/finops/export"
	"yclens/finops/period"
)

// A Comparison asks for the groups whose amounts differ most between two queries, which have the same By and Basis.
type Comparison struct {
	Before, After Query
	// Scale multiplies the earlier amounts of some accounts, by currency and account.
	Scale map[string]map[string]Ratio
	// Only, if set, keeps the groups of that status.
	Only Status
	Top  int
	// Loaded are the days that have data, none of them after Today. They tell which groups are a MonthlyCharge.
	Loaded *period.Set
	Today  Day
}

// Ratio is a fraction.
type Ratio struct{ Times, Over int }

// Status says why a group has rows in only one period of a Comparison. It is empty for a group that has rows in both.
type Status string

// The statuses.
const (
	NewGroup  Status = "new"
	GoneGroup Status = "gone"
	// MonthlyCharge is billed once a month, on a day of the month that the other period does not have.
	MonthlyCharge Status = "monthly"
)

// A Change is one group's amounts on both sides of a Comparison.
type Change struct {
	Keys          []string
	Before, After decimal.Decimal
	FromCredits   decimal.Decimal // the part of the change that is due to the credits which the basis counts
	Status        Status
}

// Changes is the answer to a Comparison in one currency. Its counts and its Total are of all groups that were kept.
type Changes struct {
	Top       []Change // by descending absolute change, and keys
	Total     Change
	Groups    int
	Changed   int // by at least half a hundredth
	New, Gone int
}

// A side is one period of a Comparison.
type side struct {
	*plan
	query Query
	// around has the period and a month on each side of it. It is nil if a monthly charge of this period would be due in the other too.
	around *plan
	// dueInOther are the days of the month that the other period has.
	dueInOther []int
}

const longestMonth = 31

func (s *Snapshot) side(ctx context.Context, c Comparison, q, other Query) (own side, err error) {
	own = side{query: q, dueInOther: daysOfMonth(c.Loaded.Within(other.days()))}
	if own.plan, err = s.plan(ctx, q); err != nil {
		return own, err
	}
	if slices.ContainsFunc(daysOfMonth(c.Loaded.Within(q.days())), func(n int) bool { return !slices.Contains(own.dueInOther, n) }) {
		q.From, q.To, q.Grain = q.From-longestMonth, min(q.To+longestMonth, c.Today), Daily
		own.around, err = s.plan(ctx, q)
	}
	return own, err
}

// daysOfMonth returns the days of the month whose charges are due on some days. Those of the 31st are due on 30 April.
func daysOfMonth(days []Day) (due []int) {
	for _, day := range days {
		first := day.Time().Day()
		for n := first; n == first || n <= longestMonth && day == period.Month(day).To; n++ {
			due = append(due, n)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(due)))
}

// Compare answers a Comparison, by currency.
func (s *Snapshot) Compare(ctx context.Context, c Comparison) (map[string]Changes, error) {
	before, err := s.side(ctx, c, c.Before, c.After)
	if err != nil {
		return nil, err
	}
	after, err := s.side(ctx, c, c.After, c.Before)
	if err != nil {
		return nil, err
	}
	both := &plan{currencies: slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.currencies, after.currencies))))}
	both.days = c.Before.days().Hull(c.After.days())
	found := make([]Changes, len(both.currencies))
	err = both.eachCurrency(ctx, func(ctx context.Context, i int) error {
		return s.scanEach(ctx, both.days, c.sql(before, after, both.currencies[i]), func(rows driver.Rows) error {
			var (
				change, total                = Change{Keys: make([]string, len(c.After.By))}, Change{}
				status                       string
				groups, changed, added, gone uint64
			)
			err := rows.Scan(append(pointersTo(change.Keys), &change.Before, &change.After, &change.FromCredits, &status,
				&total.Before, &total.After, &total.FromCredits, &groups, &changed, &added, &gone)...)
			change.Status = Status(status)
			found[i] = Changes{append(found[i].Top, change), total, int(groups), int(changed), int(added), int(gone)}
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

func (c Comparison) sql(before, after side, currency string) string {
	keys, names, columns := after.keys(c.After.By)
	var sides []string
	monthly := [2]string{"0", "0"}
	for i, p := range []side{before, after} {
		if !slices.Contains(p.currencies, currency) {
			continue
		}
		amount, measures := p.amount(c.After.Basis)
		credit, creditMeasures := p.credit(c.After.Basis)
		read := slices.Concat(columns, measures, creditMeasures)
		rows := fmt.Sprintf("%s, %d AS side, %s AS amount, %s AS credited FROM %s", commas(keys), i, amount, credit, p.from(read, p.inCurrency(currency)))
		if scale := c.Scale[currency]; i == 0 && len(scale) > 0 {
			rows = fmt.Sprintf("%s, 0 AS side, sum(%s) * %[3]s AS amount, sum(%s) * %[3]s AS credited FROM %[5]s GROUP BY %s, account", commas(keys), amount,
				byAccount(scale, func(r Ratio) int { return r.Times })+" / "+byAccount(scale, func(r Ratio) int { return r.Over }),
				credit, p.from(append(read, "account"), p.inCurrency(currency)), commas(names))
		}
		if sides = append(sides, "SELECT "+rows); p.around != nil {
			monthly[i] = fmt.Sprintf("(%s) GLOBAL IN (%s)", commas(names), p.monthlyCharges(currency))
		}
	}
	kept := "1"
	if c.Only != "" {
		kept = "status = " + literal(string(c.Only))
	}
	return fmt.Sprintf(`SELECT %[1]s, earlier, later, from_credits, status, sum(earlier) OVER (), sum(later) OVER (), sum(from_credits) OVER (),
			count() OVER (), countIf(abs(later - earlier) >= toDecimal128('0.005', 18)) OVER (), countIf(status = 'new') OVER (), countIf(status = 'gone') OVER ()
		FROM (
			SELECT %[1]s, sumIf(amount, side = 0) AS earlier, sumIf(amount, side = 1) AS later, sumIf(credited, side = 1) - sumIf(credited, side = 0) AS from_credits,
				multiIf(max(side) = 0, if(%[4]s, 'monthly', 'gone'), min(side) = 1, if(%[5]s, 'monthly', 'new'), '') AS status
			FROM (%[2]s) GROUP BY %[1]s
		) WHERE %[6]s ORDER BY abs(later - earlier) DESC, %[1]s LIMIT %[3]d`,
		commas(names), strings.Join(sides, " UNION ALL "), min(max(c.Top, 1), MaxGroups), monthly[0], monthly[1], kept)
}

// monthlyCharges selects the groups that are billed on only a few days of a month, such that each of their days in this
// period is repeated a month earlier or later, and is not due in the other period. Of two such days the one that is later
// in its month is the day due, so a charge of 31 March and 30 April is due on the 31st.
func (s side) monthlyCharges(currency string) string {
	const perMonth = 3
	keys, names, columns := s.keys(s.query.By)
	most := perMonth * (s.around.days.Days()/longestMonth + 1)
	return fmt.Sprintf(`SELECT %[1]s FROM (SELECT %[2]s, groupUniqArray(%[3]d + 1)(day) AS billed FROM %[4]s GROUP BY %[1]s HAVING length(billed) BETWEEN 2 AND %[3]d)
		WHERE arrayAll(day -> NOT (%[5]s) OR NOT has([0, %[6]s], arrayMax(arrayMap(
			other -> if(addMonths(greatest(day, other), -1) = least(day, other) OR addMonths(least(day, other), 1) = greatest(day, other),
				greatest(toDayOfMonth(day), toDayOfMonth(other)), 0),
			billed))), billed)`,
		commas(names), commas(keys), most, s.around.from(append(columns, "day"), s.around.inCurrency(currency)), within(s.query.days()), list(s.dueInOther, strconv.Itoa))
}

// credit is the expression of the credits that a basis counts in a row, and its columns.
func (p *plan) credit(basis Basis) (expression string, columns []string) {
	switch basis {
	case Gross:
	case BeforeGrants:
		columns = p.measures.columns(export.Credit, export.GrantCredit)
	default:
		columns = p.measures.columns(export.Credit)
	}
	expression = "toDecimal128(0, 18)"
	for _, column := range columns {
		if column == measureColumns[export.GrantCredit] {
			expression += " - " + column
		} else {
			expression += " + " + column
		}
	}
	return expression, columns
}

// byAccount is the expression of one term of each account's ratio, and 1 for an account that has none.
func byAccount(scale map[string]Ratio, term func(Ratio) int) string {
	accounts := slices.Sorted(maps.Keys(scale))
	return fmt.Sprintf("transform(toString(account), [%s], [%s]::Array(Int32), toInt32(1))",
		list(accounts, literal), list(accounts, func(account string) string { return fmt.Sprint(term(scale[account])) }))
}
