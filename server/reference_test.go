package server

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"yclens/internal/op"
)

const referenceIntroduction = `# Operations

Generated from the declarations by ` + "`make generate`" + `. Call one with ` + "`POST /v1/ops/NAME`, an MCP tool call or `yclens call NAME key=value`" + `.
Each runs without confirmation unless it says otherwise. [api.md](api.md) has the shape of arguments, replies and errors.
`

var update = flag.Bool("update", false, "rewrite generated files")

// defaultServer is opened with no config file.
func defaultServer(t *testing.T) *Server {
	t.Helper()
	settings, err := ReadSettings(Flags{DataDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	s, err := Open(settings, Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func TestOperationsPage(t *testing.T) {
	s := defaultServer(t)
	const path = "../docs/operations.md"
	want := referencePage(s.Gateway.Operations())
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(path)
	if diff := cmp.Diff(want, string(got)); err != nil || diff != "" {
		t.Errorf("run make generate (%v):\n%s", err, diff)
	}
}

func referencePage(operations []*op.Operation) string {
	var page strings.Builder
	page.WriteString(referenceIntroduction)
	plain := strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`)
	service := ""
	for _, o := range operations {
		if o.Service.Name != service {
			service = o.Service.Name
			fmt.Fprintf(&page, "\n## %s: %s\n", service, o.Service.Purpose)
		}
		fmt.Fprintf(&page, "\n### %s\n\n%s", o.Name, plain.Replace(o.Description))
		page.WriteString(map[op.Risk]string{
			op.RiskSensitive: " **Needs confirmation.**", op.RiskPaid: " **Needs confirmation past the daily cap.**",
		}[o.Risk] + "\n")
		for i, param := range o.Params {
			if i == 0 {
				page.WriteString("\n")
			}
			fmt.Fprintf(&page, "- `%s`%s\n", param.Name, strings.TrimSuffix(": "+plain.Replace(param.Help()), ": "))
		}
	}
	return page.String()
}
