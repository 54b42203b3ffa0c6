package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"yclens/internal/datadir"
	"yclens/internal/op"
	"yclens/internal/testenv"
	"yclens/server/client"
)

// The tests run yclens as real processes: this binary, which acts as the program when asked to.
const asProgram = "TEST_AS_YCLENS"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(run())
	}
	code := m.Run()
	if err := stopSharedDemo(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// program returns a command that takes no YCLENS_* setting from the developer's environment.
func program(args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	cmd := exec.Command(self, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "YCLENS_") })
	cmd.Env = append(cmd.Env, asProgram+"=1", "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	return cmd
}

type outcome struct {
	stdout, stderr string
	status         int
}

// try runs a command on a data directory to its end.
func try(t testing.TB, dir string, args ...string) outcome {
	t.Helper()
	testenv.SkipIfShort(t)
	var stdout, stderr bytes.Buffer
	cmd := program(append([]string{"--data-dir", dir}, args...)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// must runs a command that has to succeed, and returns its output.
func must(t testing.TB, dir string, args ...string) string {
	t.Helper()
	got := try(t, dir, args...)
	if got.status != 0 {
		t.Fatalf("yclens %s: status %d\n%s%s", strings.Join(args, " "), got.status, got.stdout, got.stderr)
	}
	return got.stdout
}

// serverProcess is a running `serve` or `demo`.
type serverProcess struct {
	datadir.Access
	dir     string
	logPath string
	process *os.Process
	exited  chan struct{}
	exit    error
}

// startServer runs a command that serves, on a free port, until the test ends.
func startServer(t testing.TB, dir string, args ...string) *serverProcess {
	t.Helper()
	testenv.SkipIfShort(t)
	s, err := launch(dir, args...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.stop(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func launch(dir string, args ...string) (*serverProcess, error) {
	log, err := os.CreateTemp(dir, "server-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	other, _ := datadir.Dir(dir).RunningServer()
	cmd := program(append([]string{"--data-dir", dir, "--listen", "127.0.0.1:0"}, args...)...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s := &serverProcess{dir: dir, logPath: log.Name(), process: cmd.Process, exited: make(chan struct{})}
	go func() {
		s.exit = cmd.Wait()
		close(s.exited)
	}()
	deadline := time.After(5 * time.Minute)
	for {
		if access, running := datadir.Dir(dir).RunningServer(); running && access.URL != other.URL {
			s.Access = access
			return s, nil
		}
		select {
		case <-s.exited:
			return nil, fmt.Errorf("the server ended before it was ready:\n%s", s.log())
		case <-deadline:
			s.kill()
			return nil, fmt.Errorf("the server never got ready:\n%s", s.log())
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// stop asks the server to end, and reports an unclean exit, such as on a data race.
func (s *serverProcess) stop() error {
	_ = s.process.Signal(syscall.SIGTERM) // it may have ended already
	<-s.exited
	if s.exit != nil {
		return fmt.Errorf("the server ended with %w:\n%s", s.exit, s.log())
	}
	return nil
}

func (s *serverProcess) kill() {
	_ = s.process.Kill() // it may have ended already
	<-s.exited
	s.exit = nil
}

func (s *serverProcess) log() string {
	content, _ := os.ReadFile(s.logPath)
	return string(content)
}

// as returns a client with one of the generated tokens.
func (s *serverProcess) as(token string) client.Client { return client.New(s.URL, s.Tokens[token]) }

var shared struct {
	once sync.Once
	demo *serverProcess
	err  error
}

// sharedDemo is one demo for all the tests that change nothing lasting in it.
func sharedDemo(t testing.TB) *serverProcess {
	t.Helper()
	testenv.SkipIfShort(t)
	shared.once.Do(func() {
		var dir string
		if dir, shared.err = os.MkdirTemp("", "yclens-demo-"); shared.err == nil {
			shared.demo, shared.err = launch(dir, "demo")
		}
	})
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.demo
}

func stopSharedDemo() error {
	if shared.demo == nil {
		return nil
	}
	return errors.Join(shared.demo.stop(), os.RemoveAll(shared.demo.dir))
}

// call runs an operation that has to succeed.
func call(t testing.TB, c client.Client, name, args string) *op.Reply {
	t.Helper()
	reply, err := c.Call(t.Context(), name, args)
	if err != nil {
		t.Fatalf("%s %s: %v", name, args, err)
	}
	return reply
}

// fetch makes a request that has to succeed.
func fetch[T any](t testing.TB, c client.Client, method, path, body string) T {
	t.Helper()
	value, err := client.Fetch[T](t.Context(), c, method, path, []byte(body))
	if err != nil {
		t.Fatalf("%s %s: %v", method, path, err)
	}
	return value
}

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

// writeFile writes a file under dir and returns its path.
func writeFile(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
