package docs

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestRunScoresBothEngines(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"en/presets.yaml":   {Data: []byte("default:\n  thing: snapshot\n")},
		"en/compute/a.md":   {Data: []byte("# Taking a {{ thing }}\n\nPress the button.")},
		"en/vpc/subnets.md": {Data: []byte("# Subnets\n\nA subnet is a range of addresses.")},
		"questions.jsonl": {Data: []byte(`{"query": "snapshot", "expect": ["compute/a"]}` + "\n\n" +
			`{"query": "subnet", "expect": ["vpc/subnets"]}` + "\n" + `{"query": "subnet", "expect": ["vpc/other"]}`)},
		"bad.jsonl": {Data: []byte("\n{\"query\": \"subnet\"}")},
	}); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadQuestions(filepath.Join(dir, "bad.jsonl")); err == nil || !strings.Contains(err.Error(), "bad.jsonl:2: ") {
		t.Errorf("a question without pages gave %v", err)
	}
	questions, err := ReadQuestions(filepath.Join(dir, "questions.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	report, err := Run(t.Context(), dir, questions, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	// Only yclens resolves the variable, and neither can find a page that does not exist.
	for i, want := range []string{"66.7% (20.8–93.9)", "33.3% (6.1–79.2)"} {
		if got := report.Tables[0].Rows[i][4].String(); got != want {
			t.Errorf("%s: hit@3 is %s, want %s", engineNames[i], got, want)
		}
	}
}
