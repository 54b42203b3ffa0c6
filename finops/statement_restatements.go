package finops

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

const restatedDaysShown = 5

// addRestatements says what changed since the month was first complete. It reads the totals of
// whole accounts, so it is not for a caller who is limited to folders.
func (v *view) addRestatements(reply *op.Reply, s selection) {
	if s.finished < s.asked.To {
		return
	}
	byAccount := map[string][]store.Load{}
	for _, load := range v.snapshot.History(s.asked.From, s.asked.To) {
		if accounts, filtered := s.filter[store.Account]; !filtered || slices.Contains(accounts, load.Account) {
			byAccount[load.Account] = append(byAccount[load.Account], load)
		}
	}
	changes := map[string]map[period.Day]decimal.Decimal{} // by currency
	var since time.Time
	for _, history := range byAccount {
		complete := firstComplete(history)
		if since.IsZero() || complete.Before(since) {
			since = complete
		}
		addChanges(changes, history, complete)
	}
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
	reply.Fact(first, formatTime(since))
	reply.Fact("restated_since", op.Text("nothing"))
	reply.Fact("restated_since", restated)
}

// firstComplete returns when every day of one account's history had been loaded after it ended.
func firstComplete(history []store.Load) time.Time {
	at, settled := map[period.Day]time.Time{}, map[period.Day]bool{}
	for _, load := range history {
		if !settled[load.Day] {
			at[load.Day], settled[load.Day] = load.LoadedAt, !exportedEarly(load)
		}
	}
	return slices.MaxFunc(slices.Collect(maps.Values(at)), time.Time.Compare)
}

// addChanges adds, for each load made after the given time, its difference from the load that it replaced.
func addChanges(changes map[string]map[period.Day]decimal.Decimal, history []store.Load, after time.Time) {
	add := func(load store.Load, sign int) {
		for currency, amounts := range load.Totals {
			if changes[currency] == nil {
				changes[currency] = map[period.Day]decimal.Decimal{}
			}
			changes[currency][load.Day] = changes[currency][load.Day].Add(amounts.On(store.Net).Mul(decimalOf(sign)))
		}
	}
	inForce := map[[2]period.Day]store.Load{}
	for _, load := range history {
		slot := [2]period.Day{load.Day, load.BillingPeriod}
		if load.LoadedAt.After(after) {
			add(inForce[slot], -1)
			add(load, +1)
		}
		inForce[slot] = load
	}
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
