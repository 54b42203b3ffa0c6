package commitments

import (
	"slices"
	"strconv"

	"yclens/finops/commitment"
)

// A backtest is one product as the export shows it before today, and as it is used afterwards.
type backtest struct {
	product
	daily [][]float64 // each VM's core-hours on each day before today
	// busy has, for each offer, the hours of its term in which each core is in use: the first core, the second, and so on.
	busy [][]int
}

func termHours(o commitment.Offer) int { return int(o.Term) * year * 24 / 12 }

func newBacktest(p product) backtest {
	b, cores := backtest{product: p}, make([]int, allDays*24)
	for _, v := range p.vms {
		daily := make([]float64, today)
		for hour := v.from; hour < min(v.to, len(cores)); hour++ {
			if !v.runs(hour) {
				continue
			}
			if cores[hour] += v.cores; hour < today*24 {
				daily[hour/24] += float64(v.cores)
			}
		}
		b.daily = append(b.daily, daily)
	}
	for _, offer := range p.offers {
		busy := make([]int, slices.Max(cores)+1)
		for _, n := range cores[today*24:][:termHours(offer)] {
			if n > 0 {
				busy[n-1]++
			}
		}
		for core := len(busy) - 2; core >= 0; core-- {
			busy[core] += busy[core+1]
		}
		b.busy = append(b.busy, busy)
	}
	return b
}

// savingOn is what an offer saves on one core.
func (b backtest) savingOn(core, offer int) float64 {
	return float64(b.busy[offer][min(core, len(b.busy[offer])-1)]) - b.offers[offer].BreakEven*float64(termHours(b.offers[offer]))
}

// saving is what purchases save, longest term first.
func (b backtest) saving(purchases []commitment.Purchase) (sum float64) {
	core := 0
	for _, p := range purchases {
		for range p.Quantity {
			sum += b.savingOn(core, slices.Index(b.offers, p.Offer))
			core++
		}
	}
	return sum
}

// hindsight is the most that any purchases made today can save.
func (b backtest) hindsight() (sum float64) {
	for core := range b.busy[0] {
		best := 0.0
		for offer := range b.offers {
			best = max(best, b.savingOn(core, offer))
		}
		sum += best
	}
	return sum
}

// advice is what yclens advises for each product. Those with the same offers are of one service.
func advice(products []backtest, withInventory bool) (purchases [][]commitment.Purchase) {
	use, services := commitment.Steady{}, map[commitment.Offer][]string{}
	for n, b := range products {
		sku := strconv.Itoa(n)
		services[b.offers[0]] = append(services[b.offers[0]], sku)
		for i, v := range b.vms {
			var size commitment.Size
			if withInventory && v.from <= today*24 && today*24 < v.to {
				size.Cores = float64(v.cores)
			}
			use.Add([]commitment.Meter{{SKU: sku, Cores: true, Daily: b.daily[i]}}, size)
		}
	}
	for _, skus := range services {
		use.Settle(skus)
	}
	for n, b := range products {
		purchases = append(purchases, commitment.Advise(use[strconv.Itoa(n)], 0, b.offers))
	}
	return purchases
}

// lowestDay is the plain alternative: a year of the lowest daily average of the last 30 days.
func (b backtest) lowestDay() []commitment.Purchase {
	sums := make([]float64, 30)
	for _, daily := range b.daily {
		for day, quantity := range daily[today-len(sums):] {
			sums[day] += quantity
		}
	}
	return []commitment.Purchase{{Offer: b.offers[len(b.offers)-1], Quantity: int(slices.Min(sums) / commitment.HoursInDay)}}
}
