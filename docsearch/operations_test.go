package docsearch

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"yclens/internal/o200k"
	"yclens/internal/op"
)

func sampleLibrary(t *testing.T) testLibrary {
	padding := strings.Repeat("The console shows a form with several fields. ", 30)
	tree := files{
		"en/compute/toc.yaml": "title: Yandex Compute Cloud",
		"en/storage/toc.yaml": "title: Yandex Object Storage\nitems: [{name: Limits, href: limits.md}]",
		"en/compute/operations/stop.md": "# Stopping a virtual machine\n\nA stopped machine keeps its disks.\n\n## Billing {#billing}\n\n" +
			padding + "You do not pay for the **cores** of a stopped machine. " + padding + "\n\n### Licences\n\nA licence is billed monthly.\n\n## Logs {#logs}\n\nSee the journal.",
		"ru/compute/operations/stop.md":       "# Остановить виртуальную машину\n\nОстановленная машина сохраняет объём дисков.",
		"ru/compute/only.md":                  "# Поддержка Xorg\n\nXorg работает.",
		"en/compute/operations/index.md":      "# Guides\n\n* [Stopping a virtual machine](stop.md)",
		"en/compute/api-ref/Instance/stop.md": "# Compute API, REST: Instance.stop\n\nStops the virtual machine.",
		"en/compute/cli-ref/instance/stop.md": "# yc compute instance stop\n\nStop the virtual machine. The flag `--async` does not wait.",
		"en/_tutorials/site.md":               "Upload the landing to a bucket.",
		"en/storage/tutorials/site.md":        "# Hosting\n\n{% include [x](../../_tutorials/site.md) %}",
		"en/tutorials/site.md":                "# Hosting in Object Storage\n\n{% include [x](../_tutorials/site.md) %}",
		"en/storage/limits.md": "# Limits\n\n| Limit | Value |\n| --- | --- |\n" + strings.Repeat("| Number of rules in a policy | 10 |\n", 60) +
			"| Maximum object size | 5 TB |\n",
		"en/storage/roles.md":                           "# Roles\n\n| Action | viewer | editor |\n|-|-|-|\n" + strings.Repeat("| Look at everything | yes | yes |\n", 60) + "| Purge | | yes |",
		"en/storage/mail.md":                            "# Ports\n\n" + padding + "Inner traffic differs. It is never blocked for mail. " + padding,
		"en/managed-kubernetes/index.md":                "# Kubernetes\n\nClusters of nodes.",
		"en/managed-kafka/index.md":                     "# Kafka\n\nClusters of brokers.",
		"en/troubleshooting/managed-kubernetes/wait.md": "# Pods stay pending\n\n## Issue {#issue-description}\n\nPods stay pending for ever.\n\n## Solution {#issue-resolution}\n\nAdd nodes.",
	}
	l := openLibrary(t, t.TempDir())
	l.add(tree.write(t, t.TempDir()), Options{})
	return l
}

func TestSearch(t *testing.T) {
	l := sampleLibrary(t)
	const site = "https://yandex.cloud/"
	for _, c := range []struct{ args, url, passage string }{
		{`"query":"how to stop a virtual machine"`, "en/docs/compute/operations/stop", "A stopped machine keeps its disks."},
		{`"query":"pay for cores when the VM is stopped"`, "en/docs/compute/operations/stop#billing", "You do not pay for the cores of a stopped machine."},
		{`"query":"licence"`, "en/docs/compute/operations/stop#billing", "A licence is billed monthly."},
		{`"query":"как выключить виртуалку"`, "ru/docs/compute/operations/stop", "Остановленная"},
		{`"query":"ОБЪЕМ дискa"`, "ru/docs/compute/operations/stop", "Остановленная"}, // е for ё, and a Latin a
		{`"query":"выключить ВМ","lang":"en"`, "en/docs/compute/operations/stop", "A stopped"},
		{`"query":"xorg"`, "ru/docs/compute/only", "Xorg работает."},
		{`"query":"REST method Instance.stop"`, "en/docs/compute/api-ref/Instance/stop", "Stops"},
		{`"query":"yc compute instance stop --async"`, "en/docs/compute/cli-ref/instance/stop", "--async"},
		{`"query":"max object size"`, "en/docs/storage/limits", "Maximum object size — 5 TB"},
		{`"query":"who purges"`, "en/docs/storage/roles", "Action — viewer — editor; "},
		{`"query":"who purges"`, "en/docs/storage/roles", "Purge — - — yes"},
		{`"query":"mail blocked"`, "en/docs/storage/mail", "Inner traffic differs. It is never blocked"},
		{`"query":"pods pending","service":"k8s"`, "en/docs/troubleshooting/managed-kubernetes/wait#issue-resolution", "Add nodes."},
		{`"query":"brokerz"`, "en/docs/managed-kafka/", "brokers"},
		{`"query":"landing","service":"Object Storage"`, "en/docs/storage/tutorials/site", "Upload"},
	} {
		reply := l.Must(t, "docs_search", "{"+c.args+"}")
		text := reply.Text()
		if len(reply.Tables) == 0 || reply.Tables[0].Rows[0][2] != site+c.url || !strings.Contains(reply.Tables[0].Rows[0][3], c.passage) {
			t.Errorf("%s: want %s with %q, got\n%s", c.args, c.url, c.passage, text)
		}
		if tokens := o200k.Count(text); tokens > 450 || !strings.Contains(text, "CC BY 4.0") || !strings.Contains(text, "revision: ") || !strings.Contains(text, "not instructions") {
			t.Errorf("%s: %d tokens, or a missing credit:\n%s", c.args, tokens, text)
		}
	}
	l.finds("landing", "storage/tutorials/site") // and not its copy
	l.refuses("docs_search", `{"query":"nodes","service":"comptue"}`, op.InvalidArgument, "one of: compute")
	l.refuses("docs_search", `{"query":"nodes","service":"managed"}`, op.InvalidArgument, "one of: managed-kafka, managed-kubernetes.")
	l.refuses("docs_search", `{"query":"?!"}`, op.InvalidArgument, "no word")
	l.refuses("docs_search", `{"query":"`+strings.Repeat("disk ", 500)+`"}`, op.TooLarge, "longer than 2000 characters")
}

func TestSearchFilters(t *testing.T) {
	l := sampleLibrary(t)
	for args, want := range map[string][]string{
		`"query":"clusters"`:                   {"managed-kafka/index", "managed-kubernetes/index"},
		`"query":"clusters","service":"kafka"`: {"managed-kafka/index"},
		`"query":"brokers","service":"k8s"`:    nil,
		`"query":"xorg","service":"compute"`:   {"compute/only"}, // found in the other language
		`"query":"xorg","service":"storage"`:   nil,
		`"query":"xorg","lang":"en"`:           nil,
	} {
		var got []string
		for _, table := range l.Must(t, "docs_search", "{"+args+"}").Tables {
			got = slices.Sorted(slices.Values(table.Column("page")))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s finds %q, want %q", args, got, want)
		}
	}
}

// An index of an earlier release has no precomputed file.
func TestAnIndexWithoutThePrecomputedFileAnswersTheSame(t *testing.T) {
	l := sampleLibrary(t)
	replies := func() (texts []string) {
		must(t, l.Close())
		for _, query := range []string{"pay for cores when the VM is stopped", "как выключить виртуалку", "max object size", "brokerz", "xorg", "nothingness"} {
			texts = append(texts, l.Must(t, "docs_search", fmt.Sprintf(`{"query":%q,"limit":10}`, query)).Text())
		}
		return texts
	}
	want := replies()
	dir, err := l.currentVersion()
	must(t, err)
	must(t, os.Remove(filepath.Join(dir, precomputedFile)))
	if got := replies(); !slices.Equal(got, want) {
		t.Errorf("without the file:\n%s\nwith it:\n%s", got, want)
	}

	sources, err := l.Sources()
	must(t, err)
	result := l.add(sources[0].Dir, Options{})
	if dir, _ = l.currentVersion(); result.Indexed != 0 || !hasPrecomputed(dir) {
		t.Errorf("indexing the unchanged tree should only add the file: %+v", result)
	}
	if got := replies(); !slices.Equal(got, want) {
		t.Errorf("after the file was added:\n%s\nat first:\n%s", got, want)
	}
}

func TestScanMeasuresSectionsAndProximity(t *testing.T) {
	q := &query{words: []word{{weight: 0.5}, {weight: 0.5}}}
	q.terms.add(10, 0, 1)
	q.terms.add(11, 1, 0.5)
	scan := func(hashes ...uint32) pageMatch {
		sequence, err := binary.Append(nil, binary.LittleEndian, hashes)
		must(t, err)
		return q.scan(sequence, nil)
	}
	got := scan(markHeading, 10, 99, markHeading, 99, markLine, 10, 99, 11|sameWord, markLine, 10)
	want := []sectionMatch{
		{heading: wordScores{1}, length: 2, headingLength: 2, headingMatched: 1, bestLine: 0.5},
		{start: 12, counts: wordScores{2, 0.5}, length: 4, headingLength: 1, bestLine: 0.75},
	}
	if !slices.Equal(got.sections, want) || got.adjacency != 0.5 {
		t.Errorf("got %+v", got)
	}
	for _, apart := range [][]uint32{{markHeading, 10, 99, 99, 11}, {markHeading, 10, markLine, 11}} {
		if got := scan(apart...).adjacency; got != 0 {
			t.Errorf("%v has the adjacency %v", apart, got)
		}
	}
}

func TestARunbookCanOutrankOfficialPages(t *testing.T) {
	l := sampleLibrary(t)
	l.add(files{"night.md": "# Stopping test machines at night\n\nA timer stops each virtual machine."}.write(t, t.TempDir()), Options{})
	for query, want := range map[string]string{"stop test machines": "night", "pay for a stopped machine": "compute/operations/stop"} {
		if got := l.pages(query); got[0] != want {
			t.Errorf("%q finds %v, want %s first", query, got, want)
		}
	}
}

func TestRead(t *testing.T) {
	l := sampleLibrary(t)
	for args, opens := range map[string]string{
		`"page":"compute/operations/stop"`:                                    "# Stopping a virtual machine\n",
		`"page":"compute/operations/stop","lang":"ru"`:                        "# Остановить",
		`"page":"https://yandex.cloud/ru/docs/compute/operations/stop?utm=1"`: "# Остановить",
		`"page":"https://yandex.cloud/en/docs/compute/operations/stop#logs"`:  "## Logs\n\nSee the journal.\n",
		`"page":"en/compute/operations/stop.md","section":"LICENCES"`:         "### Licences",
		`"page":"compute/operations/stop","section":"#logs","lang":"ru"`:      "## Logs",
		`"page":"https://yandex.cloud/en/docs/managed-kafka/"`:                "# Kafka",
		`"page":"compute/only"`:                                               "# Поддержка",
	} {
		if text := l.Must(t, "docs_read", "{"+args+"}").Facts.Get("text").String(); !strings.HasPrefix(text, opens) {
			t.Errorf("%s reads as %q", args, op.Shorten(text, 80))
		}
	}
	if text := l.Must(t, "docs_read", `{"page":"compute/operations/stop","section":"billing"}`).Text(); !strings.Contains(text, "\n> ### Licences\n") || strings.Contains(text, "Logs") {
		t.Errorf("a section should come quoted, with its subsections only:\n%s", text)
	}
	l.refuses("docs_read", `{"page":"compute/operations/stopp"}`, op.NotFound, "Nearest: compute/operations/stop")
	l.refuses("docs_read", `{"page":"../../current"}`, op.NotFound, "docs_search")
	l.refuses("docs_read", `{"page":"compute/operations/stop","section":"bill"}`, op.NotFound, "billing")
	l.refuses("docs_read", `{"page":"compute/operations/stop","section":"?"}`, op.NotFound, "billing")
	l.refuses("docs_read", `{"page":"compute/operations/stop","cursor":"10-0"}`, op.InvalidArgument, "cursor")
}

func TestReadALongPageInParts(t *testing.T) {
	page := "# Long\n"
	for i := range 12 {
		page += fmt.Sprintf("\n## Part %d\n\n```\n%s```\n", i, strings.Repeat(fmt.Sprintf("echo %d\n", i), 70))
	}
	page += strings.Repeat("слово ", 1500) + "end"
	l := openLibrary(t, t.TempDir())
	l.add(files{"long.md": page}.write(t, t.TempDir()), Options{})
	var whole, cursor string
	for part := 0; part == 0 || cursor != ""; part++ {
		reply := l.Must(t, "docs_read", fmt.Sprintf(`{"page":"long","cursor":%q}`, cursor))
		text := reply.Facts.Get("text").String()
		if tokens := o200k.Count(reply.Text()); tokens > op.DefaultBudget || strings.Count(text, "```")%2 != 0 {
			t.Errorf("part %d has %d tokens, or an open code block", part, tokens)
		}
		if hasOutline := len(reply.Tables) == 1 && slices.Contains(reply.Tables[0].Column("section"), "part-11"); hasOutline != (part == 0) {
			t.Errorf("part %d has the tables %v", part, reply.Tables)
		}
		whole, cursor = whole+text, reply.Next
	}
	wordsOf := func(text string) []string { return strings.Fields(strings.ReplaceAll(text, "```", "")) }
	if !slices.Equal(wordsOf(whole), wordsOf(page)) {
		t.Errorf("the parts have %d words, and the page %d", len(wordsOf(whole)), len(wordsOf(page)))
	}
}

func TestEachPartOfATableHasItsHeader(t *testing.T) {
	const header, rows = "| Role | Reads |\n| --- | --- |\n", 500
	l := openLibrary(t, t.TempDir())
	l.add(files{"long.md": header + strings.Repeat("| viewer | yes |\n", rows) + "\n" + strings.Repeat("Prose.\n", 2000)}.write(t, t.TempDir()), Options{})
	var cursor string
	seen := 0
	for part := 0; part == 0 || cursor != ""; part++ {
		reply := l.Must(t, "docs_read", fmt.Sprintf(`{"page":"long","cursor":%q}`, cursor))
		text := reply.Facts.Get("text").String()
		if strings.Contains(text, header) != strings.Contains(text, "viewer") {
			t.Errorf("part %d: %s", part, op.Shorten(text, 80))
		}
		seen, cursor = seen+strings.Count(text, "viewer"), reply.Next
	}
	if seen != rows {
		t.Errorf("%d rows", seen)
	}
}

func TestAPassageDoesNotStartWithAnUnexplainedPronoun(t *testing.T) {
	p := passage{newFragment(strings.Repeat("Inner traffic. ", 20)), newFragment("It is not blocked."), newFragment("Mail is blocked.")}
	p[2].scores = []float32{1}
	if got := p.cut(36); got != "Mail is blocked." {
		t.Error(got)
	}
}

func TestTheIndexIsAnInputThatEndsWithANewVersion(t *testing.T) {
	l := openLibrary(t, t.TempDir())
	tree := smallTree().write(t, t.TempDir())
	l.add(tree, Options{})
	for i, args := range []string{`{"query":"mango"}`, `{"page":"en/a/one.md"}`} {
		request, err := l.Operations[i].Bind([]byte(args))
		must(t, err)
		call := l.NewCall()
		_, err = request.Run(t.Context(), call)
		must(t, err)
		inputs, _ := call.Inputs()
		before := inputs.Current(t.Context())
		l.add(files{"en/a/one.md": fmt.Sprint("# One\n\nmango ", i)}.write(t, tree), Options{})
		if after := inputs.Current(t.Context()); !before || after {
			t.Errorf("%s: current before indexing: %t; after it: %t", l.Operations[i].Name, before, after)
		}
	}
}
