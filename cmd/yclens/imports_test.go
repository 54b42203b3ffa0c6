package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// floors lists the top-level folders from the bottom up. A package imports only its own folder and lower floors.
var floors = [][]string{
	{"docs", "internal"},
	{"cache", "docsearch", "finops", "infra", "policy", "toolindex"},
	{"insight"},
	{"server"},
	{"demo"},
	{"bench"},
	{"cmd", "examples", "scripts"},
}

// The libraries of the interfaces, which nothing below the server may use.
var interfaceLibraries = []string{"github.com/gin-gonic", "github.com/modelcontextprotocol", "github.com/spf13/cobra"}

// The call path and its interfaces see operations only through internal/op.
var (
	callPath         = []string{"yclens/server/gateway", "yclens/server/mcpserver", "yclens/server/rest"}
	operationSources = []string{"yclens/docsearch", "yclens/finops", "yclens/infra", "yclens/insight"}
)

func within(path string, trees ...string) bool {
	return slices.ContainsFunc(trees, func(tree string) bool { return path == tree || strings.HasPrefix(path, tree+"/") })
}

// floorOf returns a package's top-level folder and that folder's floor, which is -1 if it has none.
func floorOf(path string) (folder string, floor int) {
	folder, _, _ = strings.Cut(strings.TrimPrefix(path, "yclens/"), "/")
	return folder, slices.IndexFunc(floors, func(folders []string) bool { return slices.Contains(folders, folder) })
}

func isTestHelper(path string) bool {
	return within(path, "yclens") && (strings.HasSuffix(path, "test") || path == "yclens/internal/testenv")
}

// importProblem returns the rule that an import breaks, or "".
func importProblem(importer, imported string) string {
	folder, floor := floorOf(importer)
	importedFolder, importedFloor := floorOf(imported)
	_, serverFloor := floorOf("yclens/server")
	switch ours := within(imported, "yclens"); {
	case isTestHelper(importer): // like tests, these may import anything
		return ""
	case isTestHelper(imported):
		return "only tests import test helpers"
	case ours && importedFloor > floor:
		return "it is on a higher floor"
	case ours && importedFloor == floor && importedFolder != folder:
		return "folders on one floor do not import each other"
	case within(importer, callPath...) && within(imported, operationSources...):
		return "the call path knows no particular operation"
	case floor < serverFloor && within(imported, interfaceLibraries...):
		return "nothing below the server knows an interface"
	case within(imported, "github.com/redis") && folder != "cache" && folder != "policy":
		return "only cache and policy know Redis"
	}
	return ""
}

func TestImportsPointDownward(t *testing.T) {
	t.Parallel()
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "yclens/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	empty := slices.Concat(floors...)
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		folder, floor := floorOf(fields[0])
		if floor < 0 {
			t.Errorf("%s is on no floor", fields[0])
			continue
		}
		empty = slices.DeleteFunc(empty, func(name string) bool { return name == folder })
		for _, imported := range fields[1:] {
			if problem := importProblem(fields[0], imported); problem != "" {
				t.Errorf("%s imports %s: %s", fields[0], imported, problem)
			}
		}
	}
	if len(empty) > 0 {
		t.Errorf("no package was found in %v", empty)
	}
}

func TestEachImportRuleRefuses(t *testing.T) {
	for importer, imported := range map[string]string{
		"yclens/internal/datadir": "yclens/policy",
		"yclens/finops/store":     "yclens/infra",
		"yclens/server":           "yclens/demo/estate",
		"yclens/server/gateway":   "yclens/finops",
		"yclens/bench":            "yclens/internal/op/optest",
		"yclens/insight":          "github.com/gin-gonic/gin",
		"yclens/infra":            "github.com/redis/go-redis/v9",
	} {
		if importProblem(importer, imported) == "" {
			t.Errorf("%s may import %s", importer, imported)
		}
	}
}
