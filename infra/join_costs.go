package infra

import (
	"cmp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"yclens/internal/lists"
	"yclens/internal/op"
)

const (
	costField     = "cost_30d"
	costOperation = "cost_resource"
)

// Cost is an amount of money, in millionths so that thousands of them add up exactly and quickly.
type Cost struct {
	Currency   string
	Millionths int64
}

func (c Cost) amountText() string { return decimal.New(c.Millionths, -6).StringFixed(2) }

// rounded keeps whole kopecks, with halves away from zero.
func (c Cost) rounded() Cost {
	const kopeck = 10_000
	c.Millionths = (c.Millionths + kopeck/2*int64(cmp.Compare(c.Millionths, 0))) / kopeck * kopeck
	return c
}

// addCosts adds to a total that has one entry for each currency, in their order.
func addCosts(total, costs []Cost) []Cost {
	for _, c := range costs {
		at, found := slices.BinarySearchFunc(total, c, func(a, b Cost) int { return strings.Compare(a.Currency, b.Currency) })
		if found {
			total[at].Millionths += c.Millionths
		} else {
			total = slices.Insert(total, at, c)
		}
	}
	return total
}

func moneyOf(costs []Cost) op.Money {
	money := op.Money{}
	for _, c := range costs {
		money[c.Currency] = c.amountText()
	}
	return money
}

// costText names the currency only if the table has several. Otherwise the total names it.
func costText(costs []Cost, oneCurrency bool) string {
	if len(costs) == 1 && oneCurrency {
		return costs[0].amountText()
	}
	return moneyOf(costs).String()
}

func costsField(costs []Cost, oneCurrency bool) field {
	f := field{name: costField, scale: numberScale, summed: true, costs: costs}
	if len(costs) > 0 {
		f.amount, f.values = float64(costs[0].Millionths)/1e6, []value{{text: costText(costs, oneCurrency)}}
	}
	return f
}

// recentCosts returns the cost of each record, all of one kind, with its parts. It leaves out a database cluster whose hosts could not be read.
func (r *Reader) recentCosts(records []*record) (costs map[*record][]Cost, caveats []string, err error) {
	k := records[0].kind
	wholes := Wholes{AreClusters: k == K8sClusters.kind}
	wholes.Links = r.Everywhere().Within(lists.Unique(lists.Map(records, func(rec *record) string { return rec.FolderID }))).linksUnder(k)
	if k == DBClusters.kind {
		hosts := r.hostsByCluster(records)
		records = lists.Filter(records, func(rec *record) bool { _, ok := hosts[rec.ID]; return ok })
	}
	wholes.IDs = lists.Map(records, billedID)
	byID, caveats, err := r.estate.sources.Costs.RecentCosts(r.ctx, r.call, wholes)
	costs = make(map[*record][]Cost, len(records))
	for i, rec := range records {
		costs[rec] = byID[wholes.IDs[i]]
	}
	return costs, caveats, err
}

func billedID(rec *record) string {
	if rec.kind.billedByName || rec.kind == dbHosts.kind {
		return rec.Name
	}
	return rec.ID
}

// costsOf rounds each resource's cost, so that rows, groups and the total add up to the kopeck.
func (r *Reader) costsOf(records []*record, reply *op.Reply) []fields {
	costs, caveats, err := r.recentCosts(records)
	if err != nil {
		r.addGap(gap{what: costField, err: err})
		return nil
	}
	var all []Cost
	unbilled := 0
	for _, own := range costs {
		if all = addCosts(all, own); len(own) == 0 {
			unbilled++
		}
	}
	reply.Notes = append(reply.Notes, caveats...)
	if unbilled > 0 {
		reply.Note("cost_30d is empty for %d that no billing row of those days names.", unbilled)
	}
	return lists.Map(records, func(rec *record) fields {
		if found, ok := costs[rec]; ok {
			return fields{costsField(lists.Map(found, Cost.rounded), len(all) == 1)}
		}
		return nil
	})
}
