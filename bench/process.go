package bench

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"yclens/internal/datadir"
	"yclens/server/client"
)

// Process runs this program on a temporary data directory, as a server or for single commands.
type Process struct {
	Dir    string
	Env    []string // added to each command's environment
	Access datadir.Access

	server *exec.Cmd
	log    bytes.Buffer
}

// NewProcess creates the data directory. Close removes it.
func NewProcess() (*Process, error) {
	dir, err := os.MkdirTemp("", "yclens-bench-")
	return &Process{Dir: dir}, err
}

// Command prepares a command on the data directory, with none of the user's own settings.
func (p *Process) Command(ctx context.Context, args ...string) *exec.Cmd {
	self, _ := os.Executable() // running the command reports the same error
	cmd := exec.CommandContext(ctx, self, append([]string{"--data-dir", p.Dir}, args...)...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "YCLENS_") }), p.Env...)
	return cmd
}

// Usage is what a finished command took.
type Usage struct {
	Elapsed time.Duration
	// PeakMB is the greatest resident size of the command, or of a child that it waited for.
	PeakMB float64
}

// Measure runs a command to its end.
func Measure(cmd *exec.Cmd) (Usage, error) {
	start := time.Now()
	if output, err := cmd.CombinedOutput(); err != nil {
		return Usage{}, fmt.Errorf("%s: %w: %s", strings.Join(cmd.Args, " "), err, output)
	}
	return Usage{time.Since(start), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024}, nil
}

// Serve starts `yclens serve` with some global flags, and waits until it is ready.
func (p *Process) Serve(ctx context.Context, flags ...string) error {
	p.server = p.Command(ctx, append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...)
	p.server.Stderr = &p.log
	if err := p.server.Start(); err != nil {
		return err
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		var running bool
		if p.Access, running = datadir.Dir(p.Dir).RunningServer(); running {
			return nil
		}
	}
	p.Stop()
	return fmt.Errorf("the server did not start: %s", &p.log)
}

// PID is the server's process id.
func (p *Process) PID() int { return p.server.Process.Pid }

// Admin returns a client of the server with the administrator's token.
func (p *Process) Admin() client.Client { return client.New(p.Access.URL, p.Access.Tokens["admin"]) }

// Stop ends the server, if it runs.
func (p *Process) Stop() {
	if p.server != nil && p.server.Process != nil {
		_ = p.server.Process.Signal(syscall.SIGTERM) // it may have ended already
		_ = p.server.Wait()
	}
	p.server = nil
}

// Close stops the server and removes the data directory.
func (p *Process) Close() {
	p.Stop()
	_ = os.RemoveAll(p.Dir) // it is under the system's temporary folder
}
