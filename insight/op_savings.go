package insight

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"yclens/finops"
	"yclens/infra"
	"yclens/infra/monitoring"
	"yclens/internal/lists"
	"yclens/internal/op"
)

const savingsName = "cost_savings"

// Charges gives the recent billed cost of resources.
type Charges interface {
	RecentCharges(ctx context.Context, call *op.Call, operation string, ids []string) (finops.RecentCharges, error)
}

// PriceList gives the cloud's list prices.
type PriceList interface {
	Prices(ctx context.Context, call *op.Call, currency string) ([]finops.Price, error)
}

// An advisor finds waste in the inventory and metrics, and prices it.
type advisor struct {
	estate  *infra.Estate
	monitor *monitoring.Monitor
	charges Charges
	prices  PriceList
}

func (a advisor) savingsOperation() *op.Operation {
	return op.Define(finops.Service, op.Def[savingsInput]{
		InputsDeclared: true,

		Name: savingsName, Risk: op.RiskRead, Lifetime: 24 * time.Hour, Run: a.savings,
		Description: "Where to save: idle or unused resources and oversized VMs, each with evidence, owner and monthly saving.",
		ExtraArgs: op.ExtraArgs{
			"period": {Ignored: []string{"mtd"}, Hint: "Leave it out: savings are for a month at the present rate."},
			"basis":  {Ignored: []string{"before_grants"}, Hint: "Leave it out: savings are before grants."},
			"by":     {Ignored: []string{"resource"}, Hint: "Each finding names its kind, folder and owner; narrow with folder or kind."},
		},
	})
}

type savingsInput struct {
	Folder op.List `json:"folder"`
	Filter string  `json:"filter" desc:"folder=NAME only"`
	Kind   op.List `json:"kind" enum:"disk,stopped_vm,address,snapshot,image,balancer,idle_vm,oversized_vm,stopped_cluster"`
	Top    int     `json:"top" default:"20" min:"1" max:"10000"`
	Cursor string  `json:"cursor"`
}

// folders returns those that folder or filter names. Waste is found in the inventory, where other filter terms mean nothing.
func (a advisor) folders(ctx context.Context, call *op.Call, in savingsInput) ([]string, error) {
	if strings.TrimSpace(in.Filter) == "" {
		return in.Folder, nil
	}
	r, err := a.estate.Read(ctx, call, nil)
	if err != nil {
		return nil, err
	}
	folders, others, err := finops.FilterFolders(in.Filter, r.Folders())
	switch {
	case others || len(in.Folder) > 0:
		return nil, op.Invalid("savings are narrowed by folder and kind only").WithHint("Give folder and kind, and no filter.")
	case err == nil && len(folders) == 0:
		return nil, op.Invalid("the filter leaves no folder")
	}
	return folders, err
}

func (a advisor) savings(ctx context.Context, call *op.Call, in savingsInput) (*op.Reply, error) {
	folders, err := a.folders(ctx, call, in)
	if err != nil {
		return nil, err
	}
	head := &op.Reply{}
	found, err := a.findWaste(ctx, call, folders, in.Kind, head)
	if err != nil {
		return nil, err
	}
	return a.report(ctx, call, in, head, found)
}

// report prices the findings and ranks them in tables under head.
func (a advisor) report(ctx context.Context, call *op.Call, in savingsInput, head *op.Reply, found []finding) (*op.Reply, error) {
	var ids []string
	for _, f := range found {
		ids = append(ids, f.Stopped...)
		for _, part := range f.Parts {
			ids = append(ids, part.Resource)
		}
	}
	billed, err := a.charges.RecentCharges(ctx, call, savingsName, ids)
	if err != nil {
		return nil, err
	}
	p := pricer{prices: a.prices, call: call, billed: billed, currency: "RUB", claimed: map[string]bool{}, lists: map[string][]finops.Price{}}
	if len(p.billed.Currencies) == 1 {
		p.currency = p.billed.Currencies[0]
	}
	byCurrency, count, longest := map[string][]saving{}, 0, 0
	for _, waste := range found {
		// The inventory does not say whose a resource is, so a role limited to a team gets only what that team is billed for.
		if len(call.Scope.Dimensions) > 0 {
			waste.Parts = lists.Filter(waste.Parts, func(part part) bool { return billed.ByResource[part.Resource].Currency != "" })
		}
		if s, ok := p.saving(ctx, waste); ok {
			byCurrency[s.currency] = append(byCurrency[s.currency], s)
			count, longest = count+1, max(longest, len(byCurrency[s.currency]))
		}
	}
	head.Fact("findings", op.Count(count))
	head.Facts = append(head.Facts, p.billed.Limits...)
	p.addNotes(head, byCurrency)
	if p.billed.Stalled != "" {
		head.Note("%s", p.billed.Stalled)
	}
	total := op.Money{}
	for currency, savings := range byCurrency {
		slices.SortStableFunc(savings, func(a, b saving) int { return b.amount.Cmp(a.amount) })
		if currency != "" {
			total[currency] = finops.FormatAmount(sumOfSavings(savings))
		}
	}
	head.Estimate("total", total)
	ranks, err := op.Ranking{Top: in.Top, Cursor: in.Cursor}.Ranks(longest)
	if err != nil {
		return nil, err
	}
	return call.Fit(ranks.Len(), func(n int) *op.Reply {
		reply := head.Clone()
		for _, currency := range slices.Backward(slices.Sorted(maps.Keys(byCurrency))) {
			reply.CompactTable(savingsTable(currency, byCurrency[currency], ranks.From, ranks.From+n))
		}
		return ranks.WithCursor(reply, n)
	}), nil
}

func sumOfSavings(savings []saving) (total decimal.Decimal) {
	for _, s := range savings {
		total = total.Add(s.amount)
	}
	return total
}

func savingsTable(currency string, savings []saving, from, to int) (string, []string, [][]string) {
	amounts, shown := finops.NewAmountColumn(sumOfSavings(savings)), finops.RankRange(savings, from, to)
	amount := func(text string) string {
		if currency == "" {
			return ""
		}
		return text
	}
	var rows [][]string
	for _, s := range shown {
		pricedBy := strings.Join(slices.Compact(slices.Sorted(slices.Values(s.pricedBy))), "+")
		rows = append(rows, []string{s.Kind, s.Name, s.Folder, s.Owner, s.Evidence, amount(amounts.Cell(s.amount)), pricedBy})
	}
	if name := finops.RemainderRow(len(savings)-len(shown), amounts); name != "" {
		rows = append(rows, []string{name, "", "", "", "", amount(finops.FormatAmount(amounts.Remainder)), ""})
	}
	return cmp.Or(currency, "unpriced"), []string{"kind", "name", "folder", "owner", "evidence", "amount", "priced_by"}, rows
}
