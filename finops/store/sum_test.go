package store

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"yclens/finops/export"
	"yclens/finops/period"
	"yclens/internal/clickhouse"
	"yclens/internal/testenv"
)

const awkward = `o'k\ "?" {a:String} $1`

var estate = []charge{
	{day: 1, folder: "prod", folderName: "old name", resource: "vm1", skuName: "Ядра", cost: "10.5", credit: "-0.5", team: "ml", env: "live"},
	{day: 8, folder: "prod", folderName: "new name", resource: "vm1", skuName: "Cores", cost: "20", team: "web", env: "live"},
	{day: 9, folder: "prod", service: "storage", sku: "disk", resource: "disk1", cost: "0.000000000000000001", team: "ml"},
	{day: 8, folder: "dev", folderName: "new name", resource: "vm2", cost: "1", credit: "-41", team: awkward},
	{day: 8, service: "support", sku: "plan", cost: "7"},
}

func TestSumsAgreeInEveryTableAndLayout(t *testing.T) {
	testenv.EachClickHouse(t, func(t *testing.T, db *clickhouse.DB) {
		s := New(db)
		wantSum(t, s, by(), "")
		mustImport(t, s, exportFile("a.csv", 0, charge{day: 8, folder: "dev", resource: "gone", cost: "999", team: "gone"}))
		mustImport(t, s, exportFile("a.csv", 1, estate...))
		team := Label("team")
		with := func(q Query, change func(*Query)) Query { change(&q); return q }
		filtered := func(q Query, f Filter) Query { q.Filter = f; return q }
		const tiny = "0.000000000000000001"
		for _, c := range []struct {
			query Query
			want  string
		}{
			{by(), "=-2.999999999999999999"},
			{by(Folder), "dev=-40 prod=30.000000000000000001 =7"},
			{by(Service, SKU), "compute/cpu=-10 support/plan=7 storage/disk=" + tiny},
			{by(Resource), "vm2=-40 vm1=30 =7 disk1=" + tiny},
			{by(team), awkward + "=-40 web=20 ml=10.000000000000000001 =7"},
			{by(Label("env"), Folder), "/dev=-40 live/prod=30 /=7 /prod=" + tiny},
			{by(Label("env"), team), "/" + awkward + "=-40 live/web=20 live/ml=10 /=7 /ml=" + tiny},
			{by(Label("absent")), "=-2.999999999999999999"},
			{filtered(by(Service), Only(team, "ml", awkward)), "compute=-30 storage=" + tiny},
			{filtered(by(SKU), Only(team, awkward, "")), "cpu=-40 plan=7"},
			{filtered(by(Folder), Only(team, "web", "")), "prod=20 =7"},
			{filtered(by(), Only(team, "web", "")), "=27"},
			{filtered(by(team), Only(team, "").And(Only(Folder, ""))), "=7"},
			{filtered(by(team), Only(Folder, "prod").And(Only(Service, "compute"))), "web=20 ml=10"},
			{filtered(by(), Only(Folder)), ""},
			{with(by(Folder), func(q *Query) { q.Scope = InFolders("dev", "") }), "dev=-40"},
			{with(by(team), func(q *Query) { q.Scope = Scope{} }), ""},
			{with(by(), func(q *Query) { q.Grain, q.To = Weekly, september+7 }), "2026-08-31=10 2026-09-07=-13"},
			{with(by(Resource), func(q *Query) { q.Top, q.Basis = 2, Gross }), "vm1=30.5 =7"},
			{with(by(Resource), func(q *Query) { q.From = september + 1 }), "vm2=-40 vm1=20 =7 disk1=" + tiny},
			{with(by(team), func(q *Query) { q.From, q.To = september+1, september+7 }), awkward + "=-40 web=20 =7"},
			{with(filtered(by(SKU), Only(Resource, "vm1")), func(q *Query) { q.Grain = Daily }), "2026-09-01/cpu=10 2026-09-08/cpu=20"},
			{with(by(team, Resource), func(q *Query) { q.Top = 2 }), awkward + "/vm2=-40 web/vm1=20"},
		} {
			wantSum(t, s, c.query, c.want)
		}

		top, err := snap(t, s).Sum(t.Context(), with(by(Resource), func(q *Query) { q.Top = 1 }))
		check(t, err)
		if total := top.Totals["RUB"]; total.Groups != 4 || total.On(Net).String() != "-2.999999999999999999" {
			t.Errorf("the total under a top is %+v", total)
		}
		wantDictionaries(t, snap(t, s))
	})
}

func wantDictionaries(t *testing.T, snapshot *Snapshot) {
	prod := InFolders("prod")
	dictionary, err := snapshot.Dictionary(t.Context(), prod)
	check(t, err)
	values, err := snapshot.Values(t.Context(), prod, Label("team"), Containing(""), 10)
	check(t, err)
	resources, err := snapshot.Resources(t.Context(), ResourceQuery{Scope: prod, Fitting: Containing("VM")})
	check(t, err)
	last := september + 8
	for _, diff := range []string{
		cmp.Diff(&Dictionary{
			Entries: map[Dimension][]Entry{
				Account: {{"acc", "", september, last}},
				Folder:  {{"prod", "new name", september, last}},
				Service: {{"compute", "", september, last - 1}, {"storage", "", last, last}},
				SKU:     {{"cpu", "Cores", september, last - 1}, {"disk", "", last, last}},
			},
			LabelKeys: []string{"env", "team"}, Currencies: []string{"RUB"},
		}, dictionary, cmpopts.IgnoreUnexported(Dictionary{})),
		cmp.Diff([]string{"ml", "web"}, values),
		cmp.Diff([]ResourceInfo{{
			Entry: Entry{"vm1", "", september, last - 1}, Account: "acc", Folder: "prod", Service: "compute",
			Labels: map[string]string{"team": "web", "env": "live"},
		}}, resources),
	} {
		if diff != "" {
			t.Error(diff)
		}
	}
}

func TestCurrenciesAndUnitsAreNeverAdded(t *testing.T) {
	s := newStore(t)
	mustImport(t, s, textFile("a.csv", `billing_account_id,date,currency,sku_id,pricing_quantity,pricing_unit,cost,credit
a,2026-09-01,RUB,cpu,2,core*hour,5,0
a,2026-09-02,RUB,cpu,3,core*hour,5,0
b,2026-09-01,USD,disk,1,gbyte,1,0
b,2026-09-02,USD,disk,1,tbyte,1,0
b,2026-09-02,USD,disk,1,mbyte,1,0
`))
	result, err := snap(t, s).Sum(t.Context(), by(SKU))
	check(t, err)
	var got []string
	for _, row := range result.Rows {
		got = append(got, row.Currency+" "+row.Cost.String()+" "+row.Quantity.String()+" "+row.Unit)
	}
	q := by(Resource)
	q.Top = 1
	wantSum(t, s, q, "=10 =3")
	wantSum(t, s, by(Label("team")), "=10 =3")
	if diff := cmp.Diff([]string{"RUB 10 5 core*hour", "USD 3 0 "}, got); diff != "" {
		t.Error(diff)
	}
}

func TestPublicFOCUSSample(t *testing.T) {
	files, err := export.FilesAt(testenv.SharedPath(t, "data/billing/focus_sample.csv"))
	check(t, err)
	s := newStore(t)
	mustImport(t, s, files...)
	q := Query{From: period.Date(2024, 9, 1), To: period.Date(2024, 9, 30), Scope: Everything}
	wantSum(t, s, q, "=20.52022672899")
	q.By = []Dimension{Label("environment")}
	wantSum(t, s, q, "dev=18.20324140013 prod=2.0428208422 =0.27416448666")
	q.By, q.Top = []Dimension{Service}, 2
	wantSum(t, s, q, "Amazon Elastic Compute Cloud=16.0416930505 Azure Kubernetes Service=1.58088")
	result, err := snap(t, s).Sum(t.Context(), q)
	check(t, err)
	if credit := result.Totals["USD"].Credit.String(); credit != "-2.6137" {
		t.Errorf("credit = %s", credit)
	}
}

func TestDeletedFolderKeepsItsLastName(t *testing.T) {
	s := newStore(t)
	mustImport(t, s, exportFile("a.csv", 0,
		charge{day: 1, folder: "f", folderName: "first", cost: "1"},
		charge{day: 2, folder: "f", folderName: "last", cost: "1"},
		charge{day: 3, folder: "f", cost: "1"}))
	dictionary, err := snap(t, s).Dictionary(t.Context(), Everything)
	check(t, err)
	if name := dictionary.Name(Folder, "f"); name != "last" {
		t.Errorf("the folder is called %q", name)
	}
}
