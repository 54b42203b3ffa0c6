package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"yclens/finops/commitment"
	"yclens/finops/export"
	"yclens/finops/period"
	"yclens/internal/lists"
)

// CommittedSKUs returns the SKUs whose names are those of Yandex Cloud's committed prices.
func (d *Dictionary) CommittedSKUs() []Entry { return d.committed }

func isCommitted(sku Entry) bool { _, _, ok := commitment.ParseName(sku.Name); return ok }

// Commitments returns the ledger of some months' Yandex Cloud commitments. It is of whole accounts, whatever a caller may see.
// Each month is read once for each version.
func (s *Snapshot) Commitments(ctx context.Context, months []*Month) (all commitment.Ledger, err error) {
	names, err := s.Dictionary(ctx, Everything)
	if err != nil {
		return all, err
	}
	months = lists.Filter(months, func(m *Month) bool {
		return m.Format == export.Yandex && (m.measures.has(export.CUDCredit) || m.mayHave(names.committed))
	})
	if unread := lists.Filter(months, func(m *Month) bool { _, known := s.manifest.ledgers.Load(m.key()); return !known }); len(unread) > 0 {
		if err := s.readLedgers(ctx, unread, names); err != nil {
			return all, err
		}
	}
	for _, m := range months {
		ledger, _ := s.manifest.ledgers.Load(m.key())
		all.Add(ledger.(commitment.Ledger))
	}
	return all, nil
}

func (m *Month) mayHave(skus []Entry) bool {
	return slices.ContainsFunc(skus, func(sku Entry) bool { return sku.First <= m.Days.To && sku.Last >= m.Days.From })
}

func (s *Snapshot) readLedgers(ctx context.Context, months []*Month, names *Dictionary) error {
	if err := s.verify(ctx, nil, months); err != nil {
		return err
	}
	lines, err := s.readLines(ctx, spanOf(months), chargesTable+" WHERE "+countedCharges(months), IDs(names.committed))
	if err != nil {
		return err
	}
	grouped := map[monthKey]map[string][]commitment.Line{}
	for _, line := range lines {
		key := monthKey{period.Month(line.Day).From, line.Account}
		if grouped[key] == nil {
			grouped[key] = map[string][]commitment.Line{}
		}
		grouped[key][line.Currency] = append(grouped[key][line.Currency], line)
	}
	for _, m := range months {
		var ledger commitment.Ledger
		for _, currency := range m.Currencies {
			ledger.Add(commitment.Read(grouped[m.key()][currency], func(sku string) string { return names.Name(SKU, sku) }))
		}
		s.manifest.ledgers.Store(m.key(), ledger)
	}
	return nil
}

// Lines returns the rows of q, summed by account, SKU and day.
func (s *Snapshot) Lines(ctx context.Context, q Query) ([]commitment.Line, error) {
	p, err := s.planCharges(ctx, q)
	if err != nil || len(p.reads) == 0 {
		return nil, err
	}
	return s.readLines(ctx, p.days, p.from(nil, ""), nil)
}

// planCharges is a plan that reads the charges alone, with all their columns.
func (s *Snapshot) planCharges(ctx context.Context, q Query) (*plan, error) {
	q.Basis = Net
	return s.plan(ctx, q, string(commitmentStatus))
}

// readLines sums the charges that follow FROM. It keeps the places of the fees apart.
func (s *Snapshot) readLines(ctx context.Context, days period.Period, from string, fees []string) (lines []commitment.Line, err error) {
	query := fmt.Sprintf(`SELECT account, currency, sku, toInt32(day), toBool(folder != '') AS in_folder, %s,
			maxIf(CAST(unit AS String), quantity != 0), sum(quantity), sum(net - credit), sum(net - grant_credit), sum(net), -sum(cud_credit),
			maxIf(-toFloat64(cud_credit) / toFloat64(net - credit), net > credit)
		FROM %s GROUP BY ALL ORDER BY ALL`,
		"service, "+commas(lists.Map([]string{"cloud", "resource", "labels"}, func(column string) string {
			if len(fees) == 0 {
				return "''"
			}
			return fmt.Sprintf("if(NOT in_folder AND %s, CAST(%s AS String), '')", in("sku", fees, literal), column)
		})), from)
	err = s.scanEach(ctx, days, query, func(rows driver.Rows) error {
		var (
			l   commitment.Line
			day int32
		)
		err := rows.Scan(&l.Account, &l.Currency, &l.SKU, &day, &l.InFolder, &l.Place.Service, &l.Place.Cloud, &l.Place.Resource, &l.Place.Labels,
			&l.Unit, &l.Quantity, &l.Cost, &l.Paid, &l.Net, &l.Credit, &l.TopShare)
		l.Day = Day(day)
		lines = append(lines, l)
		return err
	})
	return lines, err
}

// ResourceUse is what one resource used. Its three lists run side by side.
type ResourceUse struct {
	Account, Currency, Resource string
	SKUs                        []string
	Days                        []int32
	Quantities                  []float64
}

// EachResourceUse calls take for each resource that has rows of q, so that memory does not grow with their number.
func (s *Snapshot) EachResourceUse(ctx context.Context, q Query, take func(ResourceUse)) error {
	p, err := s.planCharges(ctx, q)
	if err != nil || len(p.reads) == 0 {
		return err
	}
	query := fmt.Sprintf(`SELECT account, currency, resource, groupArray(CAST(sku AS String)), groupArray(toInt32(day)), groupArray(toFloat64(quantity))
		FROM %s GROUP BY account, currency, resource ORDER BY resource`, p.from(nil, "resource != '' AND folder != '' AND quantity != 0"))
	return s.scanEach(ctx, p.days, query, func(rows driver.Rows) error {
		var use ResourceUse
		if err := rows.Scan(&use.Account, &use.Currency, &use.Resource, &use.SKUs, &use.Days, &use.Quantities); err != nil {
			return err
		}
		take(use)
		return nil
	})
}
