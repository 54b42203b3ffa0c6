package toolindex

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
)

// testIndex has the built-in operations, known by their names and phrases alone, and a few connected tools.
var testIndex = sync.OnceValues(func() (*Index, error) {
	tools := []Tool{
		{Name: "tracker_createIssue", Description: "File a ticket in a queue."},
		{Name: "wiki", Description: "Read a wiki page.", Phrases: []string{"регламент дежурств"}},
		{Name: "meteo_now", Description: "Current conditions.", Schema: json.RawMessage(
			`{"type":"object","properties":{"show":{"type":"array","items":{"enum":["humidity","barometer"]}}}}`)},
	}
	for _, name := range slices.Sorted(maps.Keys(builtinPhrases())) {
		tools = append(tools, Tool{Name: name})
	}
	return New(tools)
})

func mustIndex(t *testing.T) *Index {
	t.Helper()
	x, err := testIndex()
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func found(t *testing.T, query string, allowed func(string) bool) (names []string) {
	t.Helper()
	for _, tool := range mustIndex(t).Search(query, 0, allowed).Tools {
		names = append(names, tool.Name)
	}
	return names
}

func TestSearchReadsWhatPeopleType(t *testing.T) {
	for query, want := range map[string]string{
		"у каких сертификатов выходит срок": "security_certificates",
		"выведи виртуалки":                  "compute_instances",
		"что там с бакетами":                "storage_buckets",
		"нод-пулы в кубике":                 "k8s_node_groups",
		"сертефикаты":                       "security_certificates", // a wrong letter
		"vulnerabilties":                    "registry_vulnerabilities",
		"qutoas":                            "org_quotas",      // swapped letters
		"бaкeты":                            "storage_buckets", // Latin a and e
		"Kafkaтопики":                       "db_kafka_topics",
		"pokazhi podseti":                   "vpc_subnets",
		"cgbcjr ,frtnjd":                    "storage_buckets", // the other keyboard layout
		"как расширить диск у виртуалки": "docs_search",
		"list VMs":           "compute_instances", // a bare subject, which other tools mention more
		"снимки":             "compute_snapshots",
		"затраты":            "cost_summary",
		"кто это 172.16.4.9": "infra_find",
		"завести тикет":      "tracker_createIssue", // Russian for an English tool
		"регламент":          "wiki",                // an administrator's phrase
		"barometer":          "meteo_now",           // an allowed value
	} {
		if got := found(t, query, nil); len(got) == 0 || got[0] != want {
			t.Errorf("%s: found %v, want %s first", query, got, want)
		}
	}
}

func TestTheLetterYoMatchesYe(t *testing.T) {
	with, without := found(t, "отчёт по счёту", nil), found(t, "отчет по счету", nil)
	if len(with) == 0 || !slices.Equal(with, without) {
		t.Errorf("%v with ё, %v without", with, without)
	}
}

func TestNamedToolsComeFirst(t *testing.T) {
	for query, want := range map[string]string{
		"db_users":                       "db_users",
		" DB_Users. ":                    "db_users",
		"wiki":                           "wiki",
		"dns_zones, cost_trend iam_keys": "dns_zones cost_trend iam_keys",
		"select:iam_keys,wiki":           "iam_keys wiki",
		"users_db":                       "db_users",
		"groups node k8s":                "k8s_node_groups …",
		"issue create tracker":           "tracker_createIssue …",
		"use `dns_zones` to list virtual machines":     "dns_zones compute_instances …",
		"how large is the db-users bucket, in objects": "storage_buckets …",
	} {
		got := strings.Join(found(t, query, nil), " ")
		if first, more := strings.CutSuffix(want, " …"); got != want && (!more || !strings.HasPrefix(got+" ", first+" ")) {
			t.Errorf("%s: found %s, want %s", query, got, want)
		}
	}
}

func TestOneWhenClearAndThreeWhenNot(t *testing.T) {
	for query, want := range map[string]int{"kafka topic retention and partitions": 1, "balancer": 3, "": 0, "?!": 0, "zzzzqqq": 0} {
		if got := found(t, query, nil); len(got) != want {
			t.Errorf("%q: found %v, want %d", query, got, want)
		}
	}
	if got := mustIndex(t).Search("balancer", 2, nil).Tools; len(got) != 2 {
		t.Errorf("%d tools for a limit of 2", len(got))
	}
}

func TestSearchShowsOnlyWhatIsAllowed(t *testing.T) {
	nothing := func(string) bool { return false }
	onlyDNS := func(name string) bool { return strings.HasPrefix(name, "dns_") }
	for _, query := range []string{"cost_summary", "summary cost", "cost_summari", "расходы на домены"} {
		if got := append(found(t, query, nothing), mustIndex(t).Nearest(query, nothing)...); len(got) > 0 {
			t.Errorf("%s: a caller who may use nothing got %v", query, got)
		}
		if got := append(found(t, query, onlyDNS), mustIndex(t).Nearest(query, onlyDNS)...); slices.ContainsFunc(got, func(name string) bool { return !onlyDNS(name) }) {
			t.Errorf("%s: got %v", query, got)
		}
	}
	if got := found(t, "cost breakdown, spend trend and forecast by domain", onlyDNS); len(got) == 0 {
		t.Error("better tools that are not allowed crowded out the allowed ones")
	}
}

func TestNearestNames(t *testing.T) {
	for name, want := range map[string]string{"cost_summari": "cost_summary", "listVirtualMachines": "compute_instances", "K8S-Nodes": "k8s_nodes"} {
		if got := mustIndex(t).Nearest(name, nil); len(got) == 0 || len(got) > MaxFound || got[0] != want {
			t.Errorf("%s: nearest are %v, want %s first", name, got, want)
		}
	}
}

func TestWantsChange(t *testing.T) {
	for want, queries := range map[bool][]string{
		true: {
			"delete the old snapshots", "Could you please restart web-1?", "find idle VMs and stop them", "I need to resize a disk",
			"удали бакет", "Остановите, пожалуйста, виртуалку", "надо увеличить диск", "open port 22 for me", "выдай Ивану роль editor",
			"delete_instance", "сделай снапшот диска",
		},
		false: {
			"who deleted the VM", "how do I create a bucket and add a key", "как удалить диск", "change history of the folder",
			"what can we delete to save money", "add up the spend", "кто остановил машину", "stopped VMs", "open ports",
			"restore points of the database", "release channel of the cluster", "create a report of the spend", "выдай список дисков",
			"what can we stop, delete or resize", "increase in costs", "spend by team, add a total",
		},
	} {
		for _, query := range queries {
			if got := mustIndex(t).Search(query, 0, nil); got.WantsChange != want || strings.Contains(got.Text(), ReadOnlyNote) != want {
				t.Errorf("%s: WantsChange is %v", query, got.WantsChange)
			}
		}
	}
}

func TestNoPhraseIsTakenForAChangeRequest(t *testing.T) {
	for name, phrases := range builtinPhrases() {
		for _, phrase := range phrases {
			if wantsChange(phrase) {
				t.Errorf("%s: %s", name, phrase)
			}
		}
	}
}

func TestOddInput(t *testing.T) {
	for _, query := range []string{strings.Repeat("диск ", 1<<18), "\xff\xfeдиск\x00", "диск " + strings.Repeat("a", 150)} {
		if got := found(t, query, nil); len(got) == 0 {
			t.Errorf("%.30q found nothing", query)
		}
	}
	empty, err := New(nil)
	if err != nil || len(empty.Search("disk", 0, nil).Tools) > 0 {
		t.Errorf("an empty index: %v", err)
	}
	for _, tools := range [][]Tool{{{Name: "a"}, {Name: "a"}}, {{}}, {{Name: "a", Schema: json.RawMessage("{")}}} {
		if _, err := New(tools); err == nil {
			t.Errorf("%v was indexed", tools)
		}
	}
}

func TestConcurrentSearches(t *testing.T) {
	var searches sync.WaitGroup
	x := mustIndex(t)
	for range 8 {
		searches.Go(func() {
			for range 50 {
				if got := x.Search("зоны доступности", 1, nil).Tools; len(got) != 1 || got[0].Name != "compute_zones" {
					t.Errorf("found %d tools", len(got))
				}
			}
		})
	}
	searches.Wait()
}

func TestWhatAToolDisclaimsDoesNotFindIt(t *testing.T) {
	x, err := New([]Tool{{Name: "a", Description: "Boot images. Not containers. For tags, use b_tags."}, {Name: "b", Description: "Containers and tags."}})
	if err != nil {
		t.Fatal(err)
	}
	if got := x.Search("container tags", 2, nil).Tools; len(got) != 1 || got[0].Name != "b" {
		t.Errorf("found %v", got)
	}
}

func TestAChangeRequestFindsItsResourceAndTheDocumentation(t *testing.T) {
	for query, resource := range map[string]string{
		"удали старые снапшоты": "compute_snapshots", "delete the bucket": "storage_buckets",
		"stop vm web-1": "compute_instances", "создай подсеть": "vpc_subnets", "how do I list my VMs": "compute_instances",
	} {
		if got := found(t, query, nil); !slices.Contains(got, resource) || !slices.Contains(got, "docs_search") {
			t.Errorf("%s: found %v", query, got)
		}
	}
}

func TestAQuestionAboutAConceptFindsTheDocumentation(t *testing.T) {
	for _, query := range []string{"что такое группа узлов", "what is a route table", "документация по снимкам дисков", "kafka topic compaction explained"} {
		if got := found(t, query, nil); len(got) != MaxFound || !slices.Contains(got, "docs_search") {
			t.Errorf("%s: found %v", query, got)
		}
		if got := found(t, query, func(name string) bool { return name != "docs_search" }); slices.Contains(got, "docs_search") {
			t.Errorf("%s: found %v for a caller without it", query, got)
		}
	}
}
