package finops

import (
	"context"
	"maps"
	"slices"

	"github.com/shopspring/decimal"

	"yclens/finops/period"
	"yclens/internal/op"
)

// UsageTotals is the cloud's own sum of what is payable, to check the export against.
type UsageTotals interface {
	// Payable returns cost plus credits, by currency, of some billing accounts over some days.
	Payable(ctx context.Context, call *op.Call, accounts []string, days period.Period) (map[string]decimal.Decimal, error)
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
