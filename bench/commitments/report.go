package commitments

import (
	"context"
	"fmt"

	"yclens/bench"
	"yclens/finops/commitment"
	"yclens/internal/lists"
)

var methods = []struct {
	name   string
	advise func(products []backtest) [][]commitment.Purchase
}{
	{"yclens", func(products []backtest) [][]commitment.Purchase { return advice(products, true) }},
	{"yclens without the inventory", func(products []backtest) [][]commitment.Purchase { return advice(products, false) }},
	{"a year of the lowest day", func(products []backtest) [][]commitment.Purchase { return lists.Map(products, backtest.lowestDay) }},
}

// A score is one method's result on some estates.
type score struct {
	saved, hindsight float64
	estates, losses  int
}

func (s *score) add(saved, hindsight float64) {
	if s.saved, s.hindsight, s.estates = s.saved+saved, s.hindsight+hindsight, s.estates+1; saved < 0 {
		s.losses++
	}
}

func (s score) cells(name string) []bench.Cell {
	return []bench.Cell{bench.Text(name), bench.Int(s.estates), bench.Percent(100 * s.saved / s.hindsight), bench.Share(s.losses, s.estates)}
}

// Run backtests the advice on the given number of estates, made from a seed.
func Run(ctx context.Context, seed uint64, estates int) (bench.Report, error) {
	byMethod, byFate := make([]score, len(methods)), make([]score, len(fates))
	for n := range estates {
		if err := ctx.Err(); err != nil {
			return bench.Report{}, err
		}
		products := lists.Map(newEstate(seed, uint64(n), fates[n%len(fates)]), newBacktest)
		saved, hindsight := make([]float64, len(methods)), lists.Sum(lists.Map(products, backtest.hindsight))
		for i, method := range methods {
			for p, purchases := range method.advise(products) {
				saved[i] += products[p].saving(purchases)
			}
			byMethod[i].add(saved[i], hindsight)
		}
		byFate[n%len(fates)].add(saved[0], hindsight)
	}
	const ofHindsight, withLoss = "of hindsight's saving", "with a loss"
	all := bench.Table{Title: "All estates", Columns: []string{"method", "estates", ofHindsight, withLoss}, Chart: []string{ofHindsight}}
	for i, method := range methods {
		all.Add(byMethod[i].cells(method.name)...)
	}
	each := bench.Table{Title: "yclens, by what happens to the estate", Columns: []string{"estate", "estates", ofHindsight, withLoss}}
	for i, f := range fates[:min(len(fates), estates)] {
		each.Add(byFate[i].cells(string(f))...)
	}
	return bench.Report{
		Title: "Commitment advice, backtested on synthetic estates",
		Method: fmt.Sprintf("%d made-up estates from seed %d, each with 3 to 6 products, VMs that are replaced, VMs that run only by day, and short projects. "+
			"The advice sees %d days of daily rows and is followed once. Its saving is counted by the hour over the next year. "+
			"Hindsight buys the best quantities and terms on the same day.", estates, seed, today),
		Tables: []bench.Table{all, each},
		Notes: []string{
			"The estates are synthetic; no real bill was used. The discounts are the real ones: 10% and 15% for VMs, 15% and 22% for databases.",
			"No method can foresee a migration that begins after the purchase.",
		},
	}, nil
}
