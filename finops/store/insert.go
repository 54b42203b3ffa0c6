package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/ClickHouse/ch-go/proto"

	"yclens/finops/export"
)

// send writes a block's rows and rollups. The services table comes first, because Sweep finds leftovers there.
func (s *Store) send(ctx context.Context, b *block) error {
	skus := rollUp(b.entries, skusTable.texts)
	if err := s.insert(ctx, servicesTable, b, rollUp(skus, servicesTable.texts)); err != nil {
		return err
	}
	if err := s.insert(ctx, skusTable, b, skus); err != nil {
		return err
	}
	if err := b.rollUpLabels(func(entries []entry) error { return s.insert(ctx, labelsTable, b, entries) }); err != nil {
		return err
	}
	return s.insert(ctx, rowsTable, b, b.entries)
}

// insert hands the driver whole columns in ClickHouse's own encoding. Appending values one by one would cost
// a big integer for each amount and a map lookup for each text, and several times the rest of an import.
func (s *Store) insert(ctx context.Context, t table, b *block, entries []entry) error {
	if len(entries) == 0 {
		return nil
	}
	batch, err := s.db.PrepareBatch(withSettings(ctx), "INSERT INTO "+t.name)
	if err != nil {
		return err
	}
	defer batch.Close()
	var buffer proto.Buffer
	for _, column := range batch.Columns() {
		buffer.Reset()
		if err := b.encode(&buffer, column.Name(), entries); err != nil {
			return err
		}
		if err := column.Decode(buffer.Reader(), len(entries)); err != nil {
			return fmt.Errorf("column %s of %s: %w", column.Name(), t.name, err)
		}
	}
	return batch.Send()
}

func (b *block) encode(buffer *proto.Buffer, column string, entries []entry) error {
	text, measure := slices.Index(textColumns[:], column), slices.Index(measureColumns[:], column)
	switch {
	case text >= 0:
		b.encodeText(buffer, export.Text(text), entries)
	case measure >= 0:
		for i := range entries {
			buffer.PutUInt128(proto.UInt128(entries[i].number[measure]))
		}
	case column == "load":
		for i := range entries {
			buffer.PutUInt64(b.loads[entries[i].load].id)
		}
	case column == "day":
		for i := range entries {
			buffer.PutUInt16(uint16(b.loads[entries[i].load].unit.day))
		}
	case column == "charges":
		for i := range entries {
			buffer.PutUInt64(entries[i].charges)
		}
	default:
		return fmt.Errorf("unknown column %s in a billing table", column)
	}
	return nil
}

// encodeText writes a LowCardinality(String) column: a dictionary, then a number for each row.
func (b *block) encodeText(buffer *proto.Buffer, column export.Text, entries []entry) {
	const withDictionary = 1<<9 | 1<<10
	values := b.words[column].values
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
		if number := entries[i].text[column]; width == proto.KeyUInt8 {
			buffer.PutUInt8(uint8(number))
		} else {
			buffer.PutUInt32(number)
		}
	}
}
