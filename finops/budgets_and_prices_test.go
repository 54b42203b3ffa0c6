package finops

import (
	"context"
	"testing"

	"github.com/shopspring/decimal"

	"yclens/finops/store"
	"yclens/internal/op"
	"yclens/internal/op/optest"
)

// stubBilling returns the accounts and prices that it was given.
type stubBilling struct {
	BillingAPI
	accounts []Account
	prices   []Price
}

func (c stubBilling) Accounts(context.Context, *op.Call, []string) ([]Account, error) {
	return c.accounts, nil
}
func (c stubBilling) Prices(context.Context, *op.Call, string) ([]Price, error) { return c.prices, nil }

var amountOf = decimal.RequireFromString

// wantWithBilling is want for the operations that read the billing API.
func (f fixture) wantWithBilling(billing BillingAPI, name, args string, parts ...string) {
	f.t.Helper()
	f.deps.Billing = billing
	caller := optest.Caller{Operations: CloudOperations(f.deps), Now: f.now, Folders: f.folders, Dimensions: f.limits, Cache: &optest.Cache{}}
	for range 2 { // the second answer is read back from the cache
		reply, err := caller.Call(f.t.Context(), name, args)
		text := ""
		if err != nil {
			text = op.AsError(err).Text()
		} else {
			text = reply.Text()
		}
		if mismatches := optest.Mismatches(text, parts...); len(mismatches) > 0 {
			f.t.Errorf("%s %s: want %q in:\n%s", name, args, mismatches, text)
			return
		}
	}
}

func TestBudgets(t *testing.T) {
	t.Parallel()
	// Each day costs 100 in prod, 30 of it after a commitment's discount of 20 in dev, and 10 outside any cloud.
	f := newFixture(t, "2026-09-11", daily("2026-06-01..2026-09-10",
		charge{folder: "prod", cost: "100"}, charge{folder: "dev", service: "Storage", cost: "50", commitment: "-20"}, charge{cost: "10"}))
	monthly := func(name, amount string, basis store.Basis, folders ...string) Budget {
		b := Budget{Name: name, Amount: amountOf(amount), Basis: basis, Resets: "month", End: "2026-12-31"}
		if folders != nil {
			b.Clouds = map[string][]string{"id-sky": folders}
		}
		return b
	}
	account := Account{ID: "id-main", Name: "main", Currency: "RUB", Balance: amountOf("1470"), Budgets: []Budget{
		monthly("all", "5000", store.Net),
		monthly("prod", "2050", store.Gross, "id-prod"),
		monthly("dev-gross", "420", store.Gross, "id-dev"),
		monthly("dev-net", "1000", store.Net, "id-dev"),
		monthly("both", "9000", store.Net, "id-dev", "id-prod"),
		monthly("elsewhere", "1", store.Net, "id-unbilled"),
		{Name: "cloud", Amount: amountOf("9000"), Basis: store.Net, Resets: "month", Clouds: map[string][]string{"id-sky": nil, "id-other": {"id-x"}}},
		{Name: "storage", Amount: amountOf("9000"), Basis: store.Net, Resets: "quarter", Services: []string{"id-Storage"}},
		{Name: "project", Amount: amountOf("20000"), Basis: store.Net, Start: "2026-08-01", End: "2026-10-31"},
		{Name: "later", Amount: amountOf("1"), Basis: store.Net, Start: "2026-10-01", End: "2026-10-31"},
		{Name: "low", Amount: amountOf("1000"), End: "2026-12-31"},
	}}
	cloud := stubBilling{accounts: []Account{account}}
	f.wantWithBilling(cloud, "cost_budgets", `{}`,
		"balance: 1470.00 RUB", "estimated days_left: 10",
		"all|2026-09-01..2026-09-30|net|5000.00|1400.00|28.0||4200.00|",
		"prod|2026-09-01..2026-09-30|gross|2050.00|1000.00|48.8||3000.00|2026-09-21",
		"dev-gross|2026-09-01..2026-09-30|gross|420.00|500.00|119.0|2026-09-09|1500.00|",
		"dev-net|2026-09-01..2026-09-30|net|1000.00|300.00|30.0||900.00|",
		"cloud|2026-09-01..2026-09-30|net|9000.00|1300.00",
		"storage|2026-07-01..2026-09-30|net|9000.00|2160.00|24.0||2760.00|",
		"project|2026-08-01..2026-10-31|net|20000.00|5740.00|28.7||12880.00|",
		"low||low balance|1000.00|||||2026-09-14",
		"!later", "1 not running today", "!elsewhere", "1 on folders with no billing rows")
	f.as("dev").wantWithBilling(cloud, "cost_budgets", `{}`,
		"budgets: 2", "dev-net|2026-09-01..2026-09-30|net|1000.00|300.00", "!balance:", "!days_left", "!all|", "!both|", "!storage|", "!cloud|", "!low|", "!left out")
	f.wantWithBilling(stubBilling{}, "cost_budgets", `{}`, "complete: false", "1 billed account that", "!budgets: 0")

	account.Balance = amountOf("-5")
	f.wantWithBilling(stubBilling{accounts: []Account{account}}, "cost_budgets", `{}`, "!days_left", "low||low balance|1000.00|||already")
	f.on("2026-11-20").wantWithBilling(cloud, "cost_budgets", `{}`, "all|2026-11-01..2026-11-30|net|5000.00", "unknown, not zero", "!days_left")
}

func TestABudgetCountsOnlyItsOwnAccount(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "2026-09-11", daily("2026-09-01..2026-09-10", charge{folder: "prod", cost: "100"}, charge{account: "second", folder: "lab", cost: "7"}))
	account := Account{ID: "id-main", Currency: "RUB", Budgets: []Budget{{Name: "all", Amount: amountOf("5000"), Basis: store.Net, Resets: "month"}}}
	f.wantWithBilling(stubBilling{accounts: []Account{account}}, "cost_budgets", `{}`, "all|2026-09-01..2026-09-30|net|5000.00|1000.00|20.0")
}

func TestRecentChargesAreThoseOfTheLastFinishedDay(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "2026-09-11",
		daily("2026-09-01..2026-09-09", charge{folder: "prod", resource: "resized", cost: "99"}),
		daily("2026-09-10", charge{folder: "prod", resource: "resized", cost: "10", volume: "-1", grant: "-9"}),
		daily("2026-09-11", charge{folder: "prod", resource: "resized", cost: "4"}))
	for _, c := range []struct {
		fixture fixture
		want    string
	}{{f, "9"}, {f.as("dev"), "0"}, {f.on("2026-10-20"), "0"}} {
		call := optest.Caller{Now: c.fixture.now, Folders: c.fixture.folders}.NewCall()
		all, err := f.deps.ResourceFilter(t.Context(), call, "", nil)
		if err != nil {
			t.Fatal(err)
		}
		recent, err := all.RecentCharges(t.Context(), call, "cost_savings", []string{"resized"}, Wholes{})
		got := "0"
		for _, line := range recent.ByResource["resized"].Lines {
			got = line.Amount.String()
		}
		if err != nil || got != c.want || recent.Covered != (c.want != "0") {
			t.Errorf("on %s in %v: got %+v, %v; want %s", c.fixture.now, c.fixture.folders, recent, err, c.want)
		}
	}
}
