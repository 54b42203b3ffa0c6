package pricesearch

import (
	"os"
	"slices"
	"strings"
	"testing"

	"yclens/internal/testenv"
)

func readTable(t *testing.T, path string) (rows [][]string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	return rows[1:]
}

func TestOnTheWholePriceList(t *testing.T) {
	var skus []SKU
	for _, row := range readTable(t, testenv.SharedPath(t, "data/prices/skus.tsv")) {
		skus = append(skus, SKU{ID: row[0], Name: row[4]})
	}
	index := NewIndex(skus)
	for _, set := range []string{"tuning", "heldout"} {
		t.Run(set, func(t *testing.T) {
			requests, first, sure, wronglySure := readTable(t, "testdata/"+set+".tsv"), 0, 0, 0
			for _, request := range requests {
				result := index.Search(request[0])
				right := len(result.Found) > 0 && slices.Contains(strings.Fields(request[1]), skus[result.Found[0]].ID)
				switch {
				case right && result.Match == Sure:
					first, sure = first+1, sure+1
				case right:
					first++
				case result.Match == Sure:
					wronglySure++
				}
				if set == "tuning" && (!right || result.Match != Sure) && len(result.Found) > 0 {
					t.Logf("%q: right is %v, match %d, got %q", request[0], right, result.Match, skus[result.Found[0]].Name)
				}
			}
			t.Logf("of %d requests, the right SKU is first for %d; a total goes to %d right SKUs and %d wrong ones", len(requests), first, sure, wronglySure)
			if first*100 < 90*len(requests) || wronglySure > 0 {
				t.Error("want 90% first, and no total for a wrong SKU")
			}
		})
	}
	for _, query := range []string{
		"ice lake", "postgres", "storage", "gpu", "oracle database cpu", "h100 gpu", "ssd disk 500 gb", "s3-c4-m16", "windows licence", "входящий трафик",
		"tokens", "load balancer", "preemptible postgresql vcpu", "kafka", "backup", "network", "запросы", "хранилище",
	} {
		if result := index.Search(query); result.Match == Sure {
			t.Errorf("%q is sure to be %q", query, skus[result.Found[0]].Name)
		}
	}
}

func TestAWeakMatchIsNotSure(t *testing.T) {
	skus := []SKU{
		{ID: "nat", Name: "Outgoing traffic to internet via NAT gateway"}, {ID: "egress", Name: "Outgoing traffic"},
		{ID: "cpu", Name: "Regular VM computing resources, Intel Ice Lake, 100% vCPU"}, {ID: "ram", Name: "Regular VM computing resources, Intel Ice Lake, RAM"},
	}
	index := NewIndex(skus)
	for query, want := range map[string]struct {
		first string
		match Match
	}{
		"internet egress": {"egress", Sure}, "цена исходящего трафика": {"egress", Sure}, "RAM": {"ram", Sure}, "outgoing  traffic": {"egress", Sure},
		"ice lake": {"ram", Ambiguous}, "satellite traffic": {"egress", Partial}, "egress 500 GB": {"egress", Partial},
	} {
		if got := index.Search(query); len(got.Found) == 0 || skus[got.Found[0]].ID != want.first || got.Match != want.match {
			t.Errorf("%q: got %+v, want %+v", query, got, want)
		}
	}
	if got := index.Search("price of zebras"); got.Found != nil {
		t.Errorf("got %+v", got)
	}
}
