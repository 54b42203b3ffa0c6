package testenv

import (
	"net"
	"os/exec"
	"strconv"
	"syscall"
	"testing"

	"yclens/internal/engine"
)

// Redis is a real redis-server that keeps nothing on disk.
type Redis struct {
	Addr string
	URL  string

	args []string
	dir  string
	cmd  *exec.Cmd
}

// NewRedis starts a server that ends with the test. The arguments come first on its command line.
func NewRedis(t testing.TB, args ...string) *Redis {
	t.Helper()
	SkipIfShort(t)
	port := must(engine.FreePort())(t)
	r := &Redis{
		Addr: engine.Loopback(port),
		URL:  "redis://" + engine.Loopback(port),
		args: append(args, "--bind", "127.0.0.1", "--port", strconv.Itoa(port), "--save", ""),
		dir:  t.TempDir(),
	}
	r.Restart(t)
	t.Cleanup(r.Kill)
	return r
}

// Restart starts the server again on the same port, empty.
func (r *Redis) Restart(t testing.TB) {
	t.Helper()
	r.Kill()
	cmd := exec.Command("redis-server", r.args...)
	cmd.Dir = r.dir
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v: install redis-server, as `make test` does", err)
	}
	r.cmd = cmd
	Eventually(t, "redis-server listens", func() bool {
		conn, err := net.Dial("tcp", r.Addr)
		return err == nil && conn.Close() == nil
	})
}

// Kill ends the server as a crash would.
func (r *Redis) Kill() {
	if r.cmd != nil {
		_ = r.cmd.Process.Kill()
		_ = r.cmd.Wait()
		r.cmd = nil
	}
}

// Pause makes the server hang: it keeps its connections and answers nothing.
func (r *Redis) Pause() { _ = r.cmd.Process.Signal(syscall.SIGSTOP) }

// Resume undoes Pause.
func (r *Redis) Resume() { _ = r.cmd.Process.Signal(syscall.SIGCONT) }
