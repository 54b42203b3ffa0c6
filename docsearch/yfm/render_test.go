package yfm

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

// writeTree writes files, in which ´ stands for a backtick.
func writeTree(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(text, "´", "`"))}
	}
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	return dir
}

func load(t testing.TB, dir string) (*Tree, []Ref, []Problem) {
	t.Helper()
	tree, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { tree.Close() })
	refs, problems, err := tree.Load()
	if err != nil {
		t.Fatal(err)
	}
	return tree, refs, problems
}

func treeWithPage(t testing.TB, page string) *Tree {
	tree, _, _ := load(t, writeTree(t, t.TempDir(), map[string]string{
		"en/presets.yaml":        "default:\n  name: Cloud\n  version: 1.10\n  ui-key:\n    button_stop: Stop\n",
		"en/vm/presets.yaml":     "default:\n  name: Compute\n",
		"en/vm/page.md":          page,
		"en/vm/disk.md":          "{% include [x](../_inc/titled.md) %}\n## Resize {#resize}\nGrow it.\n### More\nMuch.\n## Delete {#delete}\nGone.",
		"en/_inc/titled.md":      "# {{ name }} disks\n\nSee [disks](../vm/disk.md).\n",
		"en/_inc/steps.md":       "Run:\n\n´´´\nyc init\n´´´\n",
		"en/_inc/word.md":        "two\nlines\n",
		"en/_inc/loop.md":        "{% include [x](../vm/page.md) %}",
		"en/_inc/fan.md":         strings.Repeat("{% include [x](fan2.md) %}\n", 1000),
		"en/_inc/fan2.md":        strings.Repeat("{% include [x](fan3.md) %}\n", 1000),
		"en/_inc/fan3.md":        strings.Repeat("x", 10000),
		"en/_inc/not-unicode.md": "\xc4\xe8\xf1\xea",
	}))
	return tree
}

var testPage = Ref{Lang: "en", Path: "vm/page", File: "en/vm/page.md"}

func flat(page Page) string {
	var parts []string
	for i, s := range page.Sections {
		if i > 0 || s.Heading != "page" {
			parts = append(parts, fmt.Sprintf("h%d %s #%s", s.Level, s.Heading, s.ID))
		}
		if s.Text != "" {
			parts = append(parts, s.Text)
		}
	}
	return strings.ReplaceAll(strings.Join(parts, "\n"), "`", "´")
}

var renderCases = map[string][2]string{
	"variables":           {"{{ name }} {{version}} **{{ ui-key.button_stop }}**", "Compute 1.10 **Stop**"},
	"unknown variables":   {"{{ .Values.x }} {{.name}} not_var{{ name }} {% if a %}", "{{ .Values.x }} {{.name}} {{ name }} {% if a %}"},
	"prices":              {"{{ sku|RUB|cpu|string }} an hour", MissingPrice + " an hour"},
	"headings":            {"# The **title** {#top}\n## A {#a}\ntext\n## Два слова\n## B {#a}", "h1 The title #\nh2 A #a\ntext\nh2 Два слова #два-слова\nh2 B #a-1"},
	"underlined":          {"Title\n=====\n\nPart\n----\ntext", "h1 Title #\nh2 Part #part\ntext"},
	"front matter":        {"\ufeff---\r\ntitle: About {{ name }}\r\n---\r\n\r\nText\r\n", "h1 About Compute #\nText"},
	"include":             {"{% include [x](../_inc/titled.md) %}", "h1 Compute disks #\nSee [disks](vm/disk)."},
	"include notitle":     {"{% include notitle [x](../_inc/titled.md) %}", "See [disks](vm/disk)."},
	"include in a list":   {"1. {% include [x](../_inc/steps.md) %}", "1. Run:\n\n   ´´´\n   yc init\n   ´´´"},
	"include in a cell":   {"| a | {% include [x](../_inc/word.md) %} |", "| a | two lines |"},
	"include a section":   {"{% include notitle [x](disk.md#resize) %}", "Grow it.\nh3 More #more\nMuch."},
	"link titles":         {"[{#T}](disk.md), [{#T}](disk.md#resize)", "[Compute disks](vm/disk), [Resize](vm/disk#resize)"},
	"links":               {"[a](/docs/vm/disk) [b](disk.md) [c](gone.md) [d](https://example.com/x_(y)) [e](javascript:x)", "[a](vm/disk) b c [d](https://example.com/x_(y)) e"},
	"images":              {"Press ![icon](a.svg =20x){width=20} **Go**.\n@[youtube](https://example.com)", "Press **Go**."},
	"icons":               {"| a | ![image](yes.svg) | ![](../no.svg) |\n\nClick ![image](../ellipsis.svg) there.\n![Scheme](a.png)", "| a | yes | no |\n\nClick (ellipsis icon) there."},
	"superscripts":        {"2<sup>30</sup> and 10^9^ B, Kafka<sup>®</sup>, 12^3^, max<sup>*</sup>", "2^30 and 10^9 B, Kafka®, 12 (3), max (*)"},
	"anchor with a space": {"## A {#a b}", "h2 A #a"},
	"open fence":          {"* a\n\n  ´´´\n  x\n# y\n\n## B {#b}\nz", "* a\n\n  ´´´\n  x\n# y\n  ´´´\nh2 B #b\nz"},
	"TOML front matter":   {"+++\ntitle = \"A: b\"\nweight = 1\n+++\nText", "h1 A: b #\nText"},
	"HTML link":           {`<a class="x" href="https://example.com/?a&amp;b">c</a>`, "[c](https://example.com/?a&b)"},
	"HTML table":          {"<table>\n<tr><th></th><th>Port</th></tr>\n<tr>\n  <td>a|b</td>\n  <td>1</td>\n</table>\nc|d", "|  | Port |\n| --- | --- |\n| a\\|b | 1 |\n\nc|d"},
	"note":                {"{% note warning %}\n\nCareful.\n\n{% endnote %}\n{% note info \"Own\" %}", "**Warning:**\n\nCareful.\n\n**Own:**"},
	"cut":                 {"{% cut \"More\" %}\n\nBody\n\n{% endcut %}", "**More**\n\nBody"},
	"html":                {"a<br/>b <b>c</b> <code>d</code> &lt;e&gt; <ID> <!-- x --> f<!-- y\nz -->g", "a b c ´d´ <e> <ID> f\ng"},
	"layout blocks":       {"::: page-constructor\nblocks: []\n:::\n<MDX>\n<PriceList a=\"b\"/>\n</MDX>\nText", "Text"},
	"code is kept":        {"´<br> [a](b)´\n´´´´md\n# no {#id}\n´´´\n{% note info %}  <b>\n´´´´", "´<br> [a](b)´\n´´´´md\n# no {#id}\n´´´\n{% note info %}  <b>\n´´´´"},
	"tabs": {
		"{% list tabs group=x %}\n\n- CLI {#cli}\n\n    - step\n\n    {% list tabs %}\n    - Linux\n\n      ´´´\n      - a\n        b\n      ´´´\n    {% endlist %}\n\n- API {#api}\n\n  Call.\n\n{% endlist %}\n- item",
		"**CLI**\n\n- step\n\n**Linux**\n\n´´´\n- a\n  b\n´´´\n\n**API**\n\nCall.\n\n- item",
	},
	"icon in a heading": {"## Chart ![](a.svg)", "h2 Chart #chart"},
	"code in cells":     {"#|\n||´´´json\n{}\n´´´|´´´json\n[]\n´´´||\n|#\n## Next", "| ´´´json {} ´´´ | ´´´json [] ´´´ |\n| --- | --- |\nh2 Next #next"},
	"multi-line table": {
		"#|\n|| Flag | Use ||\n|| ´a|b´ |\n\nOne.\n\nTwo [d](disk.md).\n||\n|#\nAfter",
		"| Flag | Use |\n| --- | --- |\n| ´a|b´ | One. Two [d](vm/disk). |\n\nAfter",
	},
}

func TestRender(t *testing.T) {
	for name, c := range renderCases {
		page, err := treeWithPage(t, c[0]).Render(testPage)
		if diff := cmp.Diff(c[1], flat(page)); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestIndentedCodeInAPlainFolder(t *testing.T) {
	for page, want := range map[string]string{
		"Run:\n\n    # first\n    echo <b> [a](b)\n\n      more\n\nDone": "Run:\n\n´´´\n# first\necho <b> [a](b)\n\n  more\n´´´\n\nDone",
		"# page\n\t# first":                            "´´´\n# first\n´´´",
		"1. Run:\n\n       # first\n\n    <b>text</b>": "1. Run:\n\n   ´´´\n   # first\n   ´´´\n\n    text",
		"One\n    <b>sentence</b>":                     "One\n    sentence",
	} {
		tree, refs, _ := load(t, writeTree(t, t.TempDir(), map[string]string{"page.md": page}))
		if got, err := tree.Render(refs[0]); err != nil || flat(got) != want {
			t.Errorf("%q: got %q, %v", page, flat(got), err)
		}
	}
}

func TestBrokenPageSaysWhy(t *testing.T) {
	for target, want := range map[string]string{
		"../_inc/loop.md":        "loops",
		"page.md":                "loops",
		"../../../outside.md":    "leaves the tree",
		"/../outside.md":         "leaves the tree",
		"../presets.yaml":        "not Markdown",
		"missing.md":             "en/vm/missing.md",
		"../_inc/fan.md":         "larger than 8 MB",
		"../_inc/not-unicode.md": "not UTF-8",
	} {
		if _, err := treeWithPage(t, "{% include [x]("+target+") %}").Render(testPage); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", target, err, want)
		}
	}
}

func TestSymlinksStayInTheTree(t *testing.T) {
	outside := writeTree(t, t.TempDir(), map[string]string{"private.md": "# Private"})
	dir := writeTree(t, t.TempDir(), map[string]string{"a.md": "{% include [x](out.md) %}", "b.md": "{% include [x](folder/private.md) %}", "c.md": "# C"})
	for link, target := range map[string]string{"out.md": filepath.Join(outside, "private.md"), "folder": outside, "in.md": "c.md"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	tree, refs, problems := load(t, dir)
	var readable []string
	for _, ref := range refs {
		if _, err := tree.Render(ref); err == nil {
			readable = append(readable, ref.Path)
		}
	}
	if fmt.Sprint(readable) != "[c in]" || len(problems) != 2 || problems[0].File != "folder" || problems[1].File != "out.md" {
		t.Errorf("read %v, with problems %v", readable, problems)
	}
}

func TestAPageReadsTheSameHoweverItWasSaved(t *testing.T) {
	tree, refs, problems := load(t, writeTree(t, t.TempDir(), map[string]string{
		"notepad.md":    "\ufeff# A\r\n\r\nЯ\r\n",
		"powershell.md": "\xff\xfe#\x00 \x00A\x00\r\x00\n\x00\x2f\x04",
		"mac.md":        "# A\r\rЯ\r",
		"._mac.md":      "\x00\x05\x16\x07",
	}))
	if len(refs) != 3 || len(problems) > 0 {
		t.Errorf("pages %v, problems %v", refs, problems)
	}
	for _, ref := range refs {
		if page, err := tree.Render(ref); err != nil || page.Title != "A" || page.Sections[0].Text != "Я" {
			t.Errorf("%s: %+v, %v", ref.File, page, err)
		}
	}
}

func TestLayouts(t *testing.T) {
	const rendered = "[Docs](../index.md) > VM\n\n# ВМ\n\n5 ₽"
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"sources": {map[string]string{
			".yfm": "ignore:\n  - ru/mdb/*\n  - '**/draft.md'", "README.md": "x", "ru/mdb/a/b.md": "x", "ru/vm/draft.md": "x", "ru/vm/_inc/a.md": "x",
			"ru/vm/a.md": "# ВМ", "ru/vm/toc.yaml": "title: VM\nitems:\n- name: >-\n    How\n    to\n  href: a.md",
		}, "official ru:vm/a [VM How to] ;"},
		"both":      {map[string]string{"ru/vm/a.md": "# ВМ\n{{ sku|a }}", "md-docs/vm/a.md": rendered}, "official ru:vm/a [] 5 ₽;"},
		"rendered":  {map[string]string{"md-docs/vm/a.md": rendered}, "official ru:vm/a [] 5 ₽;"},
		"plain":     {map[string]string{"on call/A.MD": "text", ".git/x.md": "x", "node_modules/x.md": "x"}, "plain :on call/A [] text;"},
		"bilingual": {map[string]string{"en/a.md": "text", "ru/a.md": "текст"}, "plain en:a [] text; ru:a [] текст;"},
	} {
		tree, refs, _ := load(t, writeTree(t, t.TempDir(), c.files))
		got := map[bool]string{true: "official", false: "plain"}[tree.Official()]
		for _, ref := range refs {
			page, err := tree.Render(ref)
			if err != nil {
				t.Fatal(err)
			}
			got += fmt.Sprintf(" %s:%s %v %s;", ref.Lang, ref.Path, page.Breadcrumbs, page.Sections[0].Text)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func FuzzSimpleSpansAgreeWithTheParser(f *testing.F) {
	for _, line := range []string{
		"Press **Save**, then run `a_b *c*`.", "**a** **b:** c", "**a**b **c", "** a** b", "a**b.** c", "``a`` `b`` c`", "` a ` b", "**a `b** c`", "***a** b*", `**a\** b`,
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if !utf8.ValidString(line) || strings.ContainsFunc(line, unicode.IsControl) {
			t.Skip("not a rendered line")
		}
		if plain, ok := withoutSimpleSpans(line); ok && !slices.Equal(strings.Fields(plain), strings.Fields(withoutMarkup(line))) {
			t.Errorf("%q gives %q, and the parser %q", line, plain, withoutMarkup(line))
		}
	})
}

func FuzzRender(f *testing.F) {
	for _, c := range renderCases {
		f.Add(strings.ReplaceAll(c[0], "´", "`"))
	}
	tree := treeWithPage(f, "")
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			t.Skip("refused when the file is read")
		}
		page, err := tree.render(testPage, text)
		if err != nil {
			return
		}
		ids := map[string]bool{}
		for _, s := range page.Sections {
			if ids[s.ID] || s.Heading == "" || !utf8.ValidString(s.Heading+s.ID+s.Text) {
				t.Fatalf("bad section %+v", s)
			}
			ids[s.ID] = true
			for line := range Lines(s.Text) {
				if plain := Plain(line.Prose()); !utf8.ValidString(plain) || strings.Contains(plain, "\n") {
					t.Fatalf("%q reads as %q", line.Text, plain)
				}
			}
		}
	})
}
