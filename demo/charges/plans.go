package charges

import (
	"fmt"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/shopspring/decimal"

	"yclens/finops"
)

// Plans returns the company's own budgets, its grant for AI tokens and its count of orders, which it writes to ordersFile.
func (b *Book) Plans(ordersFile string) (finops.Config, error) {
	const grantAge = 130 // as in discount
	var (
		granted decimal.Decimal
		monthly = map[string]decimal.Decimal{}
		orders  strings.Builder
	)
	orders.WriteString("date,value\n")
	for i, start := range b.Days() {
		weekend := map[time.Weekday]int{time.Saturday: 5000, time.Sunday: 7000}[start.Weekday()]
		fmt.Fprintf(&orders, "%s,%d\n", start.Format(time.DateOnly), 24_000+35*i+weekend)
		if age := b.age(start); age > 0 && age < grantAge {
			for _, row := range b.Rows(start) {
				if granted = granted.Sub(row.Grant); age <= 30 {
					monthly[row.Labels["team"]] = monthly[row.Labels["team"]].Add(row.Cost).Add(row.Credit())
				}
			}
		}
	}
	times := func(amount decimal.Decimal, factor float64) string {
		return amount.Mul(decimal.NewFromFloat(factor)).Round(-3).String()
	}
	date := func(days int) string { return b.estate.Anchor.AddDate(0, 0, days).Format(time.DateOnly) }
	return finops.Config{
		Budgets: []finops.BudgetConfig{
			{Name: "shop-team", Filter: "label.team=shop", Monthly: times(monthly["shop"], 1.3)},
			{Name: "data-team", Filter: "label.team=data", Monthly: times(monthly["data"], 0.85)}, // too little
		},
		Grants: []finops.GrantConfig{{Name: "ai-tokens", Amount: times(granted, 1.2), From: date(-grantAge), Expires: date(120)}}, // runs out within weeks
		Units:  map[string]finops.UnitConfig{"orders": {File: ordersFile}},
	}, renameio.WriteFile(ordersFile, []byte(orders.String()), 0o600)
}
