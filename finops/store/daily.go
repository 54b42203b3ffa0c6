package store

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"yclens/finops/export"
)

// DailySeries is what one group cost on each day that it was billed. It is in floating point, for
// models and never for sums that are shown.
type DailySeries struct {
	Currency string
	Keys     []string // one for each of Query.By
	Days     []int32  // in no order
	Amounts  []float64
}

// Daily returns a series on q's basis for each group of q, sorted by currency and keys. It is several
// times faster than Sum with a daily grain.
func (s *Snapshot) Daily(ctx context.Context, q Query) ([]DailySeries, error) {
	q.Grain = Daily
	p, err := s.plan(ctx, q)
	if err != nil {
		return nil, err
	}
	keys, names, columns := p.keys(q.By)
	amount, measures := p.amount(q.Basis)
	all := make([][]DailySeries, len(p.currencies))
	err = p.eachCurrency(ctx, func(ctx context.Context, i int) error {
		query := fmt.Sprintf(`SELECT %[1]s, %[6]s FROM (
			SELECT %[2]s, day, toFloat64(sum(%[3]s)) AS amount FROM %[4]s GROUP BY %[1]s, day) GROUP BY %[1]s ORDER BY %[1]s LIMIT %[5]d`,
			commas(names), commas(keys), amount, p.from(slices.Concat(columns, measures, []string{"day"}), p.inCurrency(p.currencies[i])), MaxGroups+1, packedDays)
		return s.scanEach(ctx, p.days, query, func(rows driver.Rows) error {
			series := DailySeries{Currency: p.currencies[i], Keys: make([]string, len(q.By))}
			var packed string
			err := rows.Scan(append(pointersTo(series.Keys), &packed)...)
			series.Days, series.Amounts = unpackDays(packed)
			if all[i] = append(all[i], series); len(all[i]) > MaxGroups {
				return errTooManyGroups
			}
			return err
		})
	})
	return slices.Concat(all...), err
}

// packedDays is the days and amounts of a series as one string of bytes. The driver reads an array by reflection,
// element by element, which would take longer than the models do.
const packedDays = "arrayStringConcat(groupArray(concat(reinterpretAsFixedString(toInt32(day)), reinterpretAsFixedString(amount))))"

func unpackDays(packed string) (days []int32, amounts []float64) {
	const daySize, size = 4, 4 + 8
	days, amounts = make([]int32, len(packed)/size), make([]float64, len(packed)/size)
	for i := range days {
		pair := []byte(packed[i*size : (i+1)*size])
		days[i], amounts[i] = int32(binary.LittleEndian.Uint32(pair)), math.Float64frombits(binary.LittleEndian.Uint64(pair[daySize:]))
	}
	return days, amounts
}

// GrantSeries is a DailySeries before grants, with what grants paid of each day's amount.
type GrantSeries struct {
	DailySeries
	Paid []float64
}

// DailyGrants returns a series for each group of q that grants paid for on some of its days but not on all, sorted by currency and keys.
// It sends no query if the months have no grants.
func (s *Snapshot) DailyGrants(ctx context.Context, q Query) (all []GrantSeries, err error) {
	q.Grain = Daily
	p, err := s.plan(ctx, q)
	if err != nil || !p.measures.has(export.GrantCredit) {
		return nil, err
	}
	keys, names, columns := p.keys(q.By)
	amount, measures := p.amount(BeforeGrants)
	query := fmt.Sprintf(`SELECT currency, %[1]s, groupArray(toInt32(day)), groupArray(amount), groupArray(paid) FROM (
		SELECT currency, %[2]s, day, toFloat64(sum(%[3]s)) AS amount, -toFloat64(sum(%[4]s)) AS paid FROM %[5]s GROUP BY currency, %[1]s, day
		) GROUP BY currency, %[1]s HAVING max(paid) > 0 AND countIf(paid <= 0 AND amount > 0) > 0 ORDER BY currency, %[1]s LIMIT %[6]d`,
		commas(names), commas(keys), amount, measureColumns[export.GrantCredit], p.from(slices.Concat(columns, measures, []string{"currency", "day"}), ""), MaxGroups+1)
	err = s.scanEach(ctx, p.days, query, func(rows driver.Rows) error {
		series := GrantSeries{DailySeries: DailySeries{Keys: make([]string, len(q.By))}}
		err := rows.Scan(slices.Concat([]any{&series.Currency}, pointersTo(series.Keys), []any{&series.Days, &series.Amounts, &series.Paid})...)
		if all = append(all, series); len(all) > MaxGroups {
			return errTooManyGroups
		}
		return err
	})
	return all, err
}

// A Shift is a change in the spend of one service between two sets of days, neither of them empty.
type Shift struct {
	Currency, Service string
	Folders           []string // nil for all
	Usual, Changed    []Day
	Down              bool
}

// A Cause is the resource that moved most in the direction of a Shift, with its SKU that moved most.
type Cause struct {
	Folder, SKU, Resource string
	PerDay                float64 // the size of the resource's move
}

// Causes returns the cause of each shift among the rows of q, in one pass over them.
func (s *Snapshot) Causes(ctx context.Context, q Query, shifts []Shift) ([]Cause, error) {
	if len(shifts) == 0 {
		return nil, nil
	}
	q.Grain = Daily
	p, err := s.plan(ctx, q, "sku", "resource")
	if err != nil {
		return nil, err
	}
	if len(p.reads) == 0 {
		return make([]Cause, len(shifts)), nil
	}
	amount, measures := p.amount(q.Basis)
	var conditions, weights []string
	for i, shift := range shifts {
		condition := fmt.Sprintf("currency = %s AND service = %s AND %s",
			literal(shift.Currency), literal(shift.Service), in("day", slices.Concat(shift.Usual, shift.Changed), formatDay))
		if shift.Folders != nil {
			condition += " AND " + in("folder", shift.Folders, literal)
		}
		sign := 1
		if shift.Down {
			sign = -1
		}
		conditions = append(conditions, condition)
		weights = append(weights, fmt.Sprintf("(%d, multiIf(NOT (%s), 0, %s, %d / %d, %d / %d))",
			i, condition, in("day", shift.Changed, formatDay), sign, len(shift.Changed), -sign, len(shift.Usual)))
	}
	query := fmt.Sprintf(`SELECT shift, folder, argMax(sku, (part, sku)), resource, round(sum(part), 6) AS moved FROM (
			SELECT toInt32(weight.1) AS shift, folder, sku, resource, round(sum(amount * weight.2), 6) AS part FROM (
				SELECT currency, service, folder, sku, resource, day, toFloat64(sum(%s)) AS amount FROM %s
				GROUP BY currency, service, folder, sku, resource, day
			) ARRAY JOIN [%s] AS weight WHERE weight.2 != 0 GROUP BY shift, folder, sku, resource
		) GROUP BY shift, folder, resource ORDER BY moved DESC, resource, folder LIMIT 1 BY shift`,
		amount, p.from(append(measures, "currency", "service", "folder", "sku", "resource", "day"), "("+strings.Join(conditions, " OR ")+")"), strings.Join(weights, ", "))
	causes := make([]Cause, len(shifts))
	return causes, s.scanEach(ctx, p.days, query, func(rows driver.Rows) error {
		var (
			shift int32
			cause Cause
		)
		err := rows.Scan(&shift, &cause.Folder, &cause.SKU, &cause.Resource, &cause.PerDay)
		causes[shift] = cause
		return err
	})
}
