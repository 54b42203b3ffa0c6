package main

import (
	"strings"
	"testing"

	"yclens/internal/op"
)

func TestCSVRunsNoCellAsAFormula(t *testing.T) {
	reply := &op.Reply{}
	reply.Table("RUB", []string{"name", "amount"}, [][]string{{"=1+1", "-12.50"}, {" @cmd", "+3.0"}, {"a;=HYPERLINK(1)", "-1+2"}})
	reply.Table("USD", []string{"name", "amount"}, [][]string{{"диск", "1.00"}})
	reply.Table("movers", []string{"name"}, [][]string{{"x"}})
	var out, aside strings.Builder
	if err := printCSV(&out, &aside, reply, ""); err != nil {
		t.Fatal(err)
	}
	want := "\ufefftable,name,amount\nRUB,'=1+1,-12.50\nRUB,' @cmd,+3.0\nRUB,a;'=HYPERLINK(1),'-1+2\nUSD,диск,1.00\n"
	if out.String() != want || !strings.Contains(aside.String(), `"movers"`) {
		t.Errorf("got %q and %q", out.String(), aside.String())
	}
}
