package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// pollInterval is how often a lock or a listener is tried. It is short, because every command that starts the engine waits for it.
const pollInterval = 3 * time.Millisecond

// Spec describes one engine process.
type Spec struct {
	Library  string // from FindLibrary
	Dir      string // holds its configuration, log and data
	Password string
	HTTPPort int

	// NativePort is for tests only: one wrong password or unknown database on it ends the engine.
	NativePort int
	// ExtraConfig is XML added to the server configuration.
	ExtraConfig string
}

// Process is a running engine that this process started.
type Process struct {
	spec  Spec
	cmd   *exec.Cmd
	stdin *os.File // the child's standard input: the child exits when this is closed
	done  chan struct{}
}

// Start runs an engine and returns once it answers queries. It first waits for
// an earlier engine on the same directory to finish.
func Start(ctx context.Context, spec Spec) (*Process, error) {
	if err := os.MkdirAll(spec.Dir, 0o700); err != nil {
		return nil, err
	}
	dataLock, err := lockData(ctx, spec.Dir)
	if err != nil {
		return nil, err
	}
	defer dataLock.Close() // the child's copy keeps the lock until it exits

	if err := restoreLinks(spec.Dir); err != nil {
		return nil, fmt.Errorf("restore the symbolic links in %s: %w", spec.Dir, err)
	}
	logPath := filepath.Join(spec.Dir, "engine.log")
	p, err := spawn(spec, dataLock, logPath)
	if err != nil {
		return nil, fmt.Errorf("start the embedded ClickHouse: %w", err)
	}
	for !answers(ctx, spec) {
		select {
		case <-p.done:
			return nil, fmt.Errorf("the embedded ClickHouse did not start (%s): %s", p.cmd.ProcessState, logTail(logPath))
		case <-ctx.Done():
			p.Kill()
			return nil, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
	return p, nil
}

func lockData(ctx context.Context, dir string) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(dir, "data.lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			err = pause(ctx)
		}
		if err != nil {
			_ = file.Close()
			return nil, fmt.Errorf("wait for the previous engine in %s: %w", dir, err)
		}
	}
}

func spawn(spec Spec, dataLock *os.File, logPath string) (*Process, error) {
	args, err := spec.writeConfig()
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	childEnd, parentEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childEnd.Close()

	cmd := exec.Command(self, args...)
	cmd.Dir = spec.Dir
	// The engine needs none of the secrets in this process's environment.
	cmd.Env = []string{childEnv + "=" + spec.Library}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = childEnd, log, log
	cmd.ExtraFiles = []*os.File{dataLock}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is the parent's to handle
	if err := cmd.Start(); err != nil {
		_ = parentEnd.Close()
		return nil, err
	}
	p := &Process{spec: spec, cmd: cmd, stdin: parentEnd, done: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		_ = parentEnd.Close()
		close(p.done)
	}()
	return p, nil
}

// answers logs in, since a bare connection could be to another program that took the port.
func answers(ctx context.Context, spec Spec) bool {
	status, _ := probe(ctx, spec, time.Second)
	return status == http.StatusOK
}

var probeClient = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func probe(ctx context.Context, spec Spec, timeout time.Duration) (status int, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+Loopback(spec.HTTPPort)+"/?query=SELECT+1", nil)
	if err != nil {
		return 0, err
	}
	req.SetBasicAuth(User, spec.Password)
	res, err := probeClient.Do(req)
	if err != nil {
		return 0, err
	}
	return res.StatusCode, res.Body.Close()
}

func logTail(logPath string) []byte {
	text, _ := os.ReadFile(logPath)
	return bytes.TrimSpace(text[max(0, len(text)-1000):])
}

// Stop shuts the engine down cleanly, or kills it if that takes too long, and waits for it.
func (p *Process) Stop() {
	_ = p.stdin.Close()
	select {
	case <-p.done:
	case <-time.After(hangTimeout):
		p.Kill()
	}
}

// Kill ends the engine at once and waits for it.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.done
}

// FreePort returns a loopback port that was free a moment ago. It lies below the
// range that the system gives to outgoing connections, one of which could take it meanwhile.
func FreePort() (port int, err error) {
	const first, count, tries = 12000, 20000, 50
	for range tries {
		port = first + rand.IntN(count)
		var listener net.Listener
		if listener, err = net.Listen("tcp", Loopback(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, err
}

// Loopback returns the address of a local port.
func Loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pollInterval):
		return nil
	}
}
