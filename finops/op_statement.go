package finops

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"yclens/finops/export"
	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

const statementName = "cost_statement"

func (d Deps) statementOperation() *op.Operation {
	return op.Define(Service, op.Def[statementInput]{
		InputsDeclared: true,

		Name: statementName, Risk: op.RiskRead, Run: d.statement,
		Description: "A month for accounting: gross, grants and other credits, total payable, VAT, whether final, restatements, gap to an invoice.",
		ExtraArgs:   op.ExtraArgs{"basis": {Ignored: []string{"net"}, Hint: "Leave it out: a statement has the gross amount, each credit and the net total."}},
	})
}

type statementInput struct {
	Month        string  `json:"month" desc:"YYYY-MM; default last_month"`
	Period       string  `json:"period" desc:"same as month"`
	Filter       string  `json:"filter" desc:"e.g. account=NAME"`
	By           op.List `json:"by"`
	Top          int     `json:"top" default:"10" min:"1" max:"100"`
	InvoiceTotal string  `json:"invoice_total" desc:"e.g. 1234.56"`
	Verify       bool    `json:"verify" desc:"check against the usage API"`
}

func (d Deps) statement(ctx context.Context, call *op.Call, in statementInput) (*op.Reply, error) {
	v, err := d.openView(ctx, call, mentionsIn(in))
	if err != nil {
		return nil, err
	}
	reply, err := cachedReply(ctx, call, v, statementName, in, (*view).statement)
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
	s, err := v.selection(ctx, selectionArgs{month, rowArgs{in.Filter, string(store.Net)}})
	if s.asked = v.wholeMonthFor(s.asked); err == nil && s.asked.WholeMonths() != 1 {
		err = op.Invalid("month %q is not one calendar month", op.Shorten(month, 60)).WithHint("Use last_month, mtd or a month such as 2026-09; cost_summary takes any period.")
	}
	return s, err
}

// wholeAccounts reports whether a selection is all the rows of some accounts, which is what
// invoices, restatements and the usage API are about.
func (v *view) wholeAccounts(s selection) bool {
	return v.scope.All && s.filter.UsesOnly(store.Account)
}

// invoiceQuery asks for the selected rows that are billed in the month, whichever days they are for.
func (v *view) invoiceQuery(s selection, by ...store.Dimension) store.Query {
	q := s.query(period.Period{To: v.today}, by...)
	q.Invoice = s.asked.From
	return q
}

func (v *view) statement(ctx context.Context, in statementInput) (*op.Reply, error) {
	s, err := v.month(ctx, in)
	if err != nil {
		return nil, err
	}
	by, err := v.dimensionsOrMonth(in.By)
	if err != nil {
		return nil, err
	}
	result, err := v.sum(ctx, v.invoiceQuery(s, store.Account))
	if err != nil {
		return nil, err
	}
	reply, split := v.replyWithTotal(s, result, by...), result
	if len(by) > 0 {
		q := v.invoiceQuery(s, by...)
		q.Top = in.Top
		if split, err = v.sum(ctx, q); err != nil {
			return nil, err
		}
	} else if len(result.Rows) > len(result.Totals) {
		by = []store.Dimension{store.Account}
	}
	reply.Fact("credits", credits(result))
	months := slices.DeleteFunc(slices.Clone(v.months(s.filter)), func(m *store.Month) bool { return !m.BillsIn(s.asked) && m.Days != s.asked })
	if slices.ContainsFunc(months, (*store.Month).BillsElsewhere) {
		reply.Note("This goes by billing period, as the invoice does. Other replies go by day, so their total for the month can differ.")
	}
	reply.Fact("vat", perCurrency(result.Totals, func(currency string, _ store.Total) string {
		return vatStatus(currency, rowsIn(result, currency), months)
	}))
	for _, currency := range currencies(result.Totals) {
		reply.Table(currency, []string{"line", "amount"}, statementLines(result.Totals[currency].Amounts))
	}
	if in.InvoiceTotal != "" {
		if err := v.addInvoiceGap(reply, s, result, in.InvoiceTotal); err != nil {
			return nil, err
		}
	}
	if len(result.Totals) > 0 {
		if err := v.addFinality(ctx, reply, s); err != nil {
			return nil, err
		}
	}
	if len(by) == 0 {
		return reply, nil
	}
	return v.fit(in.Top, by, func(n int) *op.Reply {
		page := reply.Clone()
		addNamedBreakdown(page, "split", split, s.basis, v.keyColumns(by, nil), n)
		return page
	}), nil
}

// addFinality says whether the month can still change, and how it has.
func (v *view) addFinality(ctx context.Context, reply *op.Reply, s selection) error {
	closing := s.asked.To + closingDays
	if v.today <= closing {
		reply.Note("Amounts can change through %s.", closing)
	} else if exported := v.currentAsOf(s); exported.Before(period.End(closing)) {
		reply.Note("The export is of %s, before the month closed on %s; load a later one to be sure.", period.Today(exported), closing)
	}
	if v.wholeAccounts(s) {
		return v.addRestatements(ctx, reply, s)
	}
	reply.Note("This is part of an account's bill; restatements are known only for whole accounts.")
	return nil
}

// currentAsOf returns when a month's rows were last known to be current. A recurring export rewrites a day's file when the
// day changes, so its newest file confirms the earlier ones too. A one-off download is current only as of its own time.
func (v *view) currentAsOf(s selection) time.Time {
	asOf := v.newestExport(s.filter)
	for _, m := range v.months(s.filter) {
		if m.Days == s.asked && !m.DownloadedAt.IsZero() && m.DownloadedAt.Before(asOf) {
			asOf = m.DownloadedAt
		}
	}
	return asOf
}

func statementLines(a store.Amounts) [][]string {
	payable := NewAmountColumn(a.On(store.Net))
	rows := [][]string{{"gross", payable.Cell(a.Cost)}}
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
			rows = append(rows, []string{credit.name, payable.Cell(credit.amount)})
		}
	}
	if name := RemainderRow(0, payable); name != "" {
		rows = append(rows, []string{name, FormatAmount(payable.Remainder)})
	}
	return rows
}

// vatStatus follows Yandex Cloud's rule for each currency, as its export has no tax column.
func vatStatus(currency string, accounts []store.Row, months []*store.Month) string {
	fromFOCUS := slices.ContainsFunc(months, func(m *store.Month) bool {
		return m.Format == export.FOCUS && slices.ContainsFunc(accounts, func(row store.Row) bool { return row.Keys[0] == m.Account })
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
