package finops

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/internal/op"
	"yclens/internal/words"
)

const priceName = "cost_price"

func (d Deps) priceOperation() *op.Operation {
	refused := op.ExtraArg{Hint: "List prices are found by query, and are for a month. cost_breakdown with by=sku gives our own spend and unit prices."}
	return op.Define(Service, op.Def[priceInput]{
		InputsDeclared: true,

		Name: priceName, Risk: op.RiskRead, Run: d.price,
		Description: "List prices, not our spend: find SKUs by query, or price a month of a VM or disk.",
		ExtraArgs:   op.ExtraArgs{"period": refused, "filter": refused, "by": refused, "basis": refused},
	})
}

type priceInput struct {
	Query        string  `json:"query"`
	Quantity     float64 `json:"quantity" desc:"units a month; for hourly SKUs, units kept"`
	Cores        int     `json:"cores"`
	MemoryGB     float64 `json:"memory_gb"`
	CoreFraction int     `json:"core_fraction"`
	Preemptible  bool    `json:"preemptible"`
	DiskGB       float64 `json:"disk_gb"`
	DiskType     string  `json:"disk_type"`
	PublicIP     bool    `json:"public_ip"`
	Currency     string  `json:"currency" enum:"RUB,USD,KZT" default:"RUB"`
	Top          int     `json:"top" default:"10" min:"1" max:"100"`
}

func (d Deps) price(ctx context.Context, call *op.Call, in priceInput) (*op.Reply, error) {
	usages, err := in.usages()
	if err != nil {
		return nil, err
	}
	prices, err := d.Billing.Prices(ctx, call, in.Currency)
	if err != nil {
		return nil, err
	}
	if len(prices) == 0 {
		return nil, op.Errorf(op.NotFound, "the cloud has no prices in %s", in.Currency).WithHint("Ask in another currency.")
	}
	head := &op.Reply{}
	head.Fact("prices", op.Text("list, "+period.Today(call.Now).String()))
	head.Fact("vat", op.Text(vatStatus(in.Currency, nil, nil)))
	if len(usages) > 0 {
		return quote(head, in, usages, prices, call.Now)
	}
	return listPrices(call, head, in, prices)
}

// usages returns what the VM or disk in the arguments is billed for, or nil for a query.
func (in priceInput) usages() ([]Usage, error) {
	cpu, ram := IceLakeSKUs(int64(cmp.Or(in.CoreFraction, 100)), in.Preemptible)
	diskType := "network-" + strings.TrimPrefix(strings.ToLower(cmp.Or(in.DiskType, "ssd")), "network-")
	hasSize := in != priceInput{Query: in.Query, Quantity: in.Quantity, Currency: in.Currency, Top: in.Top}
	switch {
	case hasSize == (in.Query != "" || in.Quantity != 0) || !hasSize && in.Query == "":
		return nil, op.Invalid("give either query, with or without quantity, or the size of a VM or disk").
			WithHint("For example query=egress traffic and quantity=500; or cores=4, memory_gb=16 and disk_gb=50.")
	case (in.Cores == 0) != (in.MemoryGB == 0) || in.Cores == 0 && (in.Preemptible || in.CoreFraction != 0):
		return nil, op.Invalid("a VM needs both cores and memory_gb")
	case in.DiskType != "" && in.DiskGB == 0:
		return nil, op.Invalid("disk_type needs disk_gb")
	case cpu == "":
		return nil, op.Invalid("core_fraction must be 100, 50 or 20, and 100 for a preemptible VM").WithHint("For others, find the SKU with query.")
	case DiskSKUs[diskType] == "":
		return nil, op.Invalid("disk_type cannot be %q", op.Shorten(in.DiskType, 60)).WithHint("Use ssd, hdd, ssd-nonreplicated or ssd-io-m3.")
	}
	usages := []Usage{{cpu, decimalOf(in.Cores)}, {ram, decimal.NewFromFloat(in.MemoryGB)}, {DiskSKUs[diskType], decimal.NewFromFloat(in.DiskGB)}}
	if in.PublicIP {
		usages = append(usages, Usage{PublicIPSKU, decimalOf(1)})
	}
	return slices.DeleteFunc(usages, func(u Usage) bool { return u.Count.IsZero() }), nil
}

// isAvailable reports whether the VM, if there is one, is within the platform's limits.
func (in priceInput) isAvailable() bool {
	if in.Cores == 0 {
		return true
	}
	perCore := in.MemoryGB / float64(in.Cores)
	if cmp.Or(in.CoreFraction, 100) < 100 {
		return (in.Cores == 2 || in.Cores == 4) && perCore >= 0.5 && perCore <= 4
	}
	return in.Cores%2 == 0 && in.Cores <= 96 && perCore >= 1 && perCore <= 16 && in.MemoryGB <= 640
}

func quote(reply *op.Reply, in priceInput, usages []Usage, prices []Price, now time.Time) (*op.Reply, error) {
	var total decimal.Decimal
	skus, amounts := make([]Price, len(usages)), make([]decimal.Decimal, len(usages))
	for i, usage := range usages {
		var listed bool
		if skus[i], amounts[i], listed = usage.MonthlyCost(prices, now); !listed {
			return nil, op.Errorf(op.NotFound, "the price list in %s has no price for SKU %s", in.Currency, usage.SKU).
				WithHint("Find the SKUs with query.")
		}
		total = total.Add(amounts[i])
	}
	column := NewAmountColumn(total)
	var rows [][]string
	for i, sku := range skus {
		current, next := sku.versionsAt(now)
		rows = append(rows, []string{sku.Name, usages[i].Count.String(), sku.Unit, current.String(), column.Cell(amounts[i]), formatNextPrice(next)})
	}
	columns := []string{"sku", "count", "unit", "price", "amount", "next_price"}
	if name := RemainderRow(0, column); name != "" {
		rows = append(rows, []string{name, "", "", "", FormatAmount(column.Remainder), ""})
	}
	reply.Estimate("total", op.Money{in.Currency: FormatAmount(total)})
	reply.CompactTable(in.Currency, columns, rows)
	if !in.isAvailable() {
		reply.Note("No Ice Lake VM has that size. They have an even number of vCPUs, 2 to 96, with 1 to 16 GB each and 640 GB at most; " +
			"with a core_fraction under 100, 2 or 4 vCPUs with 0.5 to 4 GB each.")
	}
	reply.Note("For a month of %d hours, without traffic, licences or discounts.", HoursInMonth)
	return reply, nil
}

func formatNextPrice(next PriceVersion) string {
	if next.Tiers == nil {
		return ""
	}
	return next.String() + " from " + period.Today(next.From).String()
}

func listPrices(call *op.Call, head *op.Reply, in priceInput, prices []Price) (*op.Reply, error) {
	prices = slices.DeleteFunc(slices.Clone(prices), func(p Price) bool {
		current, _ := p.versionsAt(call.Now)
		return current.Tiers == nil
	})
	found, exact := searchPrices(prices, in.Query)
	if len(found) == 0 {
		return nil, op.Errorf(op.NotFound, "no SKU matches %q", op.Shorten(in.Query, 60)).WithHint("Use fewer or other words, or docs_search.")
	}
	head.Fact("matches", op.Count(len(found)))
	if !exact {
		head.Note("No SKU has all the words of the query; these have the most.")
	}
	quantity := decimal.NewFromFloat(in.Quantity)
	return call.Fit(min(len(found), in.Top), func(n int) *op.Reply {
		reply, hourly, tiered := head.Clone(), false, false
		var rows [][]string
		for _, p := range found[:n] {
			current, next := p.versionsAt(call.Now)
			used, amount := quantity, ""
			if strings.HasSuffix(p.Unit, "hour") {
				used, hourly = quantity.Mul(decimalOf(HoursInMonth)), true
			}
			if quantity.IsPositive() {
				amount = FormatAmount(current.charge(used))
			}
			tiered = tiered || len(current.Tiers) > 1
			rows = append(rows, []string{p.Name, p.Service, p.Unit, current.String(), amount, formatNextPrice(next)})
			if len(found) == 1 && amount != "" {
				reply.Estimate("total", op.Money{in.Currency: amount})
			}
		}
		reply.CompactTable(in.Currency, []string{"sku", "service", "unit", "price", "per_month", "next_price"}, rows)
		if hourly && quantity.IsPositive() {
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

// searchPrices returns the SKU whose id is the query, or else those that match the most of its words, in Russian or English.
// Shorter names come first, because they have fewer words that were not asked for.
func searchPrices(prices []Price, query string) (found []Price, allWords bool) {
	if at := slices.IndexFunc(prices, func(p Price) bool { return strings.EqualFold(p.ID, query) }); at >= 0 {
		return prices[at : at+1], true
	}
	// Words such as "price" apply to every SKU, so they are dropped from the query.
	priceWords := slices.Concat(searchTerms("price cost tariff month цена стоимость стоит тариф месяц")...)
	wanted, best := slices.DeleteFunc(searchTerms(query), func(word []string) bool { return slices.Contains(priceWords, word[0]) }), 1
	for _, p := range prices {
		has, score := slices.Concat(searchTerms(p.Name+" "+p.Service+" "+strings.Replace(p.Unit, "gbyte", "GB", 1))...), 0
		for _, word := range wanted {
			if slices.ContainsFunc(word, func(term string) bool { return slices.Contains(has, term) }) {
				score++
			}
		}
		if score > best {
			best, found = score, nil
		}
		if score == best {
			found = append(found, p)
		}
	}
	slices.SortFunc(found, func(a, b Price) int {
		return cmp.Or(cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	return found, best == len(wanted)
}

// searchTerms returns, for each word of a text, its stem and the concepts that it is part of.
func searchTerms(text string) [][]string {
	tokens := words.Tokens(text)
	terms := make([][]string, len(tokens))
	for i, token := range tokens {
		terms[i] = []string{token.Term}
	}
	for _, concept := range words.Concepts(tokens) {
		for i := concept.From; i < concept.To; i++ {
			terms[i] = append(terms[i], concept.Term)
		}
	}
	return terms
}
