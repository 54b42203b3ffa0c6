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

// costsOf rounds each resource's cost, so that rows, groups and the total add up to the kopeck.
func (r *Reader) costsOf(records []*record, reply *op.Reply) []fields {
	k, billable := records[0].kind, records
	if k == DBClusters.kind {
		hosts := r.hostsByCluster(records)
		billable = lists.Filter(records, func(rec *record) bool { _, ok := hosts[rec.ID]; return ok })
	}
	billedAs := lists.Map(billable, func(rec *record) []string { return r.BilledAs(asNamed(rec)) })
	byID, caveats, err := r.estate.sources.Costs.RecentCosts(r.ctx, r.call, r, slices.Concat(billedAs...))
	if err != nil {
		r.addGap(gap{what: costField, err: err})
		return nil
	}
	var all []Cost
	costs, unbilled := make(map[*record][]Cost, len(billable)), 0
	for i, rec := range billable {
		var total []Cost
		for _, id := range billedAs[i] {
			total = addCosts(total, byID[id])
		}
		if len(total) == 0 {
			unbilled++
		}
		costs[rec], all = lists.Map(total, Cost.rounded), addCosts(all, total)
	}
	reply.Notes = append(reply.Notes, caveats...)
	if unbilled > 0 {
		reply.Note("cost_30d is empty for %d that no billing row of those days names.", unbilled)
	}
	if apart := map[*kind]string{Instances.kind: "disks and public addresses", K8sClusters.kind: "nodes, volumes and balancers"}[k]; apart != "" {
		reply.Note("cost_30d leaves out their %s, which are billed apart.", apart)
	}
	return lists.Map(records, func(rec *record) fields {
		if found, ok := costs[rec]; ok {
			return fields{costsField(found, len(all) == 1)}
		}
		return nil
	})
}
