package finops

import (
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"yclens/cache"
	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/clickhouse"
	"yclens/internal/o200k"
	"yclens/internal/op"
	"yclens/internal/testenv"
	"yclens/toolindex"
)

// typicalCalls has one call of every operation, in their order.
var typicalCalls = []string{
	"cost_summary", "cost_breakdown", "cost_trend", "cost_compare; top=5", "cost_forecast", "cost_anomalies",
	"cost_resource; id=dev-0", "cost_allocation; label=team", "cost_statement", "cost_scope", "cost_commitments",
}

var allCalls = slices.Concat(typicalCalls, []string{
	"cost_summary; period=last_month; top=1", "cost_breakdown; by=folder,sku; top=3", "cost_breakdown; by=resource; basis=gross; top=2",
	"cost_breakdown; by=label.team,account; period=2026", "cost_trend; period=2026-Q3; by=folder; top=1", "cost_trend; step=week; by=resource",
	"cost_compare; period=last_month; by=resource; top=2", "cost_forecast; until=year", "cost_allocation; label=team; split=proportional; top=1",
	"cost_allocation; label=team; split=even; shared=label.team=(none)", "cost_statement; invoice_total=5 RUB; verify=true",
	"cost_summary; by=label.team,account", "cost_forecast; by=label.team,service; top=2", "cost_statement; by=folder; top=1",
	"cost_compare; only=new; period=2026-08; by=resource", "cost_compare; only=gone; by=folder", "cost_compare; period=last_week; by=resource,sku",
	"cost_breakdown; by=resource; filter=service=Storage", "cost_scope; list=sku", "cost_scope; list=label.team", "cost_scope; list=label", "cost_scope; query=r", "cost_scope; list=resource; query=-",
})

// mixedEstate returns three months of odd amounts: those of the folder dev, and all the others.
func mixedEstate() (dev, others []charge) {
	random := rand.New(rand.NewPCG(1, 2))
	amount := func(around float64) string { return fmt.Sprintf("%.10f", around*(1+random.Float64()/10)) }
	for _, c := range daily("2026-07-15..2026-10-20", charge{}) {
		for i, service := range []string{"Compute", "Storage", "Network"} {
			c.service, c.sku, c.quantity, c.team = service, service+" unit", amount(24), []string{"ml", "web", ""}[i]
			own, foreign := c, c
			own.folder, own.resource, own.cost, own.grant = "dev", fmt.Sprint("dev-", i), amount(90), amount(-3)
			foreign.folder, foreign.resource, foreign.cost, foreign.volume = "hidden", fmt.Sprint("hidden-", i), amount(7000), amount(-50)
			foreign.team, foreign.secret = "hidden"+c.team, "hidden"
			if c.day == day("2026-10-07") && i == 1 {
				own.cost, foreign.cost = amount(900), amount(70000)
			}
			dev, others = append(dev, own), append(others, foreign)
		}
		others = append(others,
			charge{day: c.day, service: "hidden support", sku: "hidden plan", cost: amount(100)},
			charge{day: c.day, account: "hidden account", currency: "USD", folder: "hidden abroad", resource: "hidden-usd", team: "ml", cost: amount(5)})
	}
	// An account that opened and closed, and a resource that was in another folder first.
	others = append(others, daily("2026-08-10..2026-09-25", charge{account: "hidden closed", folder: "hidden gone", cost: "1"})...)
	others = append(others, daily("2026-07-15..2026-07-20", charge{folder: "hidden before", resource: "dev-0", team: "hidden", secret: "hidden", cost: "1"})...)
	return dev, others
}

// checkSums checks that every amount column adds up to the total of its currency.
func checkSums(t *testing.T, reply *op.Reply) {
	t.Helper()
	for _, table := range reply.Tables {
		kind, currency := table.Name[:max(0, len(table.Name)-3)], table.Name[max(0, len(table.Name)-3):]
		totals := map[string]op.Value{
			"amount": reply.Facts.Get("total"), "before": reply.Facts.Get("before"), "change": reply.Facts.Get("change"),
			"spent": reply.Facts.Get("spent"), "estimated_total": reply.Estimates.Get("total"), "shared": reply.Facts.Get("shared"),
		}
		for column, total := range totals {
			money, _ := total.(op.Money)
			if cells := table.Column(column); cells != nil && kind != "movers " && kind != "unlabelled " && exact(cells...).Cmp(exact(money[currency])) != 0 {
				t.Errorf("%s of table %s adds up to %s, not %v, in:\n%s", column, table.Name, exact(cells...).FloatString(2), total, reply.Text())
			}
		}
	}
}

func TestEveryOperationOnEveryKindOfServer(t *testing.T) {
	t.Parallel()
	dev, others := mixedEstate()
	want := op.Money{}
	for _, currency := range []string{"RUB", "USD"} {
		sum := new(big.Rat)
		for _, c := range slices.Concat(dev, others) {
			if (c.currency == "USD") == (currency == "USD") && period.Month(day("2026-09")).Contains(c.day) {
				sum.Add(sum, exact(c.cost, c.credit()))
			}
		}
		want[currency] = sum.FloatString(2)
	}
	testenv.EachClickHouse(t, func(t *testing.T, db *clickhouse.DB) {
		f := fixtureOn(t, db, "2026-10-20", dev, others)
		for _, line := range allCalls {
			checkSums(t, f.mustCall(line))
		}
		for _, line := range []string{"cost_summary", "cost_breakdown", "cost_trend", "cost_compare", "cost_allocation; label=team"} {
			f.want(line+"; period=2026-09", "total: "+want.String())
		}
		f.want("cost_statement", "total: "+want.String())
		f.want("cost_anomalies", "anomalies: 1", "spike|2026-10-07", "Storage|hidden|Storage unit|hidden-1")
	})
}

func TestSweeps(t *testing.T) {
	t.Parallel()
	dev, others := mixedEstate()
	whole := newFixture(t, "2026-10-20", dev, others)

	t.Run("every operation is called", func(t *testing.T) {
		for i, operation := range Operations(Deps{}) {
			if name, _, _ := strings.Cut(typicalCalls[i], ";"); name != operation.Name {
				t.Errorf("%s has no typical question", operation.Name)
			}
		}
	})

	// Whatever a reply holds, it cannot leak if it is the same with and without the other rows.
	t.Run("a limited role cannot tell that other rows exist", func(t *testing.T) {
		wide, alone := whole.in(t), newFixture(t, "2026-10-20", dev).as("dev")
		wide.cache = newCache(t)
		for _, line := range append([]string{
			"cost_breakdown; filter=folder=hidden", "cost_breakdown; filter=folder=id-hidden", "cost_breakdown; filter=folder=(none)",
			"cost_breakdown; by=label.secret", "cost_trend; filter=label.team=hiddenml", "cost_summary; filter=service=hidden support",
			"cost_compare; filter=resource=hidden-0", "cost_resource; id=hidden-0", "cost_resource; id=hid", "cost_allocation; label=secre",
			"cost_allocation; label=team; shared=folder=hidden", "cost_statement; filter=account=hidden account", "cost_statement; invoice_total=1 USD",
			"cost_forecast; filter=sku=hidden plan", "cost_anomalies; filter=cloud=x", "cost_scope; list=account", "cost_scope; list=label.secret",
			"cost_summary; by=folder,resource", "cost_summary; by=label.secret", "cost_statement; by=account,resource", "cost_statement; by=label.secret",
			"cost_forecast; by=folder,account; period=next_month", "cost_forecast; by=label.secret", "cost_allocation; by=label.secret", "cost_scope; by=folder",
			"cost_resource; id=dev-0; by=folder,label.team", "cost_resource; id=dev-0; filter=folder=hidden", "cost_resource; id=hidden-0; by=folder",
		}, allCalls...) {
			wide.text(line) // warms the cache
			if got, want := wide.as("dev").text(line), alone.text(line); got != want {
				t.Errorf("%s: got\n%swant\n%s", line, got, want)
			}
		}
	})

	t.Run("nor can a role that is limited to a team", func(t *testing.T) {
		const rules = `{team: {from: [label.team], aliases: {ml: [web]}, rules: [{filter: folder=dev, value: ml}]}}`
		others := slices.DeleteFunc(slices.Clone(others), func(c charge) bool { return c.team == "ml" })
		wide, alone := newFixture(t, "2026-10-20", dev, others).with(rules), newFixture(t, "2026-10-20", dev).with(rules).limitedTo("team", "ML")
		wide.cache = newCache(t)
		for _, line := range append([]string{
			"cost_breakdown; by=team,workload", "cost_breakdown; filter=team=hidden", "cost_breakdown; filter=team=hid*", "cost_summary; filter=team!=ml",
			"cost_breakdown; filter=team=(none)", "cost_breakdown; filter=folder=hid*", "cost_trend; filter=label.team=hid*", "cost_summary; filter=resource=hid*",
			"cost_summary; filter=workload=hidden-0", "cost_summary; filter=workload=h*", "cost_resource; id=hidden-0", "cost_scope; list=team", "cost_scope; list=account",
			"cost_allocation; label=team; split=even; shared=folder!=dev", "cost_allocation; label=team; split=proportional; filter=folder=dev",
			"cost_statement; invoice_total=1 USD", "cost_forecast; by=team", "cost_anomalies; filter=team=ml", "cost_compare; by=team",
		}, slices.DeleteFunc(slices.Clone(allCalls), func(line string) bool { return strings.Contains(line, "split=proportional") })...) {
			wide.text(line) // warms the cache
			if got, want := wide.limitedTo("team", "ML").text(line), alone.text(line); got != want {
				t.Errorf("%s: got\n%swant\n%s", line, got, want)
			}
		}
	})

	t.Run("no data is never zero", func(t *testing.T) {
		for _, f := range []fixture{newFixture(t, "2026-10-20"), whole.in(t).as("unbilled"), whole.in(t).on("2026-01-15")} {
			for _, line := range typicalCalls {
				f.want(line, "not zero", "!0.00", "!total", "!anomalies:")
			}
		}
	})

	t.Run("each argument is part of the cache key", func(t *testing.T) {
		f := whole.in(t)
		f.cache = newCache(t)
		other := map[string]string{
			"period": "2026-08..2026-10", "filter": "folder=dev", "basis": "gross", "top": "7", "by": "folder", "cursor": "0", "only": "new", "step": "month",
			"against": "2026-08", "until": "year", "id": "dev-1", "label": "secret", "shared": "folder=dev", "split": "even",
			"month": "2026-08", "invoice_total": "1 RUB", "verify": "true", "list": "sku", "query": "dev", "limit": "3",
		}
		wantCache := func(f fixture, line string, want op.CacheState) {
			if got := f.mustCall(line).Meta.Cache; got != want {
				t.Errorf("%s: a %s, want a %s", line, got, want)
			}
		}
		for i, operation := range Operations(Deps{}) {
			wantCache(f, allCalls[i], op.CacheMiss)
			wantCache(f, allCalls[i], op.CacheHit)
			wantCache(f.on("2026-10-19"), allCalls[i], op.CacheMiss)
			for _, param := range operation.Params {
				value := other[param.Name]
				if param.Name == "per" { // it needs a file, and has a test of its own
					continue
				}
				if operation.Name == statementName && param.Name == "period" {
					value = other["month"]
				}
				wantCache(f, allCalls[i]+"; "+param.Name+"="+value, op.CacheMiss)
			}
		}
		wantCache(f, "cost_breakdown; period=2026-09; filter=folder=dev,service=Compute", op.CacheMiss)
		wantCache(f, "cost_breakdown; period=last_month; filter=service=Compute, folder=dev", op.CacheHit)
	})

	t.Run("replies survive a shared cache and the clock's zone", func(t *testing.T) {
		f, elsewhere := whole.in(t), whole.in(t)
		f.now = period.End(day("2026-10-19")).Add(time.Minute).UTC()
		elsewhere.now, elsewhere.cache = f.now.In(time.FixedZone("", -11*3600)), throughJSON{}
		for _, line := range typicalCalls {
			if got, want := elsewhere.text(line), f.text(line); got != want {
				t.Errorf("%s: got\n%swant\n%s", line, got, want)
			}
		}
	})

	t.Run("a typical reply is within 400 tokens", func(t *testing.T) {
		for _, line := range typicalCalls {
			if tokens := o200k.Count(whole.in(t).as("dev", "hidden").mustCall(line).Text()); tokens > 400 {
				t.Errorf("%s: %d tokens", line, tokens)
			}
		}
	})

	t.Run("a stalled export is noted, also from the cache", func(t *testing.T) {
		f := newFixture(t, "2026-10-20", dev)
		f.cache = newCache(t)
		for _, line := range typicalCalls {
			f.want(line, "!stalled")
		}
		status := store.SyncStatus{CheckedAt: f.now, ChangedAt: f.now.AddDate(-60, 0, 0), StaleAfter: 50 * 365 * 24 * time.Hour}
		if err := f.store.SetSyncStatus(t.Context(), status); err != nil {
			t.Fatal(err)
		}
		for _, line := range typicalCalls {
			f.want(line, "stalled")
		}
	})
}

func TestEverySharedArgumentIsTakenOrExplained(t *testing.T) {
	shared := map[string]string{"period": "2026-09", "filter": "folder=dev", "by": "label.team", "top": "3", "basis": "gross"}
	for _, operation := range append(Operations(Deps{}), CloudOperations(Deps{})...) {
		for name, value := range shared {
			args := map[string]string{name: value}
			for _, param := range operation.Params {
				if param.Required {
					args[param.Name] = "team"
				}
			}
			encoded, _ := json.Marshal(args)
			if _, err := operation.Bind(encoded); err != nil && (!strings.HasPrefix(op.AsError(err).Message, operation.Name+" does not take "+name+"=") || op.AsError(err).Hint == "") {
				t.Errorf("%s %s: %s", operation.Name, encoded, op.AsError(err).Text())
			}
		}
	}
}

func TestDefinitionsFitTheirBudget(t *testing.T) {
	var tools []toolindex.Tool
	for _, operation := range Operations(Deps{}) {
		tools = append(tools, toolindex.Tool{Name: operation.Name, Description: operation.Description, Schema: operation.Schema})
	}
	definitions, err := json.Marshal(toolindex.Definitions(toolindex.MCP, tools, nil, false))
	tokens := o200k.Count(string(definitions))
	if err != nil || tokens > 2000 {
		t.Errorf("the definitions take %d tokens, %v", tokens, err)
	}
	t.Logf("%d tokens", tokens)
}

func newCache(t *testing.T) op.Cache {
	c := cache.New(cache.DefaultConfig(), nil)
	t.Cleanup(c.Close)
	return c
}

// throughJSON hands over each value as another replica would get it.
type throughJSON struct{}

func (throughJSON) Fetch(ctx context.Context, lookup op.Lookup) (op.Entry, error) {
	value, err := lookup.Load(ctx)
	if err != nil {
		return op.Entry{}, err
	}
	encoded, err := json.Marshal(value)
	if err == nil {
		value, err = lookup.Decode(encoded)
	}
	return op.Entry{Value: value}, err
}

// usageAPI maps accounts and days to roubles.
type usageAPI struct {
	BillingAPI
	payable map[string]string
}

func (u usageAPI) Payable(_ context.Context, _ *op.Call, accounts []string, days period.Period) (map[string]decimal.Decimal, error) {
	amount, ok := u.payable[strings.Join(accounts, ",")+" "+days.String()]
	if !ok {
		return nil, op.Errorf(op.NotFound, "no such account")
	}
	return map[string]decimal.Decimal{"RUB": decimal.RequireFromString(amount)}, nil
}
