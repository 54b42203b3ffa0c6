package finops

import (
	"slices"
	"strings"
	"testing"
)

func TestParseFilter(t *testing.T) {
	for text, want := range map[string][]term{
		" service = Compute Cloud , folder=prod,": {{"folder", "prod"}, {"service", "Compute Cloud"}},
		`sku="A, ""B""",sku='it''s'`:              {{"sku", `A, "B"`}, {"sku", "it's"}},
		"label. org=a=b,label. org=a=b":           {{"label. org", "a=b"}},
		`label.team=""`:                           {{"label.team", ""}},
	} {
		if got, err := parseFilter(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q is read as %q, %v", text, got, err)
		}
	}
	if _, err := parseFilter(strings.Repeat("a=b,", maxFilterTerms+1)); err == nil {
		t.Error("a filter past the limit was read")
	}
}

func FuzzParseFilter(f *testing.F) {
	for _, seed := range []string{"folder=prod,label.team=ml", `sku="a, ""b"""`, "a='", "=,=", "a=b,,"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		terms, err := parseFilter(text)
		if err != nil {
			return
		}
		if len(terms) == 0 && strings.TrimSpace(text) != "" {
			t.Fatalf("%q is read as no filter", text)
		}
		if again, err := parseFilter(formatFilter(terms)); err != nil || !slices.Equal(again, terms) {
			t.Fatalf("%q is read as %q, and then as %q, %v", text, terms, again, err)
		}
	})
}
