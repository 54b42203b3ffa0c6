package op_test

import (
	"reflect"
	"testing"

	"yclens/internal/op"
)

func TestCompactTableDropsOnlyEmptyColumns(t *testing.T) {
	columns := []string{"a", "b", "c", "d"}
	var reply op.Reply
	reply.CompactTable("none", columns, nil)
	reply.CompactTable("some", columns, [][]string{{"", "1", "", ""}, {"", "", "", "2"}})
	want := []op.Table{{Name: "some", Columns: []string{"b", "d"}, Rows: [][]string{{"1", ""}, {"", "2"}}}}
	if !reflect.DeepEqual(reply.Tables, want) || columns[0] != "a" {
		t.Errorf("got %v, and the caller's columns are %v", reply.Tables, columns)
	}
}
