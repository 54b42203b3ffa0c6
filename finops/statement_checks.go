package finops

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"yclens/finops/store"
	"yclens/internal/op"
)

// An amount as people type it: 1234.56, 1 234,56, 1,234.56 or 1.234,56, perhaps with its currency.
var moneyPattern = regexp.MustCompile(`^(-?(?:\d{1,15}|\d{1,3}(?:,\d{3}){1,4}|\d{1,3}(?:\.\d{3}){1,4}))([.,]\d{1,2})?([A-Za-z]{3})?$`)

// parseMoney reads an amount with at most two decimal places, and its currency if it has one.
func parseMoney(text string) (amount decimal.Decimal, currency string, ok bool) {
	match := moneyPattern.FindStringSubmatch(strings.Join(strings.Fields(text), ""))
	if match == nil || ambiguous(match[1], match[2]) {
		return amount, "", false
	}
	amount, err := decimal.NewFromString(strings.NewReplacer(",", "", ".", "").Replace(match[1]) + strings.Replace(match[2], ",", ".", 1))
	return amount, strings.ToUpper(match[3]), err == nil
}

func parseInvoice(text string) (decimal.Decimal, string, error) {
	amount, currency, ok := parseMoney(text)
	if !ok {
		return amount, "", op.Invalid("invoice_total %q is not an amount with at most two decimal places", op.Shorten(text, 40)).
			WithHint("Write it as 1234.56, or 1234.56 RUB.")
	}
	return amount, currency, nil
}

// ambiguous reports whether a thousands separator could be a decimal mark, as in 1,234 and 1,234,56.
func ambiguous(units, kopecks string) bool {
	if kopecks == "" {
		return strings.Count(units, ",")+strings.Count(units, ".") == 1
	}
	return strings.Contains(units, kopecks[:1])
}

func (v *view) addInvoiceGap(reply *op.Reply, s selection, result *store.Result, text string) error {
	invoice, currency, err := parseInvoice(text)
	if err != nil || len(result.Totals) == 0 {
		return err
	}
	billed := currencies(result.Totals)
	if currency == "" && len(billed) == 1 {
		currency = billed[0]
	}
	total, ok := result.Totals[currency]
	if !ok {
		return op.Invalid("invoice_total must be in a currency of the month: %s", strings.Join(billed, " or ")).
			WithHint("Write it as %s %s, or filter by account.", FormatAmount(invoice), billed[0])
	}
	gap := invoice.Sub(Round(total.On(store.Net)))
	reply.Fact("invoice_minus_total", op.Money{currency: FormatAmount(gap)})
	switch {
	case gap.IsZero():
	case invoice.Equal(Round(total.Cost)):
		reply.Note("The invoice equals the gross amount, before credits.")
	case invoice.Equal(Round(total.On(store.BeforeGrants))):
		reply.Note("The invoice equals the amount before grants.")
	case total.Groups > 1 && v.wholeAccounts(s):
		reply.Note("An invoice is for one account, and this total is for %d; filter by account.", total.Groups)
	}
	return nil
}

// verify adds the difference from the usage API's total. If the check cannot be made, it adds a note instead of failing.
func (d Deps) verify(ctx context.Context, call *op.Call, v *view, s selection, reply *op.Reply) {
	total, _ := reply.Facts.Get("total").(op.Money)
	var accounts []string
	for _, id := range slices.Sorted(maps.Keys(s.accounts)) {
		if !s.accounts[id].span.Within(s.days).Empty() {
			accounts = append(accounts, id)
		}
	}
	switch {
	case d.Billing == nil:
		reply.Note("Not verified: the usage API is not connected.")
		return
	case !v.wholeAccounts(s):
		reply.Note("Not verified: only whole accounts can be.")
		return
	case len(accounts) == 0:
		reply.Note("Not verified: the month has no rows from Yandex Cloud's export.")
		return
	}
	payable, err := d.Billing.Payable(ctx, call, accounts, s.days)
	if err != nil {
		failure := op.AsError(err)
		reply.Note("Not verified: %s. %s", failure.Message, failure.Hint)
		return
	}
	gaps := op.Money{}
	for currency, amount := range payable {
		ours, _ := decimal.NewFromString(total[currency]) // zero if the export lacks the currency
		gaps[currency] = FormatAmount(Round(amount).Sub(ours))
	}
	reply.Fact("usage_api_total", moneyOf(payable, Round))
	reply.Fact("usage_api_minus_total", gaps)
}
