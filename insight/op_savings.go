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
	"yclens/internal/op"
)

const savingsName = "cost_savings"

func (a advisor) savingsOperation() *op.Operation {
	return op.Define(finops.Service, op.Def[savingsInput]{
		InputsDeclared: true,

		Name: savingsName, Risk: op.RiskRead, Lifetime: 24 * time.Hour, Run: a.savings,
		Description: "Where to save: idle, unused or oversized resources and commitments, each with evidence, owner, action and monthly saving.",
		ExtraArgs: op.ExtraArgs{
			"period": {Ignored: []string{"mtd"}, Hint: "Leave it out: savings are for a month at the present rate."},
			"basis":  {Ignored: []string{"before_grants"}, Hint: "Leave it out: savings are before grants."},
			"by":     {Ignored: []string{"resource"}, Hint: "Each finding names its kind, folder and owner; narrow with filter or kind."},
		},
	})
}

type savingsInput struct {
	Folder op.List `json:"folder"`
	Filter string  `json:"filter"`
	Kind   op.List `json:"kind" enum:"disk,stopped_vm,address,snapshot,image,balancer,idle_vm,idle_gpu,oversized_vm,oversized_namespace,stopped_cluster,commitment"`
	Top    int     `json:"top" default:"20" min:"1" max:"10000"`
	Cursor string  `json:"cursor"`
}

func (a advisor) savings(ctx context.Context, call *op.Call, in savingsInput) (*op.Reply, error) {
	found, err := a.advise(ctx, call, in)
	if err != nil {
		return nil, err
	}
	return found.reply(call, op.Ranking{Top: in.Top, Cursor: in.Cursor})
}

// reply ranks the savings in a table for each currency.
func (a *advice) reply(call *op.Call, ranking op.Ranking) (*op.Reply, error) {
	head, totals, byCurrency := a.head.Clone(), a.totals(), a.byCurrency()
	head.Facts = append(op.Facts{{Key: "findings", Value: op.Count(len(a.savings))}}, head.Facts...)
	total, longest := op.Money{}, len(byCurrency[""])
	for currency, amount := range totals {
		total[currency], longest = finops.FormatAmount(amount), max(longest, len(byCurrency[currency]))
	}
	head.Estimate("total", total)
	ranks, err := ranking.Ranks(longest)
	if err != nil {
		return nil, err
	}
	return call.Fit(ranks.Len(), func(n int) *op.Reply {
		reply := head.Clone()
		for _, currency := range slices.Backward(slices.Sorted(maps.Keys(byCurrency))) {
			reply.CompactTable(savingsTable(currency, totals[currency], byCurrency[currency], ranks.From, ranks.From+n))
		}
		return ranks.WithCursor(reply, n)
	}), nil
}

func savingsTable(currency string, total decimal.Decimal, savings []saving, from, to int) (string, []string, [][]string) {
	amounts, shown := finops.NewAmountColumn(total), finops.RankRange(savings, from, to)
	amount := func(text string) string {
		if currency == "" {
			return ""
		}
		return text
	}
	var rows [][]string
	for _, s := range shown {
		pricedBy := strings.Join(slices.Compact(slices.Sorted(slices.Values(s.pricedBy))), "+")
		rows = append(rows, []string{s.Kind, s.Name, s.Folder, s.Owner, s.team, s.Evidence, amount(amounts.Cell(s.amount)), pricedBy, s.Action})
	}
	if name := finops.RemainderRow(len(savings)-len(shown), amounts); name != "" {
		rows = append(rows, []string{name, "", "", "", "", "", amount(finops.FormatAmount(amounts.Remainder)), "", ""})
	}
	return cmp.Or(currency, "unpriced"), []string{"kind", "name", "folder", "owner", "team", "evidence", "amount", "priced_by", "action"}, rows
}
