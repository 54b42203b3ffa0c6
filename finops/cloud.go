package finops

import (
	"context"

	"yclens/internal/op"
)

// Cloud is what the billing export does not say. Its methods answer within the rights of the call.
type Cloud interface {
	// Accounts returns those of the billing accounts with these ids that the cloud shows, with their budgets.
	Accounts(ctx context.Context, call *op.Call, ids []string) ([]Account, error)
	// Prices returns the price list in a currency. Nobody may modify it.
	Prices(ctx context.Context, call *op.Call, currency string) ([]Price, error)
	// Waste finds the given kinds of waste, or all, in the named folders, or all. Its notes say what it could not check.
	Waste(ctx context.Context, call *op.Call, folders, kinds []string) (found []Waste, notes []string, err error)
}

// joined answers from billing rows and the cloud together.
type joined struct {
	Deps
	cloud Cloud
}

// CloudOperations returns the cost operations that also need the cloud.
func CloudOperations(deps Deps, cloud Cloud) []*op.Operation {
	j := joined{deps, cloud}
	return []*op.Operation{
		op.Define(op.Def[struct{}]{Name: budgetsName, Description: budgetsDescription, Risk: op.RiskRead, Run: j.budgets}),
		op.Define(op.Def[savingsInput]{Name: savingsName, Description: savingsDescription, Risk: op.RiskRead, Run: j.savings}),
		op.Define(op.Def[priceInput]{Name: "cost_price", Description: priceDescription, Risk: op.RiskRead, Run: j.price}),
	}
}

// withoutEmptyColumns returns a table without the columns that no row fills.
func withoutEmptyColumns(name string, columns []string, rows [][]string) (string, []string, [][]string) {
	var kept []string
	packed := make([][]string, len(rows))
	for at, column := range columns {
		filled := false
		for _, row := range rows {
			filled = filled || row[at] != ""
		}
		if !filled {
			continue
		}
		kept = append(kept, column)
		for i, row := range rows {
			packed[i] = append(packed[i], row[at])
		}
	}
	return name, kept, packed
}
