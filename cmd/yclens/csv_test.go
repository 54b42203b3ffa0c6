package main

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"

	"yclens/internal/op"
)

func readCSV(t *testing.T, text string) op.Table {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "\ufeff"))).ReadAll()
	if err != nil || len(records) == 0 {
		t.Fatalf("%v in %q", err, text)
	}
	return op.Table{Columns: records[0], Rows: records[1:]}
}

func TestCSVHoldsEveryRow(t *testing.T) {
	t.Parallel()
	demo := sharedDemo(t)
	export := func(line string) op.Table {
		return readCSV(t, must(t, demo.dir, append([]string{"--token", demo.Tokens["admin"], "call", "--csv"}, strings.Fields(line)...)...))
	}
	isOther := func(row []string) bool { return strings.HasPrefix(row[0], "other (") }
	total := call(t, demo.as("admin"), "cost_breakdown", `{"period":"last_month"}`).Facts.Get("total").(op.Money)["RUB"]
	for line, others := range map[string]bool{
		"cost_breakdown period=last_month by=resource,sku":        false,
		"cost_breakdown period=last_month by=resource,sku top=70": true,
		"cost_compare period=last_month by=resource,sku":          false,
		"cost_summary period=last_month":                          false,
	} {
		table, sum := export(line), decimal.Zero
		for _, cell := range table.Column("amount") {
			sum = sum.Add(decimal.RequireFromString(cell))
		}
		if sum.StringFixed(2) != total || slices.ContainsFunc(table.Rows, isOther) != others || others && len(table.Rows) != 71 {
			t.Errorf("%s: %d rows add up to %s, not %s: %v", line, len(table.Rows), sum, total, table.Rows)
		}
	}
	days := slices.DeleteFunc(export("cost_trend period=365d step=day").Column("day"), func(day string) bool { return day == "rounding" })
	if len(slices.Compact(days)) != 365 || !slices.IsSorted(days) {
		t.Errorf("a year has the days %v", days)
	}
	disks := export("compute_disks")
	if count := call(t, demo.as("admin"), "compute_disks", `{}`).Facts.Get("total"); count != op.Count(len(disks.Rows)) || disks.Column("size_gb") == nil {
		t.Errorf("%v disks, but %d rows under %v", count, len(disks.Rows), disks.Columns)
	}
	if rows := export("compute_disks limit=2").Rows; len(rows) != 2 {
		t.Errorf("a limit of 2 gave %d rows", len(rows))
	}
}

func TestJoiningPages(t *testing.T) {
	// A page is its columns and rows, each with commas between its cells.
	pages := func(texts ...string) (replies []*op.Reply) {
		for _, text := range texts {
			table := readCSV(t, strings.ReplaceAll(text, "; ", "\n"))
			replies = append(replies, &op.Reply{Tables: []op.Table{table}, Notes: []string{"Always.", "Ranks 1 to 2 of 3 fit this reply."}})
		}
		return replies
	}
	for name, c := range map[string]struct {
		pages  []*op.Reply
		ranked bool
		want   string
	}{
		"a list whose pages differ in columns": {
			pages("name,size; a,512MB; rounding,1.5TB", "name,zone,size; c,z,"), false, "name,zone,size_gb\na,,0.5\nrounding,,1536\nc,z,\n",
		},
		"all of a ranking": {
			pages("sku,amount,share; a,6.00,60.0; other (1),4.00,40.0", "sku,amount,share; b,3.99,39.9; other (1),6.01,60.1"), true,
			"sku,amount,share\na,6.00,60.0\nb,3.99,39.9\nrounding,0.01,0.1\n",
		},
		"the top of a chargeback": {
			pages("team,amount; a,6.00; (none),9.00; other (3),4.00", "team,amount; b,3.00; (none),9.00; other (3),7.00"), true,
			"team,amount\na,6.00\n(none),9.00\nb,3.00\nother (2),1.00\n",
		},
	} {
		var out, aside strings.Builder
		if err := printCSV(&out, &aside, joinPages(c.pages, c.ranked), ""); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(c.want+"note: Always.\n", out.String()+aside.String()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestCSVFailsPastTheLimitOfARanking(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var text strings.Builder
	text.WriteString("billing_account_id,date,folder_id,service_id,sku_id,resource_id,currency,cost,credit\n")
	for i := range op.MaxTop + 2 {
		fmt.Fprintf(&text, "a,2024-09-01,f,s,k,r%d,RUB,1,0\n", i)
	}
	writeFile(t, dir, "config.yaml", "policy: {limits: {reply_tokens: 60000}}") // a few pages are as good a test as a hundred
	must(t, dir, "billing", "import", writeFile(t, t.TempDir(), "export.csv", text.String()))
	got := try(t, dir, "call", "cost_breakdown", "period=2024-09", "by=resource", "--csv")
	rows := readCSV(t, got.stdout).Rows
	if got.status != 1 || !strings.Contains(got.stderr, "2 more rows are summed in other") || len(rows) != op.MaxTop+1 || rows[op.MaxTop][1] != "2.00" {
		t.Errorf("status %d with %d rows, the last %v: %s", got.status, len(rows), rows[len(rows)-1], got.stderr)
	}
}
