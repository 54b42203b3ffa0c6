package store

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/ClickHouse/ch-go/proto"

	"yclens/finops/export"
)

// columnEncoder writes one column of a block as ClickHouse itself encodes it.
type columnEncoder func(*proto.Buffer)

// insertBlock hands the driver whole columns. Appending values one by one would cost a big integer for
// each amount and a map lookup for each text, and several times the rest of an import.
func (s *Store) insertBlock(ctx context.Context, b *block) error {
	if len(b.entries) == 0 {
		return nil
	}
	columns := b.columns()
	batch, err := s.db.PrepareBatch(withSettings(ctx), fmt.Sprintf("INSERT INTO %s (%s)", chargesTable, commas(slices.Sorted(maps.Keys(columns)))))
	if err != nil {
		return err
	}
	defer batch.Close()
	const widestValue = 16
	buffer := proto.Buffer{Buf: make([]byte, 0, widestValue*len(b.entries))}
	for _, column := range batch.Columns() {
		buffer.Reset()
		columns[column.Name()](&buffer)
		if err := column.Decode(buffer.Reader(), len(b.entries)); err != nil {
			return fmt.Errorf("column %s: %w", column.Name(), err)
		}
	}
	return batch.Send()
}

// columns returns the block's columns by name, but for those that are empty or zero throughout.
func (b *block) columns() map[string]columnEncoder {
	each := func(put func(*proto.Buffer, *entry)) columnEncoder {
		return func(buffer *proto.Buffer) {
			for i := range b.entries {
				put(buffer, &b.entries[i])
			}
		}
	}
	columns := map[string]columnEncoder{
		"load":         each(func(buffer *proto.Buffer, e *entry) { buffer.PutUInt64(e.load) }),
		"day":          each(func(buffer *proto.Buffer, e *entry) { buffer.PutUInt16(uint16(e.day)) }),
		"start":        each(func(buffer *proto.Buffer, e *entry) { buffer.PutUInt32(e.start) }),
		"span":         each(func(buffer *proto.Buffer, e *entry) { buffer.PutUInt32(e.span) }),
		"line_key":     each(func(buffer *proto.Buffer, e *entry) { buffer.PutUInt64(e.line.key) }),
		"labels_key":   each(func(buffer *proto.Buffer, e *entry) { buffer.PutUInt64(e.line.labelsKey) }),
		"resource_key": each(func(buffer *proto.Buffer, e *entry) { buffer.PutUInt64(e.line.resourceKey) }),
	}
	for measure := range export.Measures {
		if b.nonzero.has(measure) {
			columns[measureColumns[measure]] = each(func(buffer *proto.Buffer, e *entry) {
				buffer.PutUInt64(e.number[measure].Low)
				buffer.PutUInt64(e.number[measure].High)
			})
		}
	}
	for text, name := range append(slices.Clone(textColumns[:]), "names") {
		if name != "" && len(b.words[text].values) > 1 {
			columns[name] = func(buffer *proto.Buffer) { b.encodeText(buffer, export.Text(text)) }
		}
	}
	return columns
}

// encodeText writes a LowCardinality(String) column: a dictionary, then a number for each row.
func (b *block) encodeText(buffer *proto.Buffer, text export.Text) {
	const withDictionary = 1<<9 | 1<<10
	values, width := b.words[text].values, proto.KeyUInt32
	if len(values) <= 1<<8 {
		width = proto.KeyUInt8
	} else if len(values) <= 1<<16 {
		width = proto.KeyUInt16
	}
	buffer.PutUInt64(withDictionary | uint64(width))
	buffer.PutUInt64(uint64(len(values)))
	for _, value := range values {
		buffer.PutString(value)
	}
	buffer.PutUInt64(uint64(len(b.entries)))
	for i := range b.entries {
		switch number := b.entries[i].line.words[text]; width {
		case proto.KeyUInt8:
			buffer.PutUInt8(uint8(number))
		case proto.KeyUInt16:
			buffer.PutUInt16(uint16(number))
		default:
			buffer.PutUInt32(number)
		}
	}
}
