package billing

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/shopspring/decimal"

	"yclens/finops/export"
	"yclens/finops/store"
	"yclens/internal/clickhouse"
)

// plainTable has the file's columns that yclens keeps, with the same types and the same partition and sort keys.
func plainTable(layout clickhouse.Layout) []string {
	var columns []string
	for name := range strings.SplitSeq(strings.TrimSpace(header), ",") {
		switch {
		case name == "locale" || strings.HasSuffix(name, "_at"):
		case name == "date":
			columns = append(columns, "date Date")
		case name == "cost" || name == "pricing_quantity" || strings.HasSuffix(name, "credit"):
			columns = append(columns, name+" Decimal(38, 18)")
		default:
			columns = append(columns, "`"+name+"` LowCardinality(String)")
		}
	}
	keys := strings.NewReplacer("day", "date", "resource", "resource_id", "folder", "folder_id").Replace(store.RowsClauses)
	return layout.Create(clickhouse.Table{Name: "plain", Columns: strings.Join(columns, ", "), Clauses: keys})
}

// side is one way to store an export.
type side interface {
	prepare(context.Context) error
	load(ctx context.Context, path string) error
	total(context.Context) (decimal.Decimal, error)
}

type plainSide struct{ db *clickhouse.DB }

func (p plainSide) prepare(ctx context.Context) error { return p.db.Migrate(ctx, "plain", plainTable) }

func (p plainSide) load(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return p.db.InsertFormat(ctx, "CSVWithNames", "INSERT INTO plain", file)
}

func (p plainSide) total(ctx context.Context) (total decimal.Decimal, err error) {
	err = p.db.QueryRow(ctx, "SELECT sum(cost) + sum(credit) FROM plain").Scan(&total)
	return total, err
}

type ourSide struct{ store *store.Store }

func (o ourSide) prepare(ctx context.Context) error {
	_, err := o.store.Snapshot(ctx)
	return err
}

func (o ourSide) load(ctx context.Context, path string) error {
	files, err := export.FilesAt(path)
	if err == nil {
		_, err = o.store.Import(ctx, files, store.ImportOptions{})
	}
	return err
}

func (o ourSide) total(ctx context.Context) (decimal.Decimal, error) {
	snapshot, err := o.store.Snapshot(ctx)
	if err != nil {
		return decimal.Zero, err
	}
	result, err := snapshot.Sum(ctx, store.Query{From: firstDay, To: lastDay, Scope: store.Everything})
	if err != nil {
		return decimal.Zero, err
	}
	return result.Totals["RUB"].On(store.Net), nil
}

func agree(ours, plain decimal.Decimal) error {
	if !ours.Equal(plain) {
		return fmt.Errorf("the totals differ: yclens has %s and plain ClickHouse %s", ours, plain)
	}
	return nil
}
