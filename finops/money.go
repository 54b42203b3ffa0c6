package finops

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"yclens/finops/store"
	"yclens/internal/op"
)

// places is the number of decimal places in a reply.
const places = 2

// Round rounds an amount as a reply shows it, with halves away from zero.
func Round(amount decimal.Decimal) decimal.Decimal { return amount.Round(places) }

// FormatAmount returns the text of a rounded amount.
func FormatAmount(amount decimal.Decimal) string { return amount.StringFixed(places) }

// Divide keeps more places than any stored amount has, so that rounding still comes last.
func Divide(a, b decimal.Decimal) decimal.Decimal { return a.DivRound(b, 24) }

func decimalOf(n int) decimal.Decimal { return decimal.NewFromInt(int64(n)) }

// moneyOf formats one amount for each currency.
func moneyOf[T any](byCurrency map[string]T, amount func(T) decimal.Decimal) op.Money {
	money := op.Money{}
	for currency, value := range byCurrency {
		money[currency] = FormatAmount(amount(value))
	}
	return money
}

func totals(result *store.Result, basis store.Basis) op.Money {
	return moneyOf(result.Totals, func(total store.Total) decimal.Decimal { return total.On(basis) })
}

func credits(result *store.Result) op.Money {
	return nonZero(moneyOf(result.Totals, func(total store.Total) decimal.Decimal { return total.Credit }))
}

// creditOn returns the credits that a basis counts.
func creditOn(total store.Total, basis store.Basis) decimal.Decimal {
	return total.On(basis).Sub(total.Cost).Sub(amortizationOn(total, basis))
}

// creditsMatter reports whether credits are over half the size of the gross amount, so that the net one alone would mislead.
func creditsMatter(credits, gross decimal.Decimal) bool {
	return Round(credits).Abs().Mul(decimalOf(2)).GreaterThan(Round(gross).Abs())
}

// paidByGrants returns what grants paid, if the basis subtracts it.
func paidByGrants(result *store.Result, basis store.Basis) op.Money {
	if basis != store.Net && basis != store.Amortized {
		return nil
	}
	return nonZero(moneyOf(result.Totals, func(total store.Total) decimal.Decimal { return total.Grant.Neg() }))
}

// amortizationOn returns what a basis adds to the billed amounts for commitments.
func amortizationOn(total store.Total, basis store.Basis) decimal.Decimal {
	if basis == store.Amortized {
		return total.Amortization
	}
	return decimal.Zero
}

// nonZero drops the currencies whose amount is zero.
func nonZero(money op.Money) op.Money {
	maps.DeleteFunc(money, func(_, amount string) bool { return amount == FormatAmount(decimal.Zero) })
	return money
}

func currencies[T any](byCurrency map[string]T) []string { return slices.Sorted(maps.Keys(byCurrency)) }

// rowsIn returns the rows of one currency, which a result keeps together.
func rowsIn(result *store.Result, currency string) []store.Row {
	first := slices.IndexFunc(result.Rows, func(row store.Row) bool { return row.Currency == currency })
	if first < 0 {
		return nil
	}
	end := first
	for end < len(result.Rows) && result.Rows[end].Currency == currency {
		end++
	}
	return result.Rows[first:end]
}

// perCurrency formats a value that is not money but differs by currency. The currency is named only if there are several.
func perCurrency[T any](byCurrency map[string]T, text func(currency string, value T) string) op.Text {
	var parts []string
	for _, currency := range currencies(byCurrency) {
		part := text(currency, byCurrency[currency])
		if part == "" {
			continue
		}
		if len(byCurrency) > 1 {
			part += " (" + currency + ")"
		}
		parts = append(parts, part)
	}
	return op.Text(strings.Join(parts, ", "))
}

// share returns part as a percentage of total, or "" if the total rounds to zero or less.
func share(part, total decimal.Decimal) string {
	if !Round(total).IsPositive() {
		return ""
	}
	return Divide(part.Shift(2), total).StringFixed(1)
}

// percentChange returns the signed change from before to after, or "" if before is zero or less.
func percentChange(before, after decimal.Decimal) string {
	percent := share(after.Sub(before), before)
	switch {
	case percent == "":
		return ""
	case percent == "0.0" || percent[0] == '-':
		return percent + "%"
	default:
		return "+" + percent + "%"
	}
}

// apportion splits an amount by weights into whole kopecks that add up to the rounded amount, using the
// largest remainder method. No weight may be negative, and at least one must be positive.
func apportion(amount decimal.Decimal, weights []decimal.Decimal) []decimal.Decimal {
	amount = Round(amount)
	sum := decimal.Sum(decimal.Zero, weights...)
	parts, remainders := make([]decimal.Decimal, len(weights)), make([]decimal.Decimal, len(weights))
	order, left := make([]int, len(weights)), amount
	for i, weight := range weights {
		parts[i], remainders[i] = amount.Mul(weight).QuoRem(sum, places)
		order[i], left = i, left.Sub(parts[i])
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(remainders[b].Abs().Cmp(remainders[a].Abs()), cmp.Compare(a, b))
	})
	kopeck := decimal.New(int64(amount.Sign()), -places)
	for _, i := range order[:left.Abs().Shift(places).IntPart()] {
		parts[i] = parts[i].Add(kopeck)
	}
	return parts
}
