package finops

import (
	"context"
	"time"

	"yclens/internal/op"
)

// Cloud is what the billing export does not say. Its methods answer within the rights of the call.
type Cloud interface {
	// Accounts returns those of the billing accounts with these ids that the cloud shows, with their budgets.
	Accounts(ctx context.Context, call *op.Call, ids []string) ([]Account, error)
	// Prices returns the price list in a currency. Nobody may modify it.
	Prices(ctx context.Context, call *op.Call, currency string) ([]Price, error)
	// Waste finds the given kinds of waste, or all, in the named folders, or all. It says in reply what it could not check.
	Waste(ctx context.Context, call *op.Call, folders, kinds []string, reply *op.Reply) ([]Waste, error)
}

// joined answers from billing rows and the cloud together.
type joined struct {
	Deps
	cloud Cloud
}

// CloudOperations returns the cost operations that also need the cloud.
func CloudOperations(deps Deps, cloud Cloud) []*op.Operation {
	j := joined{deps, cloud}
	return withSpares([]*op.Operation{
		op.Define(op.Def[struct{}]{Name: budgetsName, Description: budgetsDescription, Risk: op.RiskRead, Service: Service, Lifetime: 5 * time.Minute, Run: j.budgets}),
		op.Define(op.Def[savingsInput]{Name: savingsName, Description: savingsDescription, Risk: op.RiskRead, Service: Service, Lifetime: 24 * time.Hour, Run: j.savings}),
		op.Define(op.Def[priceInput]{Name: "cost_price", Description: priceDescription, Risk: op.RiskRead, Service: Service, Run: j.price}),
	})
}
