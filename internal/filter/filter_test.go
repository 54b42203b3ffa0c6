package filter

import (
	"slices"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string][]Term{
		" service = Compute Cloud , folder=prod,": {{Key: "folder", Value: "prod"}, {Key: "service", Value: "Compute Cloud"}},
		`sku="A, ""B""",sku='it''s'`:              {{Key: "sku", Value: `A, "B"`}, {Key: "sku", Value: "it's"}},
		"label. org=a=b,label. org=a=b":           {{Key: "label. org", Value: "a=b"}},
		`label.team=""`:                           {{Key: "label.team"}},
		`folder != prod,name=a!=b`:                {{Key: "folder", Value: "prod", Exclude: true}, {Key: "name", Value: "a!=b"}},
		`a!=web-*,b="web-*"`:                      {{Key: "a", Value: "web-*", Exclude: true, Pattern: true}, {Key: "b", Value: "web-*"}},
	} {
		if got, err := Parse(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q is read as %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"prod", "a=", "!=b", "a!!=b", "a! =b", `a="b`, strings.Repeat("a=b,", maxTerms+1)} {
		if got, err := Parse(text); err == nil {
			t.Errorf("%q is read as %+v", text, got)
		}
	}
}

func TestMatcher(t *testing.T) {
	texts := []string{"web-1", "WEB-10", "web-*", "a", "aa", "a/b[c]", "Прод"}
	for text, want := range map[string][]string{
		`k=Web-1`: {"web-1"}, `k=web-*`: {"web-1", "WEB-10", "web-*"}, `k="web-*"`: {"web-*"}, `k=*1`: {"web-1"},
		`k=a*a`: {"aa"}, `k=w**b*0`: {"WEB-10"}, `k=*[c]`: {"a/b[c]"}, `k=пр*`: {"Прод"}, `k=*`: texts,
	} {
		terms, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		matches := terms[0].Matcher()
		if got := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !matches(text) }); !slices.Equal(got, want) {
			t.Errorf("%s matches %q", text, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"folder=prod,label.team!=m*", `sku="a, ""b"""`, "a='", "=,=", "a=b,,", "a=\u00a0\"*"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		terms, err := Parse(text)
		if err != nil {
			return
		}
		if len(terms) == 0 && strings.TrimSpace(text) != "" {
			t.Fatalf("%q is read as no filter", text)
		}
		if again, err := Parse(Format(terms)); err != nil || !slices.Equal(again, terms) {
			t.Fatalf("%q is read as %+v, and then as %+v, %v", text, terms, again, err)
		}
	})
}
