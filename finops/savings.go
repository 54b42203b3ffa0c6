package finops

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"yclens/finops/store"
	"yclens/internal/op"
)

const (
	savingsName        = "cost_savings"
	savingsDescription = "Where to save: idle or unused resources and oversized VMs, each with evidence, owner and monthly saving."
)

type savingsInput struct {
	Folder op.List `json:"folder"`
	Filter string  `json:"filter" desc:"folder=NAME only"`
	Kind   op.List `json:"kind" enum:"disk,stopped_vm,address,snapshot,image,balancer,idle_vm,oversized_vm,stopped_cluster"`
	Top    int     `json:"top" default:"20" min:"1" max:"10000"`
	Cursor string  `json:"cursor"`
}

// folders returns those that folder or filter names. Waste is found in the inventory, which no other term applies to.
func (in savingsInput) folders() ([]string, error) {
	terms, err := parseFilter(in.Filter)
	if len(terms) == 0 {
		return in.Folder, err
	}
	var folders []string
	for _, t := range terms {
		if d, _ := fixedDimension(t.key); d != store.Folder || len(in.Folder) > 0 {
			return nil, op.Invalid("savings are narrowed by folder and kind only").WithHint("Give folder and kind, and no filter.")
		}
		folders = append(folders, t.value)
	}
	return folders, nil
}

// Waste is something that is paid for and seems not to be needed.
type Waste struct {
	Kind, Name, Folder, Owner, Evidence string
	// Parts are what would no longer be paid for.
	Parts []Part
	// Stopped holds the resources that must have been stopped for some time: if their vCPUs were billed lately, it is no waste.
	Stopped []string
}

// Part is one billed resource, or some of its vCPUs.
type Part struct {
	// Resource is its id in billing rows.
	Resource string
	// Cores, if set, limits the saving to that many of its OfCores vCPUs.
	Cores, OfCores int64
	// List prices the saving if the resource has no billed rows.
	List []Use
}

// A saving is priced waste. Waste that could not be priced has no currency.
type saving struct {
	Waste
	currency string
	amount   decimal.Decimal
	// pricedBy has "billed" or "list" for each part that has a price.
	pricedBy []string
}

func (j joined) savings(ctx context.Context, call *op.Call, in savingsInput) (*op.Reply, error) {
	folders, err := in.folders()
	if err != nil {
		return nil, err
	}
	head := &op.Reply{}
	found, err := j.cloud.Waste(ctx, call, folders, in.Kind, head)
	if err != nil {
		return nil, err
	}
	v, err := j.open(ctx, call)
	if err != nil {
		return nil, err
	}
	p := pricer{joined: j, call: call, currency: "RUB", claimed: map[string]bool{}, lists: map[string][]Price{}}
	if known := v.known.Currencies; len(known) == 1 {
		p.currency = known[0]
	}
	if p.billed, err = v.recentCharges(ctx, call, found); err != nil {
		return nil, err
	}
	byCurrency, count, longest := map[string][]saving{}, 0, 0
	for _, waste := range found {
		if s, ok := p.saving(ctx, waste); ok {
			byCurrency[s.currency] = append(byCurrency[s.currency], s)
			count, longest = count+1, max(longest, len(byCurrency[s.currency]))
		}
	}
	head.Fact("findings", op.Count(count))
	v.factScope(head)
	p.explain(head, byCurrency)
	if v.stalled != "" {
		head.Note("%s", v.stalled)
	}
	total := op.Money{}
	for currency, savings := range byCurrency {
		slices.SortStableFunc(savings, func(a, b saving) int { return b.amount.Cmp(a.amount) })
		if currency != "" {
			total[currency] = spell(sumOfSavings(savings))
		}
	}
	head.Estimate("total", total)
	return v.ranked(rankArgs{Top: in.Top, Cursor: in.Cursor}, longest, nil, func(from, to int) *op.Reply {
		reply := head.Clone()
		for _, currency := range slices.Backward(currencies(byCurrency)) {
			reply.CompactTable(savingsTable(currency, byCurrency[currency], from, to))
		}
		return reply
	})
}

func sumOfSavings(savings []saving) (total decimal.Decimal) {
	for _, s := range savings {
		total = total.Add(s.amount)
	}
	return total
}

func savingsTable(currency string, savings []saving, from, to int) (string, []string, [][]string) {
	left, shown := tallyOf(sumOfSavings(savings)), ranks(savings, from, to)
	amount := func(text string) string {
		if currency == "" {
			return ""
		}
		return text
	}
	var rows [][]string
	for _, s := range shown {
		pricedBy := strings.Join(slices.Compact(slices.Sorted(slices.Values(s.pricedBy))), "+")
		rows = append(rows, []string{s.Kind, s.Name, s.Folder, s.Owner, s.Evidence, amount(left.take(s.amount)), pricedBy})
	}
	if name := restRow(len(savings)-len(shown), left); name != "" {
		rows = append(rows, []string{name, "", "", "", "", amount(spell(left.left)), ""})
	}
	return cmp.Or(currency, "unpriced"), []string{"kind", "name", "folder", "owner", "evidence", "amount", "priced_by"}, rows
}
