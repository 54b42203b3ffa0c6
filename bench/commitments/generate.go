// Package commitments backtests the advice of cost_commitments on made-up estates whose use is known by the hour.
package commitments

import (
	"math/rand/v2"

	"yclens/finops/commitment"
)

const (
	// Advice is given on the day today, and judged over the year after it.
	today, year = commitment.HistoryDays, 365
	allDays     = today + year
)

// A fate is what happens to an estate.
type fate string

const (
	steady  fate = "steady"
	grows   fate = "grows"
	shrinks fate = "shrinks"
	// One of its products moves to another platform, starting before the advice or after it.
	migrating    fate = "migrates, begun"
	migratesNext fate = "migrates, unannounced"
)

var fates = []fate{steady, grows, shrinks, migrating, migratesNext}

// A product is the vCPUs of one platform of one service, at an ordinary price of 1.
type product struct {
	offers []commitment.Offer
	vms    []vm
}

// The committed prices of Compute Cloud and of the managed databases, in the price list of March 2026.
var (
	computeOffers  = []commitment.Offer{{Term: 6, BreakEven: 0.90}, {Term: 12, BreakEven: 0.85}}
	databaseOffers = []commitment.Offer{{Term: 6, BreakEven: 0.85}, {Term: 12, BreakEven: 0.78}}
)

// A vm exists in the hours [from, to), and runs for the first hours of each day.
type vm struct {
	cores, from, to, hours int
	weekendsOff            bool
}

func (v vm) runs(hour int) bool {
	return v.from <= hour && hour < v.to && hour%24 < v.hours && (!v.weekendsOff || hour/24%7 < 5)
}

type generator struct{ *rand.Rand }

func (g generator) between(low, high float64) float64 { return low + (high-low)*g.Float64() }

func (g generator) cores() int { return []int{2, 2, 4, 4, 4, 8, 8, 16}[g.IntN(8)] }

func newEstate(seed, n uint64, f fate) (products []product) {
	g := generator{rand.New(rand.NewPCG(seed, n))}
	yearly := map[fate]float64{grows: g.between(0.15, 1), shrinks: -g.between(0.15, 0.6)}[f]
	for i := range 3 + g.IntN(4) {
		p, size := product{offers: databaseOffers}, g.between(30, 200)
		if i < 2 {
			p.offers, size = computeOffers, g.between(100, 600)
		}
		p.vms = g.fleet(size, yearly*g.between(0.5, 1.5)+g.between(-0.1, 0.1))
		if i < 2 {
			p.vms = append(p.vms, g.partTime(size)...)
		}
		products = append(products, p)
	}
	if start, migrates := map[fate]float64{migrating: g.between(today-60, today-10), migratesNext: g.between(today, allDays)}[f]; migrates {
		at := g.IntN(len(products))
		products = append(products, g.migrate(&products[at], start, g.between(30, 180)))
	}
	return products
}

// fleet makes VMs that run all day. Their cores change by a share of size in a year, and each is replaced about once a year.
func (g generator) fleet(size, yearly float64) (vms []vm) {
	var live []int
	total := 0
	for day := range allDays {
		hour, target := day*24+g.IntN(24)*min(day, 1), size*max(0, 1+yearly*float64(day)/year)
		remove := func() {
			at := g.IntN(len(live))
			vms[live[at]].to, total = hour, total-vms[live[at]].cores
			live[at] = live[len(live)-1]
			live = live[:len(live)-1]
		}
		if len(live) > 0 && g.Float64() < float64(len(live))/year {
			remove()
		}
		for len(live) > 0 && float64(total) > target+8 {
			remove()
		}
		for float64(total) < target-8 {
			live, vms = append(live, len(vms)), append(vms, vm{cores: g.cores(), from: hour, to: allDays * 24, hours: 24})
			total += vms[len(vms)-1].cores
		}
	}
	return vms
}

// partTime makes VMs that run only by day, and projects of a few days or weeks.
func (g generator) partTime(size float64) (vms []vm) {
	for cores := g.between(0, 0.6) * size; cores > 0; cores -= float64(vms[len(vms)-1].cores) {
		vms = append(vms, vm{cores: g.cores(), to: allDays * 24, hours: []int{8, 10, 12, 14}[g.IntN(4)], weekendsOff: g.IntN(2) == 0})
	}
	for range g.IntN(8) {
		from := g.IntN(allDays * 24)
		vms = append(vms, vm{cores: 2 * int(g.between(0.05, 0.25)*size), from: from, to: from + 24*(2+g.IntN(40)), hours: 24})
	}
	return vms
}

// migrate moves half or more of a product's VMs, one by one, to a new product.
func (g generator) migrate(p *product, start, days float64) product {
	moved, share := product{offers: p.offers}, g.between(0.5, 1)
	for i, v := range p.vms {
		hour := max(v.from, int(24*g.between(start, start+days)))
		if hour < v.to && g.Float64() < share {
			p.vms[i].to, v.from = hour, hour
			moved.vms = append(moved.vms, v)
		}
	}
	return moved
}
