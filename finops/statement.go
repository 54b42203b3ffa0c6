package finops

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"yclens/finops/export"
	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

const (
	statementName        = "cost_statement"
	statementDescription = "A month for accounting: gross, grants and other credits, total payable, VAT, whether final, restatements, gap to an invoice."
)

type statementInput struct {
	Month        string `json:"month" desc:"YYYY-MM; default last_month"`
	Period       string `json:"period" desc:"same as month"`
	Filter       string `json:"filter" desc:"e.g. account=NAME"`
	InvoiceTotal string `json:"invoice_total" desc:"e.g. 1234.56"`
	Verify       bool   `json:"verify" desc:"check against the usage API"`
}

const accountsInStatement = 10

// UsageTotals is the cloud's own sum of what is payable, to check the export against.
type UsageTotals interface {
	// Payable returns cost plus credits, by currency, of some billing accounts over some days.
	Payable(ctx context.Context, call *op.Call, accounts []string, days period.Period) (map[string]decimal.Decimal, error)
}

func (d Deps) statement(ctx context.Context, call *op.Call, in statementInput) (*op.Reply, error) {
	v, err := d.open(ctx, call)
	if err != nil {
		return nil, err
	}
	reply, err := answer(ctx, call, v, statementName, in, (*view).statement)
	if err != nil || !in.Verify {
		return reply, err
	}
	s, err := v.month(ctx, in)
	if err != nil {
		return nil, err
	}
	d.verify(ctx, call, v, s, reply)
	return reply, nil
}

func (v *view) month(ctx context.Context, in statementInput) (selection, error) {
	if in.Month != "" && in.Period != "" && in.Month != in.Period {
		return selection{}, op.Invalid("month and period differ").WithHint("Give only month.")
	}
	month := cmp.Or(in.Month, in.Period, "last_month")
	s, err := v.selection(ctx, selectionArgs{Period: month, Filter: in.Filter, Basis: string(store.Net)})
	if err == nil && s.asked.WholeMonths() != 1 {
		err = op.Invalid("month %q is not one calendar month", op.Shorten(month, 60)).WithHint("Use last_month, mtd or a month such as 2026-09.")
	}
	return s, err
}

// wholeAccounts reports whether a selection is all the rows of some accounts, which is what
// invoices, restatements and the usage API are about.
func (v *view) wholeAccounts(s selection) bool {
	_, byAccount := s.filter[store.Account]
	return v.scope.All && (len(s.filter) == 0 || byAccount && len(s.filter) == 1)
}

func (v *view) statement(ctx context.Context, in statementInput) (*op.Reply, error) {
	s, err := v.month(ctx, in)
	if err != nil {
		return nil, err
	}
	result, err := v.sum(ctx, s.query(s.days, store.Account))
	if err != nil {
		return nil, err
	}
	reply := v.totalled(s, result)
	reply.Fact("credits", credits(result))
	loads := slices.DeleteFunc(slices.Clone(v.loads(s.filter)), func(load store.Load) bool { return !s.days.Contains(load.Day) })
	reply.Fact("vat", perCurrency(result.Totals, func(currency string, _ store.Total) string {
		return vatStatus(currency, rowsIn(result, currency), loads)
	}))
	for _, currency := range currencies(result.Totals) {
		reply.Table(currency, []string{"line", "amount"}, statementLines(result.Totals[currency].Amounts))
		if accounts := rowsIn(result, currency); len(accounts) > 1 {
			reply.Table("accounts "+currency, []string{"account", "amount"}, v.accountRows(accounts, result.Totals[currency].On(store.Net)))
		}
	}
	if in.InvoiceTotal != "" {
		if err := v.addInvoiceGap(reply, s, result, in.InvoiceTotal); err != nil {
			return nil, err
		}
	}
	if len(result.Totals) == 0 {
		return reply, nil
	}
	closing := s.asked.To + closingDays
	if v.today <= closing {
		reply.Note("Amounts can change through %s.", closing)
	} else if newest := newestExport(v.loads(s.filter)); newest.Before(period.End(closing)) {
		reply.Note("The newest export is of %s, before the month closed on %s; load a later one to be sure.", period.Today(newest), closing)
	}
	if v.wholeAccounts(s) {
		v.addRestatements(reply, s)
	} else {
		reply.Note("This is part of an account's bill; restatements are known only for whole accounts.")
	}
	return reply, nil
}

func statementLines(a store.Amounts) [][]string {
	payable := tallyOf(a.On(store.Net))
	rows := [][]string{{"gross", payable.take(a.Cost)}}
	for _, credit := range []struct {
		name   string
		amount decimal.Decimal
	}{
		{"grants", a.Grant},
		{"volume discounts", a.Volume},
		{"commitment discounts", a.CUD},
		{"other credits", a.Credit.Sub(a.Grant).Sub(a.Volume).Sub(a.CUD)},
	} {
		if !credit.amount.IsZero() {
			rows = append(rows, []string{credit.name, payable.take(credit.amount)})
		}
	}
	if name := restRow(0, payable); name != "" {
		rows = append(rows, []string{name, spell(payable.left)})
	}
	return rows
}

func (v *view) accountRows(accounts []store.Row, total decimal.Decimal) [][]string {
	payable, name := tallyOf(total), v.namer(store.Account)
	var rows [][]string
	for _, row := range ranks(accounts, 0, accountsInStatement) {
		rows = append(rows, []string{name(row.Keys[0]), payable.take(row.On(store.Net))})
	}
	if rest := restRow(len(accounts)-len(rows), payable); rest != "" {
		rows = append(rows, []string{rest, spell(payable.left)})
	}
	return rows
}

// vatStatus goes by Yandex Cloud's rule for each currency, as its export has no tax column.
func vatStatus(currency string, accounts []store.Row, loads []store.Load) string {
	fromFOCUS := slices.ContainsFunc(loads, func(load store.Load) bool {
		return load.Format == export.FOCUS && slices.ContainsFunc(accounts, func(row store.Row) bool { return row.Keys[0] == load.Account })
	})
	switch {
	case fromFOCUS:
		return "only if the FOCUS file has tax rows"
	case currency == "RUB" || currency == "KZT":
		return "included"
	case currency == "USD":
		return "not included"
	default:
		return "unknown"
	}
}

// An invoice's total as people type it: 1234.56, 1 234,56, 1,234.56 or 1.234,56, perhaps with its currency.
var invoicePattern = regexp.MustCompile(`^(-?(?:\d{1,15}|\d{1,3}(?:,\d{3}){1,4}|\d{1,3}(?:\.\d{3}){1,4}))([.,]\d{1,2})?([A-Za-z]{3})?$`)

func parseInvoice(text string) (amount decimal.Decimal, currency string, err error) {
	match := invoicePattern.FindStringSubmatch(strings.Join(strings.Fields(text), ""))
	if match == nil || ambiguous(match[1], match[2]) {
		return amount, "", op.Invalid("invoice_total %q is not an amount with at most two decimal places", op.Shorten(text, 40)).
			WithHint("Write it as 1234.56, or 1234.56 RUB.")
	}
	amount, err = decimal.NewFromString(strings.NewReplacer(",", "", ".", "").Replace(match[1]) + strings.Replace(match[2], ",", ".", 1))
	return amount, strings.ToUpper(match[3]), err
}

// ambiguous reports whether a mark between thousands may be a decimal one, as in 1,234 and 1,234,56.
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
			WithHint("Write it as %s %s, or filter by account.", spell(invoice), billed[0])
	}
	gap := invoice.Sub(rounded(total.On(store.Net)))
	reply.Fact("invoice_minus_total", op.Money{currency: spell(gap)})
	switch {
	case gap.IsZero():
	case invoice.Equal(rounded(total.Cost)):
		reply.Note("The invoice equals the gross amount, before credits.")
	case invoice.Equal(rounded(total.On(store.BeforeGrants))):
		reply.Note("The invoice equals the amount before grants.")
	case total.Groups > 1 && v.wholeAccounts(s):
		reply.Note("An invoice is for one account, and this total is for %d; filter by account.", total.Groups)
	}
	return nil
}

// verify adds the gap to the usage API's total. A check that cannot be made is said, and the statement stands.
func (d Deps) verify(ctx context.Context, call *op.Call, v *view, s selection, reply *op.Reply) {
	total, _ := reply.Facts.Get("total").(op.Money)
	var accounts []string
	for _, id := range slices.Sorted(maps.Keys(s.accounts)) {
		if !s.accounts[id].span.Within(s.days).Empty() {
			accounts = append(accounts, id)
		}
	}
	switch {
	case d.Usage == nil:
		reply.Note("Not verified: the usage API is not connected.")
		return
	case !v.wholeAccounts(s):
		reply.Note("Not verified: only whole accounts can be.")
		return
	case len(accounts) == 0:
		reply.Note("Not verified: the month has no rows from Yandex Cloud's export.")
		return
	}
	payable, err := d.Usage.Payable(ctx, call, accounts, s.days)
	if err != nil {
		failure := op.AsError(err)
		reply.Note("Not verified: %s. %s", failure.Message, failure.Hint)
		return
	}
	gaps := op.Money{}
	for currency, amount := range payable {
		ours, _ := decimal.NewFromString(total[currency]) // zero if the export lacks the currency
		gaps[currency] = spell(rounded(amount).Sub(ours))
	}
	reply.Fact("usage_api_total", moneyOf(payable, rounded))
	reply.Fact("usage_api_minus_total", gaps)
}
