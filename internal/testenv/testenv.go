// Package testenv gives tests real servers: ClickHouse, alone or as a cluster, and Redis.
package testenv

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

// waitLimit is generous, because test machines are often overloaded.
const waitLimit = 60 * time.Second

// SkipIfShort skips a test that starts an engine, Redis, a browser or yclens itself, under `go test -short`.
func SkipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("starts another process")
	}
}

// SharedPath returns a path under the folder "shared" beside the repository,
// which holds sample data, and skips the test if it is not there.
func SharedPath(t testing.TB, elem ...string) string {
	t.Helper()
	_, self, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(self), "../../../shared", filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("sample data is not here: %v", err)
	}
	return path
}

// Eventually waits until done reports true, and fails the test if it never does.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(waitLimit); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}
