package finops

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"yclens/internal/op"
	"yclens/internal/op/optest"
)

type noCloud struct{ BillingAPI }

func (noCloud) Accounts(context.Context, *op.Call, []string) ([]Account, error) {
	return nil, op.Errorf(op.Unavailable, "no credential")
}

const plans = `
dimensions: {team: {from: [label.team]}}
budgets:
  - {name: ml, filter: team=ml, monthly: 2050, basis: before_grants}
  - {name: ml-net, filter: team=ML, monthly: 2 000}
  - {name: web, filter: "folder=prod,label.team=web", quarterly: "3,000.00 RUB"}
  - {name: not-lab, filter: "folder!=lab,service=S*", monthly: 99999}
  - {name: misspelt, filter: folder=prdo, yearly: 1}
  - {name: abroad, monthly: 1 USD}
grants:
  - {name: later, amount: 100000, from: 2026-12-01, expires: 2026-12}
  - {name: start, amount: 4440, from: 01.08.2026, expires: 2026-11-30}
  - {name: old, amount: 500, from: 2026-06-01, expires: 2026-07-31}
`

func TestPlansOfTheConfig(t *testing.T) {
	t.Parallel()
	// From August a grant pays 80 of ml's 100 a day. Web costs 50, and 500 on one day.
	f := newFixture(t, "2026-09-11",
		daily("2026-06-01..2026-07-31", charge{folder: "lab", team: "ml", cost: "100"}),
		daily("2026-08-01..2026-09-10", charge{folder: "lab", team: "ml", cost: "100", grant: "-80"}),
		daily("2026-06-01..2026-09-10", charge{folder: "prod", service: "Storage", team: "web", cost: "50"}),
		daily("2026-08-20", charge{folder: "prod", service: "Storage", sku: "Egress", team: "web", cost: "450"})).withConfig(plans)

	t.Run("budgets and grants need no cloud", func(t *testing.T) {
		f := f.in(t)
		// 41 days have used 3,280. The other 1,160 pay for 14.5 days.
		f.wantWithBilling(noCloud{}, "cost_budgets", `{}`, "budgets: 5",
			"ml|2026-09-01..2026-09-30|before_grants|2050.00|1000.00|48.8||3000.00|2026-09-21",
			"ml-net|2026-09-01..2026-09-30|net|2000.00|200.00|10.0||1040.00|",
			"web|2026-07-01..2026-09-30|net|3000.00|4050.00|135.0|2026-08-21|5050.00|",
			"old|500.00|0.00|0.00|500.00|2026-07-31||", "start|4440.00|3280.00|1160.00||2026-11-30|2026-09-25|", "later|100000.00|0.00|100000.00||2026-12-31||97520.00",
			"estimated 30d_bill_after_grants: 4500.00 RUB", "the filter of the budget misspelt", "Not checked: abroad", "No cloud is connected")
		f.limitedTo("team", "ml").wantWithBilling(noCloud{}, "cost_budgets", `{}`, "budgets: 2", "!web", "!start", "!misspelt", "!abroad", "!1040.00")
		f.as("prod").wantWithBilling(noCloud{}, "cost_budgets", `{}`, "budgets: 1", "web|2026-07-01..2026-09-30", "!ml")
		f.withConfig(`grants: [{name: small, amount: 1000, from: 2026-05-30, expires: 2027-01-01}]`).
			wantWithBilling(noCloud{}, "cost_budgets", `{}`, "small|1000.00|1000.00|0.00|2027-01-01|2026-08-13", "Grants paid 2280.00 RUB more")
		f.withConfig(`grants: [{name: big, amount: 9000, from: 2026-05-30, expires: 2026-09-20}]`).
			wantWithBilling(noCloud{}, "cost_budgets", `{}`, "big|9000.00|3280.00|5720.00|2026-09-20|4920.00", "No billing data for 2026-05-30..2026-05-31, so less may be left")
		f.withConfig(`grants: [{name: a, amount: 9000, from: 2026-08-01, expires: 2026-08-31}, {name: b, amount: 300, from: 2026-09-11, expires: 2027-01}]`).
			wantWithBilling(noCloud{}, "cost_budgets", `{}`, "Grants paid 800.00 RUB more", "expected to pay all spend")
		f.withConfig(`{}`).wantWithBilling(noCloud{}, "cost_budgets", `{}`, "error: unavailable")
	})

	t.Run("the forecast gives what is payable", func(t *testing.T) {
		f := f.in(t)
		f.want("cost_forecast", "estimated total: 4500.00 RUB", "estimated payable: 2540.00 RUB", "estimated net_if_no_more_grants: 3700.00 RUB")
		f.want("cost_summary; filter=team=web", "estimated total: 1500.00 RUB", "!payable")
		f.limitedTo("team", "ml").want("cost_forecast", "estimated net_if_no_more_grants: 2200.00 RUB", "!payable")
	})

	t.Run("unit cost", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "orders.csv")
		save := func(content string) {
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		f := f.in(t).withConfig(`units: {orders: {file: "` + path + `"}}`)
		f.cache = newCache(t)
		const trend = "cost_trend; per=Orders; "
		f.want(trend+"period=ytd", "error: unavailable", "no such file", "!"+filepath.Dir(path))
		save("date;value\n01.06.2026;9 000\n01.07.2026;0\n01.09.2026;10\n")
		f.want(trend+"period=ytd", "per_unit: 1.0167 RUB", "2026-06|4500.00|30|9000|0.5", "2026-07|4650.00|31|0|", "2026-09|700.00|10||", "per_unit leaves out 2026-08, 2026-09")
		f.want(trend+"period=2026-06-02..2026-06-30", "!per_unit:")
		f.want(trend+"step=week", "error: invalid_argument")
		save("date,value\n2026-09-09,10\n2026-09-10,25\n")
		f.want(trend+"period=2026-09-09..2026-09-11; filter=folder=prod; step=week", "period: 2026-09-09..2026-09-10", "2026-09-09|100.00|2|35|2.8571")
		f.want("cost_trend; per=users", "error: invalid_argument", "Use one of: orders.")
	})

	t.Run("a digest", func(t *testing.T) {
		actions := func(caller optest.Caller, in DigestRequest, want ...string) {
			t.Helper()
			deps := f.deps
			deps.Billing, caller.Now = noCloud{}, f.now
			digest, err := deps.Digest(t.Context(), caller.NewCall(), "cost_digest", in)
			var got []string
			for _, action := range digest.Actions {
				got = append(got, action.What)
			}
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("%+v: got %q, %v", in, got, err)
			}
		}
		const (
			ml    = "ml is expected to pass its 2050.00 RUB on 2026-09-21; 1000.00 is spent."
			web   = "web passed its 3000.00 RUB on 2026-08-21; 4050.00 is spent."
			grant = "start has 1160.00 RUB left, and is expected to run out on 2026-09-25."
			spike = "Storage in prod: spike, 2026-08-20, from about 50 to 500 RUB a day; mostly Egress."
		)
		actions(optest.Caller{}, DigestRequest{Period: "last_week"}, ml, web, grant)
		actions(optest.Caller{}, DigestRequest{Period: "2026-08", Filter: "label.team=web"}, web, spike)
		actions(optest.Caller{}, DigestRequest{Period: "2026-05-31..2026-06-30", Filter: "folder=lab"}, "There is no billing data for 2026-05-31, so nothing could be checked there.")
		actions(optest.Caller{Without: []string{budgetsName}}, DigestRequest{Period: "2026-08"}, spike)
		actions(optest.Caller{Dimensions: []op.DimensionLimit{{Name: "team", Values: []string{"ml"}}}}, DigestRequest{Period: "2026-08"}, ml,
			"ml-net is expected to pass its 2000.00 RUB on 2026-09-29; 200.00 is spent.") // a limited role's estimates know nothing of grants
	})
}

func TestBadPlansNameTheirSetting(t *testing.T) {
	for text, want := range map[string]string{
		`budgets: [{name: a, monthly: 1}, {name: a, monthly: 1}]`:                "budgets 1",
		`budgets: [{monthly: 1}]`:                                                "budgets 0",
		`budgets: [{name: a}]`:                                                   "budgets 0",
		`budgets: [{name: a, monthly: 1, yearly: 1}]`:                            "budgets 0",
		`budgets: [{name: a, monthly: "300,000"}]`:                               "budgets 0",
		`budgets: [{name: a, monthly: 1, filter: team=ml}]`:                      "budgets 0",
		`budgets: [{name: a, monthly: 1, basis: list}]`:                          "budgets 0",
		`grants: [{name: a, amount: -1, from: 2026-01-01, expires: 2026-02-01}]`: "grants 0",
		`grants: [{name: a, amount: 1, from: today, expires: 2030-02-01}]`:       "grants 0",
		`grants: [{name: a, amount: 1, from: 2026-01-01}]`:                       "grants 0",
		`grants: [{name: a, amount: 1, from: 2026-03-01, expires: 2026-02-01}]`:  "grants 0",
		`units: {orders: {}}`:                                                    "units orders",
	} {
		var config Config
		if err := yaml.Unmarshal([]byte(text), &config); err != nil {
			t.Fatal(err)
		}
		if setting, ok := errors.AsType[*SettingError](config.Validate()); !ok || strings.Join(setting.Path, " ") != want {
			t.Errorf("%s: got %+v, want an error in %s", text, setting, want)
		}
	}
}

func TestIsWrittenWithin(t *testing.T) {
	for filters, want := range map[[2]string]bool{
		{"workload=a,folder!=b,folder!=c", "Workloads=A,workload=x,folder!=b"}: true, {"sku=*a*", "sku=*a*"}: true, {"sku=a", ""}: true,
		{"", "sku=a"}: false, {"sku=a,sku=b", "sku=a"}: false, {"sku!=a", "sku!=a,sku!=b"}: false, {"sku!=a", "sku=a"}: false,
	} {
		if got := (Config{}).isWrittenWithin(filters[0], filters[1]); got != want {
			t.Errorf("%q: got %t", filters, got)
		}
	}
}
