package finops

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/finops/pricesearch"
	"yclens/internal/lists"
	"yclens/internal/op"
)

const priceName = "cost_price"

func (d Deps) priceOperation() *op.Operation {
	refused := op.ExtraArg{Hint: "Prices are found by query, and are for a month. cost_breakdown with by=sku gives our own spend and unit prices."}
	return op.Define(Service, op.Def[priceInput]{
		InputsDeclared: true,

		Name: priceName, Risk: op.RiskRead, Run: d.price,
		Description: "Prices, not our spend: find SKUs by query, or price a month of a new VM, disk or database.",
		ExtraArgs:   op.ExtraArgs{"period": refused, "filter": refused, "by": refused, "basis": refused},
	})
}

type priceInput struct {
	Query    string  `json:"query"`
	Quantity float64 `json:"quantity" desc:"units a month; for hourly SKUs, units kept"`
	sizeArgs
	Account  string `json:"account"`
	Currency string `json:"currency" enum:"RUB,USD,KZT" default:"RUB"`
	Top      int    `json:"top" default:"10" min:"1" max:"100"`
}

var hostClassInQuery = regexp.MustCompile(`(?i)\b[a-z]{1,2}\d[a-z]*(-c\d+-m\d+|\.(nano|micro|small|medium|\d*x?large))\b`)

func (d Deps) price(ctx context.Context, call *op.Call, in priceInput) (*op.Reply, error) {
	hasSize := in.sizeArgs != sizeArgs{}
	if class := hostClassInQuery.FindString(in.Query); class != "" {
		return nil, op.Invalid("%s is a database host class, not a SKU", op.Shorten(class, 60)).
			WithHint("Without query, give host_class, engine, hosts and disk_gb; for example engine=postgresql.")
	}
	if hasSize == (in.Query != "" || in.Quantity != 0) || !hasSize && in.Query == "" {
		return nil, op.Invalid("give either query, with or without quantity, or the size of a VM, disk or database").
			WithHint("For example query=egress traffic and quantity=500; cores=4, memory_gb=16 and disk_gb=50; or engine=postgresql, host_class=s3-c4-m16, hosts=3 and disk_gb=100.")
	}
	var wanted order
	if hasSize {
		var err error
		if wanted, err = d.order(ctx, call, in.sizeArgs); err != nil {
			return nil, err
		}
	}
	t, err := d.tariffFor(ctx, call, in.Currency, in.Account)
	if err != nil {
		return nil, err
	}
	if len(t.prices) == 0 {
		return nil, op.Errorf(op.NotFound, "the cloud has no prices in %s", in.Currency).WithHint("Ask in another currency.")
	}
	if hasSize {
		return quote(call, in.Currency, wanted, t)
	}
	return listPrices(call, in, t)
}

// priceReply starts a reply that shows some prices.
func priceReply(call *op.Call, currency string, t tariff, shown []Price) *op.Reply {
	reply, kind := &op.Reply{}, "list"
	if slices.ContainsFunc(shown, func(p Price) bool { return p.hasContract(call.Now) }) {
		kind = "contract where marked, else list"
	}
	reply.Fact("prices", op.Text(kind+", "+period.Today(call.Now).String()))
	reply.Fact("vat", op.Text(vatStatus(currency, nil, nil)))
	if t.note != "" {
		reply.Note("%s", t.note)
	}
	return reply
}

func formatPrice(v PriceVersion) string {
	if v.Contract {
		return v.String() + " (contract)"
	}
	return v.String()
}

func formatNextPrice(next PriceVersion) string {
	if next.Tiers == nil {
		return ""
	}
	return formatPrice(next) + " from " + period.Today(next.From).String()
}

func listPrices(call *op.Call, in priceInput, t tariff) (*op.Reply, error) {
	prices := lists.Filter(t.prices, func(p Price) bool {
		current, _ := p.versionsAt(call.Now)
		return current.Tiers != nil
	})
	skus := lists.Map(prices, func(p Price) pricesearch.SKU { return pricesearch.SKU{ID: p.ID, Name: p.Name, Service: p.Service} })
	result := pricesearch.NewIndex(skus).Search(in.Query)
	if len(result.Found) == 0 {
		return nil, op.Errorf(op.NotFound, "no SKU matches %q", op.Shorten(in.Query, 60)).WithHint("Use fewer or other words, or docs_search.")
	}
	found, quantity := lists.Map(result.Found, func(at int) Price { return prices[at] }), decimal.NewFromFloat(in.Quantity)
	priced := quantity.IsPositive() && result.Match != pricesearch.Partial
	return call.Fit(min(len(found), in.Top), func(n int) *op.Reply {
		reply, hourly, tiered := priceReply(call, in.Currency, t, found[:n]), false, false
		reply.Fact("matches", op.Count(len(found)))
		var rows [][]string
		for i, p := range found[:n] {
			current, next := p.versionsAt(call.Now)
			used, amount := quantity, ""
			if strings.HasSuffix(p.Unit, "hour") {
				used, hourly = quantity.Mul(decimalOf(HoursInMonth)), true
			}
			if priced {
				amount = FormatAmount(current.charge(used))
			}
			tiered = tiered || len(current.Tiers) > 1
			rows = append(rows, []string{p.Name, p.Service, p.Unit, formatPrice(current), amount, formatNextPrice(next)})
			if i == 0 && priced && result.Match == pricesearch.Sure {
				reply.Estimate("total", op.Money{in.Currency: amount})
			}
		}
		reply.CompactTable(in.Currency, []string{"sku", "service", "unit", "price", "per_month", "next_price"}, rows)
		switch {
		case result.Match == pricesearch.Partial:
			reply.Note("Nothing is priced, as no SKU has all the words of the query. These are the closest; ask again with the name of one, and the amount in quantity.")
		case priced && result.Match == pricesearch.Ambiguous:
			reply.Note("There is no total, as the query does not tell these apart.")
		case priced && len(found) > 1:
			reply.Note("The total is for the first row.")
		}
		if hourly && priced {
			reply.Note("Where the unit is hourly, per_month is for %s kept for %d hours.", quantity, HoursInMonth)
		}
		if tiered {
			reply.Note("Tiers count the whole account's units in a month.")
		}
		if n < len(found) {
			reply.Note("Shown: the closest %d. Raise top or add words to the query for others.", n)
		}
		return reply
	}), nil
}
