package finops

import (
	"cmp"
	"context"
	"slices"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/internal/op"
)

const restatedDaysShown = 5

// addRestatements says what changed since the month was first complete. It reads the totals of
// whole accounts, so it is not for a caller who is limited to folders.
func (v *view) addRestatements(ctx context.Context, reply *op.Reply, s selection) error {
	if s.finished < s.asked.To {
		return nil
	}
	history, err := v.snapshot.Restatements(ctx, s.asked, s.filter)
	if err != nil {
		return err
	}
	changes := history.Changes
	restated := op.Money{}
	for _, currency := range currencies(changes) {
		if total, rows := restatedRows(changes[currency]); len(rows) > 0 {
			restated[currency] = FormatAmount(total)
			reply.Table("restated "+currency, []string{"day", "change"}, rows)
		}
	}
	first := "first_complete"
	if s.count(s.asked) < s.asked.Days() {
		first = "first_loaded"
	}
	reply.Fact(first, formatTime(history.Since))
	reply.Fact("restated_since", op.Text("nothing"))
	reply.Fact("restated_since", restated)
	return nil
}

func restatedRows(byDay map[period.Day]decimal.Decimal) (total decimal.Decimal, rows [][]string) {
	var days []period.Day
	for day, change := range byDay {
		if total = total.Add(change); !change.IsZero() {
			days = append(days, day)
		}
	}
	slices.SortFunc(days, func(a, b period.Day) int { return cmp.Or(byDay[b].Abs().Cmp(byDay[a].Abs()), cmp.Compare(a, b)) })
	changes := NewAmountColumn(total)
	for _, day := range RankRange(days, 0, restatedDaysShown) {
		rows = append(rows, []string{day.String(), changes.Cell(byDay[day])})
	}
	if name := RemainderRow(len(days)-len(rows), changes); name != "" {
		rows = append(rows, []string{name, FormatAmount(changes.Remainder)})
	}
	return total, rows
}
