package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ClickHouse/ch-go/proto"
	"golang.org/x/sync/errgroup"

	"yclens/finops/export"
	"yclens/internal/clickhouse"
)

// sender writes blocks, one at a time.
type sender struct {
	db                   *clickhouse.DB
	first, second, third rollup
}

// send writes a block's rows and rollups. The services table comes first, because Sweep finds leftovers there.
func (s *sender) send(ctx context.Context, b *block) error {
	skus := s.first.sum(b.entries, skusTable.texts)
	if err := s.insert(ctx, servicesTable, b, s.second.sum(skus, servicesTable.texts)); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.insert(ctx, rowsTable, b, b.entries) })
	group.Go(func() error {
		if err := s.insert(ctx, skusTable, b, skus); err != nil {
			return err
		}
		bySet := s.first.sum(b.entries, placeAnd(export.LabelSet))
		return s.second.sumByLabel(b, bySet, func(entries []entry) error {
			if err := s.insert(ctx, labelsTable, b, entries); err != nil {
				return err
			}
			return s.insert(ctx, labelTotalsTable, b, s.third.sum(entries, labelTotalsTable.texts))
		})
	})
	return group.Wait()
}

// columnEncoder writes one column of entries as ClickHouse itself encodes it.
type columnEncoder func(*proto.Buffer)

// insert hands the driver whole columns. Appending values one by one would cost a big integer for
// each amount and a map lookup for each text, and several times the rest of an import.
func (s *sender) insert(ctx context.Context, t table, b *block, entries []entry) error {
	if len(entries) == 0 {
		return nil
	}
	columns := b.columns(t, entries)
	batch, err := s.db.PrepareBatch(withSettings(ctx), "INSERT INTO "+t.name+" ("+strings.Join(slices.Sorted(maps.Keys(columns)), ", ")+")")
	if err != nil {
		return err
	}
	defer batch.Close()
	const widestValue = 16
	buffer := proto.Buffer{Buf: make([]byte, 0, widestValue*len(entries))}
	for _, column := range batch.Columns() {
		buffer.Reset()
		columns[column.Name()](&buffer)
		if err := column.Decode(buffer.Reader(), len(entries)); err != nil {
			return fmt.Errorf("column %s of %s: %w", column.Name(), t.name, err)
		}
	}
	return batch.Send()
}

// columns returns the columns of a table by name, but for those that are empty or zero throughout.
func (b *block) columns(t table, entries []entry) map[string]columnEncoder {
	each := func(put func(*proto.Buffer, *entry)) columnEncoder {
		return func(buffer *proto.Buffer) {
			for i := range entries {
				put(buffer, &entries[i])
			}
		}
	}
	columns := map[string]columnEncoder{
		"load": each(func(buffer *proto.Buffer, e *entry) { buffer.PutUInt64(b.loads[e.load].id) }),
		"day":  each(func(buffer *proto.Buffer, e *entry) { buffer.PutUInt16(uint16(b.loads[e.load].unit.day)) }),
	}
	if t.name != rowsTable.name {
		columns["charges"] = each(func(buffer *proto.Buffer, e *entry) { buffer.PutUInt64(e.charges) })
	}
	for measure := range t.measures {
		if b.nonzero[measure] {
			columns[measureColumns[measure]] = each(func(buffer *proto.Buffer, e *entry) {
				buffer.PutUInt64(e.number[measure].Low)
				buffer.PutUInt64(e.number[measure].High)
			})
		}
	}
	for _, text := range t.texts {
		if values := b.words[text].values; len(values) > 1 {
			columns[textColumns[text]] = func(buffer *proto.Buffer) { encodeText(buffer, values, text, entries) }
		}
	}
	return columns
}

// encodeText writes a LowCardinality(String) column: a dictionary, then a number for each row.
func encodeText(buffer *proto.Buffer, values []string, text export.Text, entries []entry) {
	const withDictionary = 1<<9 | 1<<10
	width := proto.KeyUInt32
	if len(values) <= 1<<8 {
		width = proto.KeyUInt8
	}
	buffer.PutUInt64(withDictionary | uint64(width))
	buffer.PutUInt64(uint64(len(values)))
	for _, value := range values {
		buffer.PutString(value)
	}
	buffer.PutUInt64(uint64(len(entries)))
	for i := range entries {
		if number := entries[i].text[text]; width == proto.KeyUInt8 {
			buffer.PutUInt8(uint8(number))
		} else {
			buffer.PutUInt32(number)
		}
	}
}
