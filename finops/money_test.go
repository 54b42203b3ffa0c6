package finops

import (
	"math/big"
	"testing"

	"github.com/shopspring/decimal"
	"pgregory.net/rapid"
)

var anyAmount = rapid.Custom(func(t *rapid.T) decimal.Decimal {
	return decimal.New(rapid.Int64().Draw(t, "digits"), -rapid.Int32Range(0, 18).Draw(t, "places"))
})

func TestRowsAreRoundedAloneAndAddUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		amounts := rapid.SliceOf(anyAmount).Draw(t, "amounts")
		shown := rapid.IntRange(0, len(amounts)).Draw(t, "shown")
		column, total := NewAmountColumn(decimal.Sum(decimal.Zero, amounts...)), new(big.Rat)
		var cells []string
		for i, amount := range amounts {
			if total.Add(total, amount.Rat()); i < shown {
				cells = append(cells, column.Cell(amount))
				if exact(cells[i]).Cmp(exact(amount.Rat().FloatString(2))) != 0 || cells[i] == "-0.00" {
					t.Fatalf("%s is shown as %s", amount, cells[i])
				}
			}
		}
		if RemainderRow(len(amounts)-shown, column) != "" {
			cells = append(cells, FormatAmount(column.Remainder))
		}
		if exact(cells...).Cmp(exact(total.FloatString(2))) != 0 {
			t.Fatalf("%v does not add up to %s", cells, total.FloatString(2))
		}
	})
}

func TestApportionedPartsAreFairAndAddUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		amount := anyAmount.Draw(t, "amount")
		weights := append(rapid.SliceOf(rapid.Map(anyAmount, decimal.Decimal.Abs)).Draw(t, "weights"), decimal.New(1, -3))
		parts, sum := apportion(amount, weights), decimal.Sum(decimal.Zero, weights...)
		if total := decimal.Sum(decimal.Zero, parts...); !total.Equal(Round(amount)) {
			t.Fatalf("the parts add up to %s", total)
		}
		for i, part := range parts {
			fair := new(big.Rat).Quo(Round(amount).Mul(weights[i]).Rat(), sum.Rat())
			if off := fair.Sub(fair, part.Rat()); !part.Equal(Round(part)) || off.Abs(off).Cmp(big.NewRat(1, 100)) >= 0 {
				t.Fatalf("part %d is %s, off by %s", i, part, off.FloatString(6))
			}
		}
	})
}

func TestInvoiceTotalsAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"1234567.8": "1234567.8", "1\u00a0234\u00a0567,80": "1234567.8", "1,234,567.80": "1234567.8", "1.234.567,80 RUB": "1234567.8",
		"1,234,567": "1234567", "-5": "-5", "1,234": "", "1.234": "", "12.3456": "", "1,234,56": "", "1.234.56": "", "1e3": "", "ten": "",
	} {
		if got, _, err := parseInvoice(text); (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%q is read as %s, %v; want %q", text, got, err, want)
		}
	}
}
