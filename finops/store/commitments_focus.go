package store

import (
	"context"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/shopspring/decimal"

	"yclens/finops/export"
	"yclens/internal/lists"
)

// commitmentStatus is used or unused, in FOCUS rows.
const commitmentStatus Dimension = "commitment_status"

// A StatedCommitment is the sum of a FOCUS export's rows of one commitment in one service. With no ID, it is of the rows that have none.
type StatedCommitment struct {
	Currency, ID, Name, Service string
	Used, Unused                decimal.Decimal // effective cost
	// Usage is the list cost of the usage, or its effective cost where it has none.
	Usage decimal.Decimal
}

// StatedCommitments sums the FOCUS rows of q.
func (s *Snapshot) StatedCommitments(ctx context.Context, q Query) (all []StatedCommitment, err error) {
	months := lists.Filter(s.monthsOf(q), func(m *Month) bool { return m.Format == export.FOCUS })
	q.Filter = q.Filter.And(Only(Account, lists.Unique(lists.Map(months, func(m *Month) string { return m.Account }))...))
	p, err := s.planCharges(ctx, q)
	if err != nil || len(p.reads) == 0 {
		return nil, err
	}
	query := fmt.Sprintf(`SELECT currency, commitment, max(CAST(commitment_name AS String)), service, sumIf(net + amortization AS effective, commitment_status != 'unused'),
			sumIf(effective, commitment_status = 'unused'), sumIf(if(list_cost != 0, list_cost, effective), commitment_status != 'unused')
		FROM %s GROUP BY currency, commitment, service ORDER BY currency, commitment, service LIMIT %d`, p.from(nil, "category IN ('usage', '')"), MaxGroups+1)
	err = s.scanEach(ctx, p.days, query, func(rows driver.Rows) error {
		var c StatedCommitment
		err := rows.Scan(&c.Currency, &c.ID, &c.Name, &c.Service, &c.Used, &c.Unused, &c.Usage)
		if all = append(all, c); len(all) > MaxGroups {
			return errTooManyGroups
		}
		return err
	})
	return all, err
}

// PaidThrough returns, for the FOCUS commitments that were bought for more than a month at once, the last day that is paid for.
func (s *Snapshot) PaidThrough(ctx context.Context, until Day) (map[string]Day, error) {
	ends := map[string]Day{}
	months := lists.Filter(s.monthsOf(Query{To: until}), func(m *Month) bool { return m.Format == export.FOCUS })
	if len(months) == 0 {
		return ends, nil
	}
	query := fmt.Sprintf(`SELECT commitment, toInt32(max(intDiv(24 * toInt64(day) + intDiv(start, 3600) + span - 1, 24)))
		FROM %s WHERE %s AND day <= %s AND category = 'purchase' AND commitment != '' AND span > 24 * %d GROUP BY commitment`, chargesTable, storedCharges(months), formatDay(until), longestMonth)
	return ends, s.scanEach(ctx, spanOf(months), query, func(rows driver.Rows) error {
		var (
			id  string
			day int32
		)
		err := rows.Scan(&id, &day)
		ends[id] = Day(day)
		return err
	})
}
