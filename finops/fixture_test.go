package finops

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"yclens/finops/export"
	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/clickhouse"
	"yclens/internal/op"
	"yclens/internal/op/optest"
	"yclens/internal/testenv"
)

// A charge is a row of a Yandex Cloud export. Ids are "id-" and the name unless given.
type charge struct {
	day                                        period.Day
	account, folder, folderID, service         string
	sku, skuID, resource, team, env, secret    string
	currency, quantity, unit, cluster          string
	cost, grant, volume, commitment, otherwise string
	exported                                   time.Time // by default, long after the day
}

func day(text string) period.Day {
	p, err := period.Parse(text, 0)
	if err != nil {
		panic(err)
	}
	return p.From
}

// daily repeats charges on every day of a period.
func daily(days string, charges ...charge) (all []charge) {
	p, _ := period.Parse(days, 0)
	for f := p.From; f <= p.To; f++ {
		for _, c := range charges {
			c.day = f
			all = append(all, c)
		}
	}
	return all
}

// exact adds up decimal texts without the library that the product uses.
func exact(texts ...string) *big.Rat {
	sum := new(big.Rat)
	for _, text := range texts {
		value, ok := new(big.Rat).SetString(cmp.Or(text, "0"))
		if !ok {
			panic("not a number: " + text)
		}
		sum.Add(sum, value)
	}
	return sum
}

func (c charge) credit() string {
	return exact(c.grant, c.volume, c.commitment, c.otherwise).FloatString(18)
}

func exportText(charges []charge) string {
	var text bytes.Buffer
	out := csv.NewWriter(&text)
	_ = out.Write(strings.Fields(`billing_account_id billing_account_name cloud_id cloud_name folder_id folder_name resource_id
		service_id service_name sku_id sku_name date currency pricing_quantity pricing_unit cost credit monetary_grant_credit
		volume_incentive_credit cud_credit misc_credit label.user_labels.team label.user_labels.env label.user_labels.secret exported_at
		label.user_labels.managed-kubernetes-cluster-id`))
	id := func(name string) string { return strings.TrimSuffix("id-"+name, "id-") }
	for _, c := range charges {
		account, service, sku, cloud := cmp.Or(c.account, "main"), cmp.Or(c.service, "Compute"), cmp.Or(c.sku, "vCPU"), ""
		if c.folder != "" {
			cloud = "sky"
		}
		if c.exported.IsZero() {
			c.exported = (c.day + 45).Time()
		}
		_ = out.Write([]string{
			id(account), account, id(cloud), cloud, cmp.Or(c.folderID, id(c.folder)), c.folder, c.resource, id(service), service,
			cmp.Or(c.skuID, id(sku)), sku, c.day.String(), cmp.Or(c.currency, "RUB"), c.quantity, cmp.Or(c.unit, "hour"), c.cost, c.credit(),
			c.grant, c.volume, c.commitment, c.otherwise, c.team, c.env, c.secret, c.exported.Format(time.RFC3339), c.cluster,
		})
	}
	out.Flush()
	return text.String()
}

// A fixture is a store with the operations on it, called by one role at one moment.
type fixture struct {
	t       *testing.T
	store   *store.Store
	deps    Deps
	now     time.Time
	folders []string
	limits  []op.DimensionLimit
	cache   op.Cache
	budget  int
}

func newFixture(t *testing.T, today string, charges ...[]charge) fixture {
	return fixtureOn(t, testenv.Open(t, testenv.HTTP(t)), today, charges...)
}

func fixtureOn(t *testing.T, db *clickhouse.DB, today string, charges ...[]charge) fixture {
	f := fixture{t: t, store: store.New(db), budget: op.DefaultBudget}.on(today)
	f.deps.Store = f.store
	if len(charges) > 0 {
		f.load("all.csv", charges...)
	}
	return f
}

// on moves to noon of a day in Moscow.
func (f fixture) on(today string) fixture {
	f.now = day(today).Time().Add(9 * time.Hour)
	return f
}

func (f fixture) as(folders ...string) fixture {
	f.folders = folders
	return f
}

func (f fixture) limitedTo(dimension string, values ...string) fixture {
	f.limits = append(slices.Clone(f.limits), op.DimensionLimit{Name: dimension, Values: values})
	return f
}

// with puts the dimensions of a YAML text in force.
func (f fixture) with(dimensions string) fixture {
	f.t.Helper()
	return f.withConfig("dimensions:\n  " + strings.ReplaceAll(dimensions, "\n", "\n  "))
}

func (f fixture) withConfig(text string) fixture {
	f.t.Helper()
	var config Config
	if err := errors.Join(yaml.Unmarshal([]byte(text), &config), config.Validate()); err != nil {
		f.t.Fatal(err)
	}
	f.deps.Config = &LiveConfig{}
	f.deps.Config.Set(config)
	return f
}

func (f fixture) in(t *testing.T) fixture {
	f.t = t
	return f
}

func (f fixture) load(name string, charges ...[]charge) {
	f.t.Helper()
	f.loadText(name, exportText(slices.Concat(charges...)))
}

func (f fixture) loadText(name, text string) {
	f.t.Helper()
	file := export.TextFile(name, f.now, text)
	if _, err := f.store.Import(f.t.Context(), []export.File{file}, store.ImportOptions{}); err != nil {
		f.t.Fatal(err)
	}
}

// call makes a call written as "cost_x; key=value; key=value".
func (f fixture) call(line string) (*op.Reply, error) {
	words, args := strings.Split(line, "; "), map[string]string{}
	for _, word := range words[1:] {
		key, value, _ := strings.Cut(word, "=")
		args[key] = value
	}
	operations := Operations(f.deps)
	encoded, _ := json.Marshal(args)
	request, err := operations[slices.IndexFunc(operations, func(o *op.Operation) bool { return o.Name == words[0] })].Bind(encoded)
	if err != nil {
		return nil, err
	}
	call := &op.Call{ID: "k3f9x2ab", Now: f.now, Started: f.now, Scope: op.Scope{Folders: f.folders, Dimensions: f.limits}, Budget: f.budget, Cache: f.cache}
	reply, err := request.Run(f.t.Context(), call)
	if err != nil {
		return nil, err
	}
	return call.Finish(words[0], reply), nil
}

func (f fixture) mustCall(line string) *op.Reply {
	f.t.Helper()
	reply, err := f.call(line)
	if err != nil {
		f.t.Fatalf("%s: %v", line, err)
	}
	return reply
}

// text returns what a model reads, of a reply or an error, without the line of origin.
func (f fixture) text(line string) string {
	f.t.Helper()
	reply, err := f.call(line)
	if op.CodeOf(err) == op.Internal {
		f.t.Fatalf("%s: %v", line, err)
	}
	if err != nil {
		return op.AsError(err).Text()
	}
	text := reply.Text()
	return text[:strings.LastIndex(text, "source: ")]
}

// want checks a call's text with optest.Mismatches.
func (f fixture) want(line string, wants ...string) {
	f.t.Helper()
	text := f.text(line)
	if mismatches := optest.Mismatches(text, wants...); len(mismatches) > 0 {
		f.t.Errorf("%s on %s: want %q in:\n%s", line, period.Today(f.now), mismatches, text)
	}
}
