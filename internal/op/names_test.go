package op_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"yclens/internal/o200k"
	"yclens/internal/op"
	"yclens/internal/op/optest"
)

func TestVeryLongNamesCostAReplyNoRow(t *testing.T) {
	for _, word := range []string{"x7", "имя ", "名前"} {
		long := func(n int) string { return fmt.Sprint(strings.Repeat(word, 10000/len(word)), n) }
		table := func(name func(int) string, rows int) op.Table {
			table := op.Table{Name: name(0), Columns: []string{"day", name(1)}, Rows: [][]string{{name(2), "1.00"}}}
			for day := 1; day < rows; day++ {
				table.Rows = append(table.Rows, []string{fmt.Sprint(day), "1.00"})
			}
			return table
		}
		call := optest.Caller{}.NewCall()
		reply := call.Finish("test_trend", call.Fit(30, func(n int) *op.Reply {
			reply := &op.Reply{Tables: []op.Table{table(long, n)}, Next: "30"}
			reply.Fact("folders", op.List{"prod", long(3)})
			reply.Estimate(long(4), op.Money{"RUB": "30.00"})
			return reply
		}))
		half := max(len([]rune(reply.Tables[0].Name))/2, 40)
		short := func(n int) string {
			name := []rune(long(n))
			return string(name[:half]) + "…" + string(name[len(name)-half:])
		}
		if tokens := o200k.Count(reply.Text()); tokens > op.DefaultBudget {
			t.Errorf("%s: %d tokens", word, tokens)
		}
		want := &op.Reply{
			Op: "test_trend", Facts: op.Facts{{Key: "folders", Value: op.List{"prod", short(3)}}},
			Estimates: op.Facts{{Key: short(4), Value: op.Money{"RUB": "30.00"}}}, Tables: []op.Table{table(short, 30)},
			Notes: []string{"Long values were cut in the middle to fit the reply; ask for less to get them whole."}, Next: "30", Meta: reply.Meta,
		}
		if diff := cmp.Diff(want, reply); diff != "" {
			t.Errorf("%s (-want +got):\n%s", word, diff)
		}
	}
}

func TestLongTextsStayWithinTheBudgetWhereverTheyAre(t *testing.T) {
	for _, length := range []int{900, 6000} {
		name := strings.Repeat("x7", length/2)
		reply := &op.Reply{}
		reply.Fact("filter", op.Text("folder="+name))
		reply.Estimate("for", op.Text(name))
		reply.Table("RUB", []string{"day", name, name, name}, [][]string{{"1", "2", "3", "4"}})
		reply.Note("%s rose.", name)
		done := optest.Caller{}.NewCall().Finish("test_trend", reply)
		if tokens := o200k.Count(done.Text()); tokens > op.DefaultBudget || len(done.Tables) != 1 {
			t.Errorf("names of %d: %d tokens and %d tables", length, tokens, len(done.Tables))
		}
		if tokens := o200k.Count(op.AsError(op.Invalid("%s is ambiguous", name)).Text()); tokens > op.DefaultBudget {
			t.Errorf("names of %d: an error of %d tokens", length, tokens)
		}
	}
}
