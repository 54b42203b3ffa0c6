package finops

import (
	"errors"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
)

const teams = `
team:
  from: [label.Team, label.env]
  aliases: {Backend: [back-end, бэкенд]}
  rules:
    - {filter: folder=lab, value: ML}
    - {filter: "folder=la*,service!=Compute", value: never}
    - {filter: folder=lba, value: misspelt}
  shared: [folder=infra]
division:
  rules: [{filter: "team=back-end,team=ml", value: product}]
`

func TestTeamsAndChargeback(t *testing.T) {
	t.Parallel()
	plain := newFixture(t, "2026-10-20", daily("2026-09-30",
		charge{folder: "prod", resource: "vm1", team: "backend", cost: "100"}, charge{folder: "prod", resource: "vm2", team: "Back-End", cost: "50"},
		charge{folder: "prod", resource: "vm3", env: "БЭКЕНД", cost: "50"}, charge{folder: "lab", resource: "vm4", team: "Web", cost: "20"},
		charge{folder: "lab", resource: "vm5", service: "Storage", cost: "70"}, charge{folder: "dev", resource: "vm6", team: "ml", cost: "10"},
		charge{folder: "dev", resource: "vm7", cost: "7"}, charge{folder: "infra", resource: "vm8", cost: "60"}, charge{service: "Support", cost: "30"},
	))
	plain.cache = newCache(t)
	f := plain.with(teams)
	const breakdown, allocation = "cost_breakdown; period=2026-09; ", "cost_allocation; period=2026-09; label=team; "

	t.Run("values", func(t *testing.T) {
		f := f.in(t)
		f.want(breakdown+"by=team", "[RUB] team|amount|share\nBackend|200.00|50.4\n(none)|97.00|24.4\nML|80.00|20.2\nweb|20.00|5.0")
		f.want(breakdown+"by=division", "product|280.00", "(none)|117.00")
		f.want(breakdown+"filter=team=бэкенд", "total: 200.00 RUB")
		f.want(breakdown+"filter=team!=b*,team!=(none)", "total: 100.00 RUB")
		f.want(breakdown+"filter=team=misspelt", "Nothing that matches was billed")
		f.want(breakdown+"filter=team=bakend", "error: invalid_argument", "Nearest: Backend")
		plain.in(t).want(breakdown+"by=team", "error: invalid_argument", "That is a label: write label.team.")
		f.with(`{team: {from: [label.team]}}`).want(breakdown+"by=team", "backend|100.00", "back-end|50.00")
	})

	t.Run("scope", func(t *testing.T) {
		f.in(t).want("cost_scope", "team|Backend, ML, web|75.6", "division|product|70.5", "no charge matches: folder=lba.", "!look like")
		f.in(t).as("lab").want("cost_scope", "team|ML, web|100.0", "!no charge matches", "!Backend")
		f.in(t).with(`{team: {from: [label.team, label.env]}}`).want("cost_scope", "look like one: back-end, backend, бэкенд.")
		f.in(t).with(`{team: {from: [label.taem], rules: [{filter: folder!=prd, value: a}]}}`).want("cost_scope", "no charge matches: what folder!=prd excludes; label.taem.")
		plain.in(t).want("cost_scope; list=label.team", "look like one: Back-End, backend.")
	})

	t.Run("one bill however it is asked for", func(t *testing.T) {
		f := f.in(t)
		f.want(allocation+"split=proportional", "total: 397.00 RUB", "shared: 90.00 RUB", "unlabelled: 7.00 RUB", "ML|104.00|26.2|80.00|24.00")
		for _, filter := range []string{"team=ml", "label.team=ml", "team=m*", "team!=backend,team!=web,team!=(none)"} {
			f.want(allocation+"split=proportional; filter="+filter, "total: 104.00 RUB", "shared: 24.00 RUB", "ML|104.00|100.0|80.00|24.00", "!Backend")
		}
		f.want(allocation+"split=even; filter=team!=ml", "total: 287.00 RUB", "unlabelled: 7.00 RUB")
		f.want(allocation+"split=even; filter=folder=prod", "total: 200.00 RUB", "For whole bills, filter by team alone.")
		plain.in(t).want(allocation+"split=proportional; filter=label.team=ml", "total: 11.67 RUB")

		lead := f.limitedTo("team", "ml")
		lead.want(allocation+"split=proportional", "only_team: ML", "total: 104.00 RUB", "!Backend", "!397.00", "!90.00", "!vm7")
		lead.want(allocation+"split=proportional; shared=folder!=lab", "total: 70.00 RUB", "Shared cost is left out")
		lead.want(allocation+"split=even", "total: 80.00 RUB", "Shared cost is left out")
		f.want(allocation+"shared=folder=dev; filter=team=ml", "total: 70.00 RUB", "ML|70.00", "Shared cost is left out", "!(shared)")
		lead.limitedTo("team", "web").want(breakdown+"by=team", "!total")
		lead.as("dev").want(breakdown+"by=team", "only_folders: dev\nonly_team: ML", "total: 10.00 RUB")
		plain.in(t).limitedTo("team", "ml").want("cost_summary", "error: denied")
	})

	t.Run("shared adds to support", func(t *testing.T) {
		plain.in(t).want(allocation+"shared=folder=infra", "shared: 90.00 RUB", "unlabelled: 127.00 RUB")
		f.in(t).want(allocation+"shared=team=web", "shared: 110.00 RUB", "!web")
	})

	t.Run("unlabelled resources and their creators", func(t *testing.T) {
		f := plain.in(t)
		f.deps.Inventory = stubInventory{names: map[string]string{"vm5": "archive"}, creators: map[string]string{"vm5": "terraform"}}
		f.want(allocation+"top=1", "[unlabelled RUB] resource|name|created_by|amount|share\nvm5|archive|terraform|70.00|37.4\nvm8|||60.00|32.1")
	})

	t.Run("rules that name resources", func(t *testing.T) {
		f := f.in(t).with(`{team: {rules: [{filter: resource=arch*, value: a}, {filter: workload=api, value: b}]}}`)
		inventory := stubInventory{names: map[string]string{"vm5": "archive", "vm1": "api"}, links: []Link{{Part: "vm2", Whole: "vm1"}}}
		f.deps.Inventory = inventory
		f.want(breakdown+"by=team", "b|150.00", "a|70.00")
		inventory.gaps = []string{"Not read: disk in hidden."}
		f.deps.Inventory = inventory
		f.want(breakdown+"by=team", "may have missed charges", "!hidden")
		f.limitedTo("team", "a").want("cost_summary", "error: unavailable")
	})
}

func TestWorkloads(t *testing.T) {
	t.Parallel()
	at := func(text string) time.Time { return day(text).Time().Add(9 * time.Hour) }
	alone := newFixture(t, "2026-10-20", daily("2026-08..2026-09",
		charge{folder: "prod", resource: "vm1", cost: "100"}, charge{folder: "prod", resource: "boot1", cost: "10"}, charge{folder: "prod", resource: "boot2", cost: "20"},
		charge{folder: "prod", resource: "data3", cost: "1"}, charge{folder: "prod", resource: "k8s4", cost: "1000"},
		charge{folder: "prod", resource: "node5", cost: "2000", cluster: "k8s4"}, charge{folder: "prod", resource: "boot5", cost: "200"},
		charge{folder: "prod", resource: "gone6", cost: "4000", cluster: "k8s4"},
	))
	f := alone
	f.deps.Inventory = stubInventory{
		names: map[string]string{"vm1": "web", "boot1": "web", "vm2": "stopped", "k8s4": "cluster", "node5": "node", "data3": "data"},
		links: []Link{
			{Part: "node5", Whole: "k8s4"}, {Part: "boot5", Whole: "node5"}, {Part: "boot1", Whole: "vm1"}, {Part: "boot2", Whole: "vm2"},
			{Part: "data3", Whole: "vm2", From: at("2026-09-11"), Until: at("2026-09-25")}, {Part: "data3", Whole: "vm1", Until: at("2026-09-11")},
			{Part: "a", Whole: "b"}, {Part: "b", Whole: "a"},
		},
	}
	const september = "cost_breakdown; period=2026-09; "
	f.want(september+"by=workload", "[RUB] workload|amount|share\ncluster|216000.00|98.2\nweb|3310.00|1.5\nstopped|615.00|0.3\ndata|5.00|0.0", "!note")
	f.want("cost_breakdown; period=2026-08..2026-09; by=workload; filter=resource=data", "web|41.00", "stopped|15.00", "data|5.00")
	f.want("cost_trend; period=2026-09-10..2026-09-11; filter=workload=web", "2026-09-10|111.00", "2026-09-11|110.00")
	f.want(september+"filter=workload!=cl*,workload!=web", "total: 620.00 RUB")
	f.want(september+"filter=resource=node", "total: 60000.00 RUB")
	f.want(september+"filter=resource=web", "matches 2 things")
	f.want(september+"filter=workload=node", "error: invalid_argument", "is a part of the workload cluster")
	f.want(september+"filter=workload=gone6", "error: invalid_argument", "is a part of the workload cluster")
	f.want(september+"filter=workload=clustr", "Nearest: cluster.")

	f.want("cost_breakdown; period=2026; by=workload,folder,month; top=1", "[RUB] workload|folder|month|amount|share\ncluster|prod|2026-08|223200.00|49.9\ncluster|prod|2026-09|216000.00|48.3\nother (5)")
	f.want("cost_trend; period=2026-08..2026-09; by=month; filter=workload=data", "2026-09|5.00")
	f.want("cost_compare; by=month", "error: invalid_argument")

	const resource = "cost_resource; period=2026-09; id="
	f.want(resource+"stopped", "resource: vm2\nname: stopped", "total: 615.00 RUB", "[parts RUB] resource|name|amount|share\nboot2||600.00|97.6\ndata3|data|15.00|2.4")
	f.want(resource+"cluster", "total: 216000.00 RUB", "gone6||120000.00")
	f.want(resource+"web", "resource: vm1", "total: 3310.00 RUB")
	f.want(resource+"node", "part_of: cluster", "total: 66000.00 RUB")
	f.want(resource+"data", "total: 30.00 RUB", "!parts")

	alone.want(september+"by=workload", "k8s4|210000.00", "boot5|6000.00", "No cloud is connected")
	f.deps.Inventory = stubInventory{gaps: []string{"Not read (no answer): instance in prod."}}
	f.want(resource+"vm1", "total: 3000.00 RUB", "Not read (no answer): instance in prod.", "Parts there are not joined")
}

func TestLooksLike(t *testing.T) {
	for pair, want := range map[string]bool{
		"backend Back_End": true, "backend бэкенд": true, "platform платформа": true, "frontend fronted": true, "data дата": true,
		"team-1 team-2": false, "squad-a squad-b": false, "ml qa": false, "prod pros": false, "backend frontend": false, "ml мобайл": false,
	} {
		if a, b, _ := strings.Cut(pair, " "); looksLike(a, b) != want || looksLike(b, a) != want {
			t.Errorf("%s: want %t", pair, want)
		}
	}
}

func TestBadDimensionsNameTheirSetting(t *testing.T) {
	for text, want := range map[string]string{
		`{Team: {from: [label.a]}}`:                                                         "Team",
		`{folders: {from: [label.a]}}`:                                                      "folders",
		`{team: {shared: [sku=a]}}`:                                                         "team",
		`{team: {from: [label.a, b]}}`:                                                      "team from 1",
		`{team: {from: [label.a], aliases: {a: [x], b: [X]}}}`:                              "team aliases b",
		`{team: {rules: [{filter: sku=a, value: a}, {filter: zone=a, value: a}]}}`:          "team rules 1",
		`{team: {rules: [{filter: sku=a}]}}`:                                                "team rules 0",
		`{team: {rules: [{value: a}]}}`:                                                     "team rules 0",
		`{team: {rules: [{filter: sku=a, value: (none)}]}}`:                                 "team rules 0",
		`{team: {rules: [{filter: team=a, value: a}]}}`:                                     "team rules 0",
		`{team: {from: [label.a], shared: [team=a, infra]}}`:                                "team shared 1",
		`{a: {rules: [{filter: b=x, value: x}]}, b: {rules: [{filter: "a!=x", value: x}]}}`: "a rules 0",
	} {
		var config Config
		if err := yaml.Unmarshal([]byte(text), &config.Dimensions); err != nil {
			t.Fatal(err)
		}
		if setting, ok := errors.AsType[*SettingError](config.Validate()); !ok || strings.Join(setting.Path, " ") != "dimensions "+want {
			t.Errorf("%s: got %+v, want an error in %s", text, setting, want)
		}
	}
}
