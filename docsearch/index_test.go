package docsearch

import (
	"bufio"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"yclens/internal/op"
	"yclens/internal/op/optest"
)

type files map[string]string

// write adds files to dir, and removes those that are empty.
func (f files) write(t *testing.T, dir string) string {
	t.Helper()
	for name, text := range f {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if must(t, os.WriteFile(path, []byte(text), 0o600)); text == "" {
			must(t, os.Remove(path))
		}
	}
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type testLibrary struct {
	*Library
	optest.Caller
	t *testing.T
}

func openLibrary(t *testing.T, dir string) testLibrary {
	library := Open(dir)
	t.Cleanup(func() { must(t, library.Close()) })
	return testLibrary{library, optest.Caller{Operations: Operations(library)}, t}
}

func (l testLibrary) add(dir string, options Options) Result {
	l.t.Helper()
	result, err := l.Index(l.t.Context(), dir, options)
	must(l.t, err)
	return result
}

func (l testLibrary) pages(query string) []string {
	l.t.Helper()
	if reply := l.Must(l.t, "docs_search", fmt.Sprintf(`{"query":%q}`, query)); len(reply.Tables) > 0 {
		return reply.Tables[0].Column("page")
	}
	return nil
}

func (l testLibrary) finds(query string, want ...string) {
	l.t.Helper()
	if got := l.pages(query); !slices.Equal(got, want) {
		l.t.Errorf("%q finds %q, want %q", query, got, want)
	}
}

func (l testLibrary) refuses(name, args string, code op.Code, says string) {
	l.t.Helper()
	_, err := l.Call(l.t.Context(), name, args)
	if op.CodeOf(err) != code || !strings.Contains(op.AsError(err).Text(), says) {
		l.t.Errorf("%s %s: got %v, want %s with %q", name, op.Shorten(args, 80), err, code, says)
	}
}

func smallTree() files {
	return files{
		"en/presets.yaml":   "default:\n  fruit: apricot\n",
		"en/_inc/shared.md": "banana",
		"en/a/one.md":       "# One\n\n{{ fruit }}",
		"en/a/two.md":       "# Two\n\n{% include [x](../_inc/shared.md) %}",
		"en/a/three.md":     "# Three\n\ncherry",
	}
}

func TestNoIndexSaysHowToMakeOne(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "docs")
	l := openLibrary(t, dir)
	l.refuses("docs_search", `{"query":"disk"}`, op.Unavailable, "yclens docs sync")
	l.refuses("docs_read", `{"page":"a"}`, op.Unavailable, "yclens docs index DIR")
	if _, err := os.Stat(dir); err == nil {
		t.Error("reading made the folder")
	}
}

func TestOnlyChangesAreIndexed(t *testing.T) {
	l, tree := openLibrary(t, t.TempDir()), t.TempDir()
	revision := ""
	for _, step := range []struct {
		change           files
		indexed, removed int
		query            string
		want             []string
	}{
		{smallTree(), 3, 0, "apricot", []string{"a/one"}},
		{smallTree(), 0, 0, "banana", []string{"a/two"}},
		{files{"en/_inc/shared.md": "walnut"}, 1, 0, "banana", nil},
		{files{"en/presets.yaml": "default:\n  fruit: quince\n"}, 1, 0, "quince", []string{"a/one"}},
		{files{"en/a/three.md": ""}, 0, 1, "cherry", nil},
		{files{"en/a/four.md": "# Four\n\n{% include [x](four.md) %}"}, 0, 0, "walnut", []string{"a/two"}},
	} {
		result := l.add(step.change.write(t, tree), Options{})
		if result.Indexed != step.indexed || result.Removed != step.removed {
			t.Errorf("%v: %+v", step.change, result)
		}
		if changed := result.Revision != revision; !changed && step.indexed > 0 {
			t.Errorf("%v left the revision as it was", step.change)
		}
		revision = result.Revision
		l.finds(step.query, step.want...)
	}
	if problems := l.add(tree, Options{}).Problems; len(problems) != 1 || problems[0].File != "en/a/four.md" {
		t.Errorf("the broken page is not named: %v", problems)
	}
	l.hasOneVersion()
}

func (l testLibrary) hasOneVersion() {
	l.t.Helper()
	if versions, _ := filepath.Glob(filepath.Join(l.dir, versionPrefix+"*")); len(versions) != 1 {
		l.t.Errorf("versions on disk: %v", versions)
	}
}

func TestFailedBuildKeepsTheOldIndex(t *testing.T) {
	l, tree := openLibrary(t, t.TempDir()), smallTree().write(t, t.TempDir())
	l.add(tree, Options{})
	files{"en/a/three.md": "", "en/a/one.md": "# One\n\nmango"}.write(t, tree)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	interrupt := Options{Progress: func(stage string, _, _ int) {
		if stage == "indexing" {
			cancel()
		}
	}}
	for _, dir := range []string{
		t.TempDir(),
		filepath.Join(tree, "missing"),
		files{"en/presets.yaml": "default: [", "en/a.md": "x"}.write(t, t.TempDir()),
		files{"en/toc.yaml": "items: []", "en/a.md": "\xff"}.write(t, t.TempDir()),
		tree,
	} {
		if _, err := l.Index(ctx, dir, interrupt); err == nil {
			t.Errorf("%s was indexed", dir)
		}
		l.finds("cherry", "a/three")
		l.finds("mango")
		l.hasOneVersion()
	}
}

func TestKilledBuildKeepsTheOldIndex(t *testing.T) {
	const variable = "DOCSEARCH_TEST_BUILD"
	if dir, tree, isChild := strings.Cut(os.Getenv(variable), "\n"); isChild {
		openLibrary(t, dir).add(tree, Options{Progress: func(stage string, done, total int) {
			if stage == "indexing" && done == total {
				fmt.Println("half written")
				_, _ = os.Stdin.Read(make([]byte, 1)) // blocks until the parent kills this process, or exits
			}
		}})
		return
	}
	l, tree := openLibrary(t, t.TempDir()), smallTree().write(t, t.TempDir())
	l.add(tree, Options{})
	files{"en/a/three.md": "", "en/a/one.md": "# One\n\nmango"}.write(t, tree)
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+l.dir+"\n"+tree)
	out, err := child.StdoutPipe()
	must(t, err)
	_, err = child.StdinPipe()
	must(t, err)
	must(t, child.Start())
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "half written\n" {
		t.Errorf("the build said %q", line)
	}
	l.finds("cherry", "a/three")
	must(t, child.Process.Kill())
	_ = child.Wait()

	after := openLibrary(t, l.dir)
	after.finds("cherry", "a/three")
	after.add(tree, Options{})
	l.finds("mango", "a/one")
	l.hasOneVersion()
}

func TestReadersSeeWholeVersions(t *testing.T) {
	server, tree := openLibrary(t, t.TempDir()), t.TempDir()
	publish := func(n int) {
		text := fmt.Sprint("edition ", n)
		openLibrary(t, server.dir).add(files{"a.md": "first " + text, "b.md": "second " + text}.write(t, tree), Options{})
	}
	publish(0)
	ctx, stop := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	defer readers.Wait()
	defer stop()
	for range 3 {
		readers.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
				reply, err := server.Call(t.Context(), "docs_search", `{"query":"edition"}`)
				if err != nil {
					t.Error(err)
					return
				}
				if p := reply.Tables[0].Column("passage"); len(p) != 2 || p[0][len(p[0])-1] != p[1][len(p[1])-1] {
					t.Errorf("a mix of versions: %q", p)
				}
			}
		})
	}
	for n := 1; n <= 5; n++ {
		publish(n)
	}
	if text := server.Must(t, "docs_read", `{"page":"a"}`).Facts.Get("text").String(); text != "# a\n\nfirst edition 5\n" {
		t.Errorf("the server did not switch:\n%s", text)
	}
}

func TestIndexingRebuildsADamagedIndex(t *testing.T) {
	l, tree := openLibrary(t, t.TempDir()), smallTree().write(t, t.TempDir())
	l.add(tree, Options{})
	version, err := l.currentVersion()
	must(t, err)
	files{catalogFile: "damaged"}.write(t, version)
	l.refuses("docs_search", `{"query":"cherry"}`, op.Unavailable, "yclens docs index")
	l.add(tree, Options{})
	l.finds("cherry", "a/three")
}

func TestSeveralSources(t *testing.T) {
	l := openLibrary(t, t.TempDir())
	l.add(smallTree().write(t, t.TempDir()), Options{})
	runbooks := files{"a/one.md": "# Rollback\n\n## Second step\n\nPage the on-call."}.write(t, filepath.Join(t.TempDir(), "runbooks"))
	l.add(runbooks, Options{URL: "https://git.example.com/ops/"})
	l.finds("apricot", "a/one")
	l.finds("rollback в проде", "runbooks:a/one")
	reply := l.Must(t, "docs_read", `{"page":"runbooks:a/one","section":"second step"}`)
	if reply.Facts.Get("url").String() != "https://git.example.com/ops/a/one.md#second-step" || strings.Contains(reply.Text(), "CC BY") {
		t.Errorf("a runbook reads as:\n%s", reply.Text())
	}
	sameName := files{"b.md": "other"}.write(t, filepath.Join(t.TempDir(), "runbooks"))
	if _, err := l.Index(t.Context(), sameName, Options{}); err == nil {
		t.Error("another folder of the same name replaced the source")
	}
	must(t, l.Remove(t.Context(), "runbooks"))
	l.finds("rollback")
	l.finds("apricot", "a/one")
	must(t, l.Remove(t.Context(), OfficialSource))
	l.refuses("docs_search", `{"query":"apricot"}`, op.Unavailable, "no documentation is indexed")
}

func TestSync(t *testing.T) {
	origin := smallTree().write(t, t.TempDir())
	run := func(dir string, args ...string) string {
		out, err := git(t.Context(), dir, append([]string{"-c", "user.name=docs", "-c", "user.email=docs@example.com", "-c", "commit.gpgsign=false"}, args...)...)
		must(t, err)
		return out
	}
	commit := func(change files) string {
		run(change.write(t, origin), "add", "--all")
		run(origin, "commit", "--message=change")
		return run(origin, "rev-parse", "--short=8", "HEAD")
	}
	run(origin, "init")
	run(origin, "config", "uploadpack.allowFilter", "true")
	commit(files{"en/_assets/picture.png": "pixels"})
	head := commit(files{"en/a/four.md": "# Four\n\nmango"})

	l, config := openLibrary(t, t.TempDir()), Config{Repository: "file://" + origin}
	result, err := l.Sync(t.Context(), config, nil)
	must(t, err)
	checkout := filepath.Join(l.dir, checkoutFolder)
	if objects := run(checkout, "rev-list", "--objects", "--missing=print", "HEAD"); strings.Count(objects, "?") != 1 {
		t.Errorf("the picture alone should be left out:\n%s", objects)
	}
	if commits := run(checkout, "rev-list", "--count", "HEAD"); commits != "1" || !strings.HasPrefix(result.Revision, head) {
		t.Errorf("%s commits at revision %s, want one at %s", commits, result.Revision, head)
	}
	if _, err := l.Sync(t.Context(), Config{Repository: filepath.Join(origin, "missing")}, nil); err == nil {
		t.Error("a missing repository was fetched")
	}
	l.finds("mango", "a/four")

	files{".git/index.lock": "left by a killed git"}.write(t, checkout)
	commit(files{"en/a/four.md": "", "en/a/five.md": "# Five\n\nmango"})
	config.SyncEvery = time.Second
	ctx, stop := context.WithCancel(t.Context())
	var following sync.WaitGroup
	defer following.Wait()
	defer stop()
	following.Go(func() { l.Follow(ctx, config, slog.New(slog.NewTextHandler(t.Output(), nil))) })
	for !slices.Contains(l.pages("mango"), "a/five") {
		time.Sleep(20 * time.Millisecond)
	}
	l.finds("mango", "a/five")
}

func TestConfigRefusals(t *testing.T) {
	must(t, DefaultConfig().Validate())
	for _, c := range []Config{{}, {Repository: "--help"}, {Repository: "https://user:CANARY@example.com/docs"}, {Repository: "x", Branch: "-f"}, {Repository: "x", SyncEvery: 24}} {
		if err := c.Validate(); err == nil || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
