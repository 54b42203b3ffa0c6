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

const priceDescription = "List prices, not our spend: find SKUs by query, or price a month of a VM or disk."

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

func (j joined) price(ctx context.Context, call *op.Call, in priceInput) (*op.Reply, error) {
	uses, err := in.uses()
	if err != nil {
		return nil, err
	}
	prices, err := j.cloud.Prices(ctx, call, in.Currency)
	if err != nil {
		return nil, err
	}
	if len(prices) == 0 {
		return nil, op.Errorf(op.NotFound, "the cloud has no prices in %s", in.Currency).WithHint("Ask in another currency.")
	}
	head := &op.Reply{}
	head.Fact("prices", op.Text("list, "+period.Today(call.Now).String()))
	head.Fact("vat", op.Text(vatStatus(in.Currency, nil, nil)))
	if len(uses) > 0 {
		return quote(head, in, uses, prices, call.Now)
	}
	return listPrices(call, head, in, prices)
}

// uses returns what the VM or disk in the arguments is billed for, or nothing for a query.
func (in priceInput) uses() ([]Use, error) {
	cpu, ram := IceLakeSKUs(int64(cmp.Or(in.CoreFraction, 100)), in.Preemptible)
	diskType := "network-" + strings.TrimPrefix(strings.ToLower(cmp.Or(in.DiskType, "ssd")), "network-")
	shape := in != priceInput{Query: in.Query, Quantity: in.Quantity, Currency: in.Currency, Top: in.Top}
	switch {
	case shape == (in.Query != "" || in.Quantity != 0) || !shape && in.Query == "":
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
	uses := []Use{{cpu, whole(in.Cores)}, {ram, decimal.NewFromFloat(in.MemoryGB)}, {DiskSKUs[diskType], decimal.NewFromFloat(in.DiskGB)}}
	if in.PublicIP {
		uses = append(uses, Use{PublicIPSKU, whole(1)})
	}
	return slices.DeleteFunc(uses, func(u Use) bool { return u.Count.IsZero() }), nil
}

// isOnOffer reports whether the VM, if there is one, is within the platform's limits.
func (in priceInput) isOnOffer() bool {
	if in.Cores == 0 {
		return true
	}
	perCore := in.MemoryGB / float64(in.Cores)
	if cmp.Or(in.CoreFraction, 100) < 100 {
		return (in.Cores == 2 || in.Cores == 4) && perCore >= 0.5 && perCore <= 4
	}
	return in.Cores%2 == 0 && in.Cores <= 96 && perCore >= 1 && perCore <= 16 && in.MemoryGB <= 640
}

func quote(reply *op.Reply, in priceInput, uses []Use, prices []Price, now time.Time) (*op.Reply, error) {
	var total decimal.Decimal
	skus, amounts := make([]Price, len(uses)), make([]decimal.Decimal, len(uses))
	for i, use := range uses {
		var listed bool
		if skus[i], amounts[i], listed = use.monthly(prices, now); !listed {
			return nil, op.Errorf(op.NotFound, "the price list in %s has no price for SKU %s", in.Currency, use.SKU).
				WithHint("Find the SKUs with query.")
		}
		total = total.Add(amounts[i])
	}
	left := tallyOf(total)
	var rows [][]string
	for i, sku := range skus {
		current, next := sku.around(now)
		rows = append(rows, []string{sku.Name, uses[i].Count.String(), sku.Unit, current.String(), left.take(amounts[i]), change(next)})
	}
	columns := []string{"sku", "count", "unit", "price", "amount", "next_price"}
	if name := restRow(0, left); name != "" {
		rows = append(rows, []string{name, "", "", "", spell(left.left), ""})
	}
	reply.Estimate("total", op.Money{in.Currency: spell(total)})
	reply.CompactTable(in.Currency, columns, rows)
	if !in.isOnOffer() {
		reply.Note("No Ice Lake VM has that size. They have an even number of vCPUs, 2 to 96, with 1 to 16 GB each and 640 GB at most; " +
			"with a core_fraction under 100, 2 or 4 vCPUs with 0.5 to 4 GB each.")
	}
	reply.Note("For a month of %d hours, without traffic, licences or discounts.", hoursInMonth)
	return reply, nil
}

func change(next PriceVersion) string {
	if next.Tiers == nil {
		return ""
	}
	return next.String() + " from " + period.Today(next.From).String()
}

func listPrices(call *op.Call, head *op.Reply, in priceInput, prices []Price) (*op.Reply, error) {
	prices = slices.DeleteFunc(slices.Clone(prices), func(p Price) bool {
		current, _ := p.around(call.Now)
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
			current, next := p.around(call.Now)
			used, amount := quantity, ""
			if strings.HasSuffix(p.Unit, "hour") {
				used, hourly = quantity.Mul(whole(hoursInMonth)), true
			}
			if quantity.IsPositive() {
				amount = spell(current.charge(used))
			}
			tiered = tiered || len(current.Tiers) > 1
			rows = append(rows, []string{p.Name, p.Service, p.Unit, current.String(), amount, change(next)})
			if len(found) == 1 && amount != "" {
				reply.Estimate("total", op.Money{in.Currency: amount})
			}
		}
		reply.CompactTable(in.Currency, []string{"sku", "service", "unit", "price", "per_month", "next_price"}, rows)
		if hourly && quantity.IsPositive() {
			reply.Note("Where the unit is hourly, per_month is for %s kept for %d hours.", quantity, hoursInMonth)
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

// searchPrices returns the SKU with the query as its id, or else those that have the most of its words, in either language.
// Shorter names come first, as they have less that was not asked for.
func searchPrices(prices []Price, query string) (found []Price, allWords bool) {
	if at := slices.IndexFunc(prices, func(p Price) bool { return strings.EqualFold(p.ID, query) }); at >= 0 {
		return prices[at : at+1], true
	}
	// Every SKU has a price, so asking for it tells none apart.
	asking := slices.Concat(meanings("price cost tariff month цена стоимость стоит тариф месяц")...)
	wanted, best := slices.DeleteFunc(meanings(query), func(word []string) bool { return slices.Contains(asking, word[0]) }), 1
	for _, p := range prices {
		has, score := slices.Concat(meanings(p.Name+" "+p.Service+" "+strings.Replace(p.Unit, "gbyte", "GB", 1))...), 0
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

// meanings gives, for each word of a text, its stem and the concepts that it helps to name.
func meanings(text string) [][]string {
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
