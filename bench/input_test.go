package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCasesAsPeopleSaveThem(t *testing.T) {
	type query struct{ Q Names }
	for content, want := range map[string]string{
		"\ufeff{\"q\":\"я\"}\r\n\r\n{\"q\":[\"b\"]}\r\n":            "[{[я]} {[b]}]",
		"[\n  {\n    \"q\": \"я\"\n  },\n  {\"q\": \"b\"}\n]\n":     "[{[я]} {[b]}]",
		"{\n  \"q\": \"я\"\n}\n{\n  \"q\": \"b\"\n}":                "[{[я]} {[b]}]",
		"\xff\xfe{\x00\"\x00q\x00\"\x00:\x00\"\x00O\x04\"\x00}\x00": "[{[я]}]",
		"{\"q\":\"\xff\"}":                   "not UTF-8",
		"{\"q\":\"a\"}\n\n{\"other\":\"b\"}": "file:3: each line",
		"{\"q\":\"a\"}\n{\"q\":\"b\"\n":      "file:2: each line",
		"[{\"q\":\"a\"}]\n[{\"q\":\"b\"}]":   "file:1: each line",
		"query;expect\na;b":                  "file:1: each line",
		" []":                                "no queries",
	} {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		var cases []query
		text, err := ReadText(path)
		if err == nil {
			cases, err = ParseCases(path, text, "{}", func(c query) bool { return len(c.Q) > 0 })
		}
		if got := fmt.Sprint(cases, err); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", content, got, want)
		}
	}
}
