package engine

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/ebitengine/purego"
)

// childEnv marks a process as the engine and names the library to load.
const childEnv = "YCLENS_ENGINE_CHILD"

// orphanGrace is how long the engine may take to stop once its parent is gone.
const orphanGrace = 5 * time.Second

// The engine is this program started again. Taking over here rather than in
// main means that no binary, a test's included, can forget to and start itself
// in a loop.
func init() {
	library := os.Getenv(childEnv)
	if library == "" {
		return
	}
	if err := runChild(library, os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func runChild(library string, args []string) error {
	// A service manager signals every process at once; the parent must be able to finish its calls.
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	go exitWithParent()

	lib, err := purego.Dlopen(library, purego.RTLD_LAZY)
	if err != nil {
		return fmt.Errorf("load the engine library: %w", err)
	}
	if _, err := purego.Dlsym(lib, "chdb_set_signal_handlers_enabled"); err != nil {
		return fmt.Errorf("%s is not a chDB library of version %s", library, libraryVersion)
	}
	var (
		handleSignals func(enabled int32)
		run           func(argc int32, argv **byte) uintptr
		resultError   func(result uintptr) string
	)
	purego.RegisterLibFunc(&handleSignals, lib, "chdb_set_signal_handlers_enabled")
	purego.RegisterLibFunc(&run, lib, "chdb_query_cmdline")
	purego.RegisterLibFunc(&resultError, lib, "chdb_result_error")

	argv := make([]*byte, 0, len(args)+2)
	for _, arg := range append([]string{"clickhouse"}, args...) {
		argv = append(argv, &append([]byte(arg), 0)[0])
	}
	argv = append(argv, nil)

	handleSignals(0)
	result := run(int32(len(argv)-1), &argv[0])
	runtime.KeepAlive(argv)
	if reason := resultError(result); reason != "" {
		return errors.New(reason)
	}
	return nil
}

// exitWithParent bounds the engine's life. It stops by itself when standard
// input closes, but would first wait for a query that nobody is reading.
func exitWithParent() {
	_, _ = io.Copy(io.Discard, os.Stdin) // nothing is ever written to it
	time.Sleep(orphanGrace)
	os.Exit(1)
}
