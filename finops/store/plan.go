package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"yclens/finops/export"
	"yclens/finops/period"
	"yclens/internal/lists"
)

// maxListedLoads is the most load ids that a query spells out. Past it, the engine reads them from the manifest.
const maxListedLoads = 2000

// A plan says where the rows of a query are read: whole months from a monthly rollup,
// and the other days from a daily one or, if that lacks a column, from the charges.
type plan struct {
	definitions
	days       period.Period // from the first month's first day to the last one's last, within the query's
	currencies []string
	measures   measureSet
	reads      []read
}

type read struct{ table, where string }

// plan checks that the rows of q are all there, and returns where they are. Every read of amounts goes through it.
// Columns are those that the query uses besides q's dimensions. It has no reads if no data is loaded for q.
func (s *Snapshot) plan(ctx context.Context, q Query, columns ...string) (*plan, error) {
	if _, ok := stepExpressions[q.Grain]; !ok && q.Grain != "" {
		return nil, fmt.Errorf("unknown grain %q", q.Grain)
	}
	if err := s.defined.check(q.dimensions()); err != nil {
		return nil, err
	}
	months := s.monthsOf(q)
	if len(months) == 0 {
		return &plan{definitions: s.defined}, nil
	}
	p := &plan{definitions: s.defined, days: spanOf(months).Within(q.days())}
	var damaged []Day
	for _, m := range months {
		damaged, p.measures = append(damaged, m.List(m.damaged&m.Set(p.days))...), p.measures|m.measures
		for _, currency := range m.Currencies {
			if !slices.Contains(p.currencies, currency) {
				p.currencies = append(p.currencies, currency)
			}
		}
	}
	if slices.Sort(p.currencies); len(damaged) > 0 && !q.namesOnly {
		return nil, damageError(damaged)
	}
	columns = append(columns, s.defined.columns(q.dimensions())...)
	monthly, hasMonthly := smallestRollup(false, columns)
	daily, hasDaily := smallestRollup(true, columns)
	var whole, partial, invoiced []*Month
	for _, m := range months {
		switch {
		case q.Invoice != 0 && len(m.billedIn) > 0:
			invoiced = append(invoiced, m)
		case hasMonthly && m.Loaded&^m.Set(p.days) == 0 && (q.Grain == "" || q.Grain == Monthly) && !s.defined.changeDuring(q.dimensions(), m.Days):
			whole = append(whole, m)
		default:
			partial = append(partial, m)
		}
	}
	ofSums, ofCharges := whole, invoiced
	var sums, charges []string
	if len(whole) > 0 {
		sums = append(sums, monthly.rowsOf(whole, p.days))
	}
	if len(partial) > 0 && hasDaily {
		ofSums, sums = append(ofSums, partial...), append(sums, daily.rowsOf(partial, p.days))
	} else if len(partial) > 0 {
		ofCharges, charges = append(ofCharges, partial...), append(charges, within(p.days)+" AND "+countedCharges(partial))
	}
	if len(invoiced) > 0 {
		charges = append(charges, within(p.days)+" AND "+invoicedCharges(invoiced, q.Invoice))
	}
	p.addRead(sumsTable, sums, q)
	p.addRead(chargesTable, charges, q)
	if q.Basis == Amortized {
		if err := s.amortize(ctx, p, q, months); err != nil {
			return nil, err
		}
	}
	return p, s.verify(ctx, ofSums, ofCharges)
}

// monthsOf returns the months that may have rows of q.
func (s *Snapshot) monthsOf(q Query) []*Month {
	invoice := period.Month(q.Invoice)
	return lists.Filter(s.Between(q.days()), func(m *Month) bool {
		return m.Loaded&m.Set(q.days()) != 0 && q.Filter.MayKeep(Account, m.Account) && (q.Invoice == 0 || m.BillsIn(invoice))
	})
}

func (p *plan) addRead(table string, alternatives []string, q Query) {
	if len(alternatives) == 0 {
		return
	}
	p.reads = append(p.reads, read{table, "(" + strings.Join(alternatives, " OR ") + ") AND " + p.where(q.Scope.rows().And(q.Filter))})
}

// from is what follows FROM in a query that uses some columns of the plan's rows, and only those that meet a condition.
func (p *plan) from(columns []string, condition string) string {
	selects := make([]string, len(p.reads))
	for i, r := range p.reads {
		if selects[i] = r.table + " WHERE " + r.where; condition != "" {
			selects[i] += " AND " + condition
		}
	}
	if len(selects) == 1 {
		return selects[0]
	}
	columns = slices.Compact(slices.Sorted(slices.Values(columns)))
	return "(" + strings.Join(each("SELECT "+commas(columns)+" FROM %s", selects), " UNION ALL ") + ")"
}

// inCurrency is the condition for the rows of one of the plan's currencies.
func (p *plan) inCurrency(currency string) string {
	if len(p.currencies) == 1 {
		return ""
	}
	return "currency = " + literal(currency)
}

// amount is the expression of a row's amount on a basis, and its columns.
func (p *plan) amount(basis Basis) (expression string, columns []string) {
	adjustment, sign := map[Basis]export.Measure{Gross: export.Credit, BeforeGrants: export.GrantCredit, Amortized: export.Amortization}[basis], " - "
	if basis == Amortized {
		sign = " + "
	}
	columns = slices.Compact(p.measures.columns(export.Cost, adjustment))
	return strings.Join(columns, sign), columns
}

func (r rollup) rowsOf(months []*Month, days period.Period) string {
	return fmt.Sprintf("rollup = %d AND %s AND %s", r.id, withinMonths(months, days), hasID("build", buildsOf(months)))
}

// withinMonths selects those of some days that are in the months, so that the index can skip the months in between.
func withinMonths(months []*Month, days period.Period) string {
	var runs []period.Period
	for _, m := range months {
		if last := len(runs) - 1; last >= 0 && runs[last].From <= m.Days.From && m.Days.From <= runs[last].To+1 {
			runs[last].To = max(runs[last].To, m.Days.To)
		} else {
			runs = append(runs, m.Days)
		}
	}
	conditions := make([]string, len(runs))
	for i, run := range runs {
		conditions[i] = within(run.Within(days))
	}
	return "(" + strings.Join(conditions, " OR ") + ")"
}

// storedCharges selects all the charges of the months' loads in force: long rows, and their shares too.
func storedCharges(months []*Month) string {
	var ids []uint64
	for _, m := range months {
		ids = append(ids, m.chargeIDs()...)
	}
	loads := hasID("load", ids)
	if len(ids) > maxListedLoads && !slices.ContainsFunc(months, func(m *Month) bool { return m.id == 0 }) {
		loads = fmt.Sprintf("load GLOBAL IN (SELECT arrayJoin(arrayPushBack(loads, build)) FROM %s WHERE %s)", monthsTable, hasID("id", monthIDs(months)))
	}
	return withinMonths(months, spanOf(months)) + " AND " + loads
}

// countedCharges selects the charges that count on their days: the shares of a long row, and not the row.
func countedCharges(months []*Month) string {
	if slices.ContainsFunc(months, func(m *Month) bool { return m.spread }) {
		return storedCharges(months) + " AND NOT " + isSpread
	}
	return storedCharges(months)
}

// invoicedCharges selects the charges that are billed in one month, as their files had them.
func invoicedCharges(months []*Month, invoice Day) string {
	var ids []uint64
	for _, m := range months {
		for i, billedIn := range m.billedIn {
			if Day(billedIn) == invoice {
				ids = append(ids, m.loads[i])
			}
		}
	}
	return withinMonths(months, spanOf(months)) + " AND " + hasID("load", ids)
}

func buildsOf(months []*Month) []uint64 {
	builds := make([]uint64, len(months))
	for i, m := range months {
		builds[i] = m.build
	}
	return builds
}

// spanOf returns the days from the first of some months to the last.
func spanOf(months []*Month) period.Period {
	days := period.Period{From: 1}
	for _, m := range months {
		days = days.Hull(m.Days)
	}
	return days
}

func (q Query) days() period.Period { return period.Period{From: q.From, To: q.To} }

func (q Query) dimensions() []Dimension {
	return slices.Concat(q.By, q.Filter.Dimensions(), q.Scope.rows().Dimensions())
}
