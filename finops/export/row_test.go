package export

import (
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

type cells = map[string]string

// exportOf returns a CSV file with one row: the defaults, and the cells over them.
func exportOf(defaults, row cells) File {
	all := maps.Clone(defaults)
	maps.Copy(all, row)
	records := [][]string{slices.Sorted(maps.Keys(all)), nil}
	for _, column := range records[0] {
		records[1] = append(records[1], all[column])
	}
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll(records)
	return TextFile("one.csv", time.Time{}, text.String())
}

var (
	focusCells = cells{
		"BillingAccountId": "a", "BillingCurrency": "EUR", "BilledCost": "7.5",
		"BillingPeriodStart": "2026-03-01T00:00:00Z", "ChargePeriodStart": "2026-03-04T05:00:00Z",
	}
	yandexCells = cells{"billing_account_id": "a", "currency": "RUB", "cost": "7.5", "credit": "0", "date": "2026-03-04"}
)

func readRow(t *testing.T, defaults, row cells) (_ Row, notes string) {
	t.Helper()
	rows, all, err := readFile(exportOf(defaults, row), Options{})
	if err != nil || len(rows) != 1 {
		t.Fatalf("%.200s: %d rows, %v", fmt.Sprint(row), len(rows), err)
	}
	return rows[0], strings.Join(all, "\n")
}

func labelsOf(row Row) string { return fmt.Sprint(DecodeLabels(row.Text[LabelSet])) }

func amounts(row Row, measures ...Measure) string {
	var texts []string
	for _, measure := range measures {
		texts = append(texts, row.Number[measure].Decimal().String())
	}
	return strings.Join(texts, " ")
}

func TestTagsNeverCostTheMoney(t *testing.T) {
	const unreadable = "unreadable"
	for tags, want := range map[string]string{
		``: "map[]", `{}`: "map[]", `[]`: "map[]", `null`: "map[]", `NULL`: "map[]", `""`: "map[]",

		`{"Owner": "Ann", " size ": 3, "on": true, "off": null}`:       "map[on:true owner:Ann size:3]",
		`{"OWNER": "z", "Owner": "b", "owner": "", "КЛЮЧ": "NULL"}`:    "map[owner:b ключ:NULL]",
		`[{"Key": "Owner", "Value": "ann"}, {"key": "n", "value": 1}]`: "map[n:1 owner:ann]",
		`"owner": "ann","tier": "db"`:                                  "map[owner:ann tier:db]",
		`"{\"owner\": \"ann\"}"`:                                       "map[owner:ann]",

		`{"owner": "an`: unreadable, `owner=ann`: unreadable, `["ann"]`: unreadable, `[{"owner": "ann"}]`: unreadable, `12`: unreadable,
		`{"a": "` + strings.Repeat("x", MaxFieldBytes) + `"}`: unreadable,
	} {
		row, notes := readRow(t, focusCells, cells{"Tags": tags})
		got := labelsOf(row)
		if got == "map[]" && strings.Contains(notes, "1 row was loaded without Tags") && strings.Contains(notes, "line 2") {
			got = unreadable
		} else if notes != "" {
			got += notes
		}
		if got != want || amounts(row, Cost) != "7.5" {
			t.Errorf("%.70s: got %s for %s, want %s", tags, got, amounts(row, Cost), want)
		}
	}
}

func TestNotesCountRowsAndNameTheFirst(t *testing.T) {
	const row = "a,EUR,2026-03-01,2026-03-04,1,"
	text := "BillingAccountId,BillingCurrency,BillingPeriodStart,ChargePeriodStart,BilledCost,Tags\n" + row + "{}\n" + row + "odd\n" + row + "odd\n"
	rows, notes, err := readFile(TextFile("a.csv", time.Time{}, text), Options{})
	if len(rows) != 3 || len(notes) != 1 || !strings.HasPrefix(notes[0], "2 rows were") || !strings.Contains(notes[0], `line 3, column Tags: "odd"`) {
		t.Errorf("%d rows, %q, %v", len(rows), notes, err)
	}
}

func TestAnAmountAtTheVeryEndGetsANote(t *testing.T) {
	const text = "billing_account_id,date,currency,credit,cost\na,2026-03-04,RUB,0,12"
	for end, want := range map[string]int{"": 1, "\n": 0} {
		if _, notes, err := readFile(TextFile("a.csv", time.Time{}, text+end), Options{}); err != nil || len(notes) != want {
			t.Errorf("ending in %q: %q, %v", end, notes, err)
		}
	}
}

func TestYandexLabelsAndDeprecatedColumns(t *testing.T) {
	row, _ := readRow(t, yandexCells, cells{
		"label.user_labels.Tier": "web", "label.user_labels.tier": "db", "label.user_labels.ENV": "", "label.user_labels.env": "NULL",
		"label.system_labels.folder_id": "old", "created_at": "1772600000", "folder_name": "Shop",
	})
	if labelsOf(row) != "map[env:NULL tier:db]" || row.Text[FolderID] != "old" || !row.Start.IsZero() {
		t.Errorf("got %+v", row)
	}
	if row, _ = readRow(t, yandexCells, cells{"label.system_labels.folder_id": "old", "folder_id": "new"}); row.Text[FolderID] != "new" {
		t.Errorf("the folder is %s", row.Text[FolderID])
	}
}

func TestFOCUSTextsAcrossVersionsAndProviders(t *testing.T) {
	for _, c := range []struct {
		row   cells
		field Text
		want  string
	}{
		{cells{"ServiceProviderName": "Nimbus"}, CloudID, "Nimbus"},
		{cells{"ServiceProviderName": "Nimbus", "ProviderName": "NULL"}, CloudName, "Nimbus"},
		{cells{"ServiceProviderName": "Vendor", "ProviderName": "Nimbus"}, CloudName, "Nimbus"},
		{cells{"Provider": "Oracle"}, CloudName, "Oracle"},
		{cells{"ResourceId": "null", "x_Details": strings.Repeat("x", MaxFieldBytes+1)}, ResourceID, ""},
		{cells{"ChargeCategory": "TAX"}, ChargeCategory, "tax"},
		{cells{"PricingCategory": "Commitment-Based"}, PricingCategory, "committed"},
		{cells{"CommitmentDiscountStatus": "Unused"}, CommitmentStatus, "unused"},
		{cells{"CommitmentDiscountName": "Plan A"}, CommitmentID, "Plan A"},
		{cells{"CommitmentDiscountUnit": "Hours"}, CommitmentUnit, "Hours"},
		{cells{"x_Labels": `[{"Key": "K", "Value": "v"}]`}, LabelSet, LabelStart + "k" + LabelValue + "v" + LabelStart},
	} {
		if row, _ := readRow(t, focusCells, c.row); row.Text[c.field] != c.want {
			t.Errorf("%.200s: got %q, want %q", fmt.Sprint(c.row), row.Text[c.field], c.want)
		}
	}
}

func TestFOCUSAmounts(t *testing.T) {
	for name, c := range map[string]struct {
		row        cells
		want, note string // cost, credit, amortization, list, contracted and committed
	}{
		"no EffectiveCost":    {nil, "7.5 0 0 0 0 0", ""},
		"empty EffectiveCost": {cells{"EffectiveCost": "NULL"}, "7.5 0 0 0 0 0", ""},
		"prepayment":          {cells{"EffectiveCost": "0", "ChargeCategory": "Purchase"}, "7.5 0 -7.5 0 0 0", ""},
		"covered usage": {
			cells{"BilledCost": "0", "EffectiveCost": "2", "ListCost": "4", "ContractedCost": "35E-1", "CommitmentDiscountQuantity": "1"}, "0 0 2 4 3.5 1", "",
		},
		"credit":         {cells{"BilledCost": "-4", "EffectiveCost": "-4", "ChargeCategory": "Credit"}, "0 -4 0 0 0 0", ""},
		"spread credit":  {cells{"BilledCost": "-4", "EffectiveCost": "-1", "ChargeCategory": "credit"}, "0 -4 3 0 0 0", ""},
		"correction":     {cells{"BilledCost": "-4", "EffectiveCost": "-4", "ChargeCategory": "Usage", "ChargeClass": "Correction"}, "-4 0 0 0 0 0", ""},
		"bad list cost":  {cells{"ListCost": "n/a"}, "7.5 0 0 0 0 0", "without ListCost"},
		"a stray comma":  {cells{"BilledCost": "7", "ContractedCost": "1,234"}, "7 0 0 0 1.234 0", ""},
		"the other mark": {cells{"ContractedCost": "1,5"}, "7.5 0 0 0 0 0", "without ContractedCost"},
	} {
		row, notes := readRow(t, focusCells, c.row)
		got := amounts(row, Cost, Credit, Amortization, ListCost, ContractedCost, CommitmentQuantity)
		if got != c.want || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s: got %s and %q, want %s", name, got, notes, c.want)
		}
	}
}

func TestChargePeriod(t *testing.T) {
	start, end := time.Date(2026, 3, 4, 5, 0, 0, 0, time.UTC), time.Date(2026, 4, 1, 0, 0, 0, 0, time.UTC)
	for text, want := range map[string]time.Time{
		"2026-04-01T00:00:00.000Z": end, "2026-04-01T00:00Z": end, "2026-04-01 00:00:00.000000 UTC": end, "2026-04-01T08:00:00+08:00": end,
		"2026-04-01 00:00:00+00": end, "2026-04-01": end, "": {}, "soon": {}, "2026-03-01": {},
	} {
		if row, _ := readRow(t, focusCells, cells{"ChargePeriodEnd": text}); !row.Start.Equal(start) || !row.End.Equal(want) {
			t.Errorf("%q: got %v to %v", text, row.Start, row.End)
		}
	}
}

func TestInvoiceDatasetIsNoExport(t *testing.T) {
	invoice := maps.Clone(focusCells)
	delete(invoice, "ChargePeriodStart")
	if _, _, err := readFile(exportOf(invoice, cells{"InvoiceDetailId": "1"}), Options{}); !errors.Is(err, ErrNotExport) {
		t.Errorf("with InvoiceDetailId: %v", err)
	}
	if _, _, err := readFile(exportOf(invoice, nil), Options{}); err == nil || errors.Is(err, ErrNotExport) {
		t.Errorf("without: %v", err)
	}
}
