package engine_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"yclens/internal/engine"
	"yclens/internal/testenv"
)

func TestAHungEngineIsReplacedAndDoesNotBlockClosing(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	shared, err := engine.Open(t.TempDir(), io.Discard)
	check(t, err)
	defer shared.Close()
	shared.SetHangTimeout(time.Second)
	pid := func() int {
		endpoint, release, err := shared.Acquire(t.Context())
		check(t, err)
		release()
		return endpoint.PID
	}
	first := pid()
	_ = syscall.Kill(first, syscall.SIGSTOP) // on an overloaded machine it may have been replaced already
	testenv.Eventually(t, "another engine runs", func() bool { return pid() != first })

	second := pid()
	_ = syscall.Kill(second, syscall.SIGSTOP)
	shared.Close()
	if syscall.Kill(second, 0) == nil {
		t.Error("the hung engine outlived its owner")
	}
}

func TestACopyThatFollowedLinksOpensWithItsData(t *testing.T) {
	t.Parallel()
	original := t.TempDir()
	db := open(t, original)
	check(t, db.Exec(t.Context(), "INSERT INTO marks SELECT number FROM numbers(1000)"))
	check(t, db.Close())

	for name, c := range map[string]struct {
		change   string // a shell command, run in the copy's db folder
		setAside int
	}{
		"every file twice":        {"true", 0},
		"files only at the links": {"rm -r store", 0},
		"copies that differ":      {"echo 1 > data/yclens/marks/format_version.txt.old; echo 2 > data/yclens/marks/format_version.txt", 1},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "copy [1]")
			script := `cp -rL "$0" "$1" && cd "$1/db" && find . -type d -empty -delete && ` + c.change
			if output, err := exec.Command("sh", "-c", script, original, dir).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
			db := open(t, dir)
			check(t, db.Exec(t.Context(), "INSERT INTO marks VALUES (1)"))
			setAside, _ := os.ReadDir(filepath.Join(dir, "set-aside"))
			if sum := count(t, db, "SELECT sum(n) FROM marks"); sum != 499501 || len(setAside) != c.setAside {
				t.Errorf("the sum is %d, with %d folders set aside", sum, len(setAside))
			}
		})
	}
}
