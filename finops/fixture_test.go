package finops

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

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
	currency, quantity                         string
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
	for d := p.From; d <= p.To; d++ {
		for _, c := range charges {
			c.day = d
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
		volume_incentive_credit cud_credit misc_credit label.user_labels.team label.user_labels.env label.user_labels.secret exported_at`))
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
			cmp.Or(c.skuID, id(sku)), sku, c.day.String(), cmp.Or(c.currency, "RUB"), c.quantity, "hour", c.cost, c.credit(),
			c.grant, c.volume, c.commitment, c.otherwise, c.team, c.env, c.secret, c.exported.Format(time.RFC3339),
		})
	}
	out.Flush()
	return text.String()
}

// A desk is a store with the operations on it, asked by one caller at one moment.
type desk struct {
	t       *testing.T
	store   *store.Store
	deps    Deps
	now     time.Time
	folders []string
	cache   op.Cache
	budget  int
}

func newDesk(t *testing.T, today string, charges ...[]charge) desk {
	return deskOn(t, testenv.Open(t, testenv.HTTP(t)), today, charges...)
}

func deskOn(t *testing.T, db *clickhouse.DB, today string, charges ...[]charge) desk {
	d := desk{t: t, store: store.New(db), budget: op.DefaultBudget}.on(today)
	d.deps.Store = d.store
	if len(charges) > 0 {
		d.load("all.csv", charges...)
	}
	return d
}

// on moves to noon of a day in Moscow.
func (d desk) on(today string) desk {
	d.now = day(today).Time().Add(9 * time.Hour)
	return d
}

func (d desk) as(folders ...string) desk {
	d.folders = folders
	return d
}

func (d desk) in(t *testing.T) desk {
	d.t = t
	return d
}

func (d desk) load(name string, charges ...[]charge) {
	d.t.Helper()
	d.loadText(name, exportText(slices.Concat(charges...)))
}

func (d desk) loadText(name, text string) {
	d.t.Helper()
	file := export.TextFile(name, d.now, text)
	if _, err := d.store.Import(d.t.Context(), []export.File{file}, store.ImportOptions{}); err != nil {
		d.t.Fatal(err)
	}
}

// try makes a call written as "cost_x; key=value; key=value".
func (d desk) try(line string) (*op.Reply, error) {
	words, args := strings.Split(line, "; "), map[string]string{}
	for _, word := range words[1:] {
		key, value, _ := strings.Cut(word, "=")
		args[key] = value
	}
	operations := Operations(d.deps)
	encoded, _ := json.Marshal(args)
	request, err := operations[slices.IndexFunc(operations, func(o *op.Operation) bool { return o.Name == words[0] })].Bind(encoded)
	if err != nil {
		return nil, err
	}
	call := &op.Call{ID: "k3f9x2ab", Now: d.now, Started: d.now, Scope: op.Scope{Folders: d.folders}, Budget: d.budget, Cache: d.cache}
	reply, err := request.Run(d.t.Context(), call)
	if err != nil {
		return nil, err
	}
	return call.Finish(words[0], reply), nil
}

func (d desk) ask(line string) *op.Reply {
	d.t.Helper()
	reply, err := d.try(line)
	if err != nil {
		d.t.Fatalf("%s: %v", line, err)
	}
	return reply
}

// text returns what a model reads, of a reply or an error, without the line of origin.
func (d desk) text(line string) string {
	d.t.Helper()
	reply, err := d.try(line)
	if op.CodeOf(err) == op.Internal {
		d.t.Fatalf("%s: %v", line, err)
	}
	if err != nil {
		return op.AsError(err).Text()
	}
	text := reply.Text()
	return text[:strings.LastIndex(text, "source: ")]
}

// want checks a call's text against wants in the form of optest.Mismatches.
func (d desk) want(line string, wants ...string) {
	d.t.Helper()
	text := d.text(line)
	if mismatches := optest.Mismatches(text, wants...); mismatches != nil {
		d.t.Errorf("%s on %s: want %q in:\n%s", line, period.Today(d.now), mismatches, text)
	}
}
