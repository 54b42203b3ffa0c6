package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// forbidden maps a tree of packages to the imports that it must not reach, even indirectly.
var forbidden = func() map[string][]string {
	interfaces := []string{
		"github.com/gin-gonic", "github.com/modelcontextprotocol", "github.com/spf13/cobra",
		"yclens/server/gateway", "yclens/server/rest", "yclens/server/config", "yclens/demo",
	}
	finops, infra, docs := "yclens/finops", "yclens/infra", "yclens/docsearch"
	domain := slices.Concat(interfaces, []string{"github.com/redis", "yclens/cache", "yclens/policy"})
	domains := []string{finops, infra, docs}
	return map[string][]string{
		"yclens/internal/op":      {"yclens"},
		finops:                    append([]string{infra, docs}, domain...),
		infra:                     append([]string{finops, docs}, domain...),
		docs:                      append([]string{finops, infra}, domain...),
		"yclens/toolindex":        slices.Concat(domains, domain),
		"yclens/cache":            slices.Concat(domains, interfaces, []string{"yclens/policy"}),
		"yclens/policy":           slices.Concat(domains, interfaces),
		"yclens/server/gateway":   domains,
		"yclens/server/rest":      domains,
		"yclens/server/mcpserver": domains,
	}
}()

func TestImportsPointInward(t *testing.T) {
	t.Parallel()
	listing, err := exec.Command("go", "list", "-f", "{{.ImportPath}} {{join .Deps \" \"}}", "yclens/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	within := func(path, tree string) bool { return path == tree || strings.HasPrefix(path, tree+"/") }
	checked := map[string]bool{}
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		name, deps := fields[0], fields[1:]
		for tree, banned := range forbidden {
			// Packages of test helpers may wire anything.
			if !within(name, tree) || strings.HasSuffix(name, "test") {
				continue
			}
			checked[tree] = true
			for _, dep := range deps {
				if slices.ContainsFunc(banned, func(ban string) bool { return within(dep, ban) }) {
					t.Errorf("%s imports %s", name, dep)
				}
			}
		}
	}
	if len(checked) != len(forbidden) {
		t.Errorf("only these trees exist: %v", checked)
	}
}
