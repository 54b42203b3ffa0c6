package finops

import (
	"context"
	"slices"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/op"
)

// A tariff is the prices that apply to a caller, with a note if contract prices may be missing from them.
type tariff struct {
	prices []Price
	note   string
}

func isLimited(role op.Scope) bool { return role.Restricted() || len(role.Dimensions) > 0 }

// tariff returns a billing account's prices, or list prices if account is empty. Contract prices are a fact
// about the whole account, so a limited role gets list prices.
func (d Deps) tariff(ctx context.Context, call *op.Call, currency, account string) (t tariff, err error) {
	switch {
	case isLimited(call.Scope):
		t.note = "A limited role gets list prices; contract prices may be lower."
	case account != "":
		t.prices, err = d.Billing.ContractPrices(ctx, call, currency, account)
		if !slices.Contains([]op.Code{op.UpstreamDenied, op.NotFound}, op.CodeOf(err)) {
			return t, err
		}
		call.InputFailed()
		t.note = "Contract prices were not read, so these are list prices. The credential needs billing.accounts.viewer on the billing account."
	}
	t.prices, err = d.Billing.Prices(ctx, call, currency)
	return t, err
}

// tariffFor returns the prices of the named account or, with no name, of the only one that is billed in the currency.
func (d Deps) tariffFor(ctx context.Context, call *op.Call, currency, name string) (tariff, error) {
	if isLimited(call.Scope) {
		return d.tariff(ctx, call, currency, "")
	}
	accounts, err := d.accountsBilledIn(ctx, call, currency, name)
	if err != nil && name != "" {
		return tariff{}, err
	}
	if len(accounts) == 1 {
		return d.tariff(ctx, call, currency, accounts[0])
	}
	t, listErr := d.tariff(ctx, call, currency, "")
	switch {
	case t.note != "":
	case err != nil:
		t.note = "Contract prices were not read, as the billing data that names the account is unavailable."
	case len(accounts) > 1:
		t.note = "Several billing accounts are loaded; give account for the contract prices of one."
	}
	return t, listErr
}

// accountsBilledIn returns the ids of the Yandex Cloud accounts with billing rows in a currency, or the id of the named one.
func (d Deps) accountsBilledIn(ctx context.Context, call *op.Call, currency, name string) (ids []string, err error) {
	// The view is not opened as usual, because the export is not a source of the reply.
	v := &view{scope: store.Everything, today: period.Today(call.Now)}
	if v.snapshot, err = d.Store.Snapshot(ctx); err != nil {
		call.InputFailed()
		return nil, err
	}
	call.DependsOn(func(ctx context.Context) bool {
		current, err := d.Store.Snapshot(ctx)
		return err == nil && current.Version == v.snapshot.Version
	})
	if name != "" {
		if v.dictionary, err = v.snapshot.Dictionary(ctx, v.scope); err != nil {
			return nil, err
		}
		id, err := v.entry(store.Account, name)
		return []string{id}, err
	}
	for id, account := range v.coverage(nil).accounts {
		if account.currencies[currency] {
			ids = append(ids, id)
		}
	}
	return ids, nil
}
