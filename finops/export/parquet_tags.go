package export

import (
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/segmentio/encoding/json"
)

// nestedTags spells Parquet's nested tags as a JSON list, so that they are then read as any other tags are.
type nestedTags struct {
	keys, values *leaf   // of a map, or of a list of keys and values; only values for any other list
	fields       []*leaf // of a record, which has a field for each key
	names        []string
	list         []byte
	last         string
}

func (t *parquetTable) newNestedTags(column *parquet.Column) *nestedTags {
	leaves := leavesOf(column)
	named := func(name string) int {
		return slices.IndexFunc(leaves, func(c *parquet.Column) bool { return c.MaxRepetitionLevel() == 1 && strings.EqualFold(c.Name(), name) })
	}
	if key, value := named("key"), named("value"); key >= 0 && value >= 0 {
		return &nestedTags{keys: t.newLeaf(leaves[key]), values: t.newLeaf(leaves[value])}
	}
	if i := slices.IndexFunc(leaves, func(c *parquet.Column) bool { return c.MaxRepetitionLevel() > 0 }); i >= 0 {
		return &nestedTags{values: t.newLeaf(leaves[i])}
	}
	tags := new(nestedTags)
	for _, field := range leaves[:min(len(leaves), MaxColumns)] {
		tags.fields, tags.names = append(tags.fields, t.newLeaf(field)), append(tags.names, strings.Join(field.Path()[1:], "."))
	}
	return tags
}

func leavesOf(column *parquet.Column) (leaves []*parquet.Column) {
	if column.Leaf() {
		return []*parquet.Column{column}
	}
	for _, inner := range column.Columns() {
		leaves = append(leaves, leavesOf(inner)...)
	}
	return leaves
}

// nextJSON takes the tags of one row.
func (n *nestedTags) nextJSON() (string, error) {
	n.list = append(n.list[:0], '[')
	for i, field := range n.fields {
		value, err := field.nextText()
		if err != nil {
			return "", err
		}
		n.add(n.names[i], value)
	}
	for more := n.values != nil; more; {
		var key, value string
		var err error
		if n.keys != nil {
			key, err = n.keys.nextText()
		}
		if err == nil {
			value, err = n.values.nextText()
		}
		if err == nil {
			more, err = n.values.continuesRow()
		}
		if err != nil {
			return "", err
		}
		n.add(key, value)
	}
	if n.list = append(n.list, ']'); string(n.list) != n.last {
		n.last = string(n.list)
	}
	return n.last, nil
}

func (n *nestedTags) add(key, value string) {
	if value == "" || len(n.list) > MaxFieldBytes { // tags past the limit are left out whole, so the rest need not be kept
		return
	}
	if len(n.list) > 1 {
		n.list = append(n.list, ',')
	}
	n.list = json.AppendEscape(append(n.list, `{"key":`...), key, 0)
	n.list = json.AppendEscape(append(n.list, `,"value":`...), value, 0)
	n.list = append(n.list, '}')
}
