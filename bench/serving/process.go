// Package serving measures a real server process through the interfaces that users call.
package serving

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"yclens/demo/charges"
	"yclens/demo/estate"
	"yclens/demo/fakecloud"
	"yclens/docs"
	"yclens/internal/datadir"
	"yclens/server/client"
)

// serverProcess is `yclens serve` on a temporary data directory, connected to a made-up estate.
type serverProcess struct {
	dir    string
	cloud  *fakecloud.Server
	cmd    *exec.Cmd
	log    bytes.Buffer
	access datadir.Access
}

// The cloud's rate limit is set very high, so that only the server's own time is measured.
const serverConfig = `
cloud: {token_env: BENCH_IAM_TOKEN, endpoint: %q, monitoring_url: %q, plaintext: true, rate: 100000, service_rate: 100000, folders: %s}
`

// startServer serves an estate of scale copies of the demo's company.
func startServer(ctx context.Context, scale int) (_ *serverProcess, err error) {
	s := &serverProcess{}
	if s.dir, err = os.MkdirTemp("", "yclens-bench-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	company := estate.New(estate.Options{Now: time.Now(), Scale: scale})
	if s.cloud, err = fakecloud.Start(company); err != nil {
		return nil, err
	}
	folders, _ := json.Marshal(company.Connected) // strings always encode
	export, manual := filepath.Join(s.dir, "export"), filepath.Join(s.dir, "manual")
	if err := errors.Join(
		os.WriteFile(filepath.Join(s.dir, "config.yaml"), fmt.Appendf(nil, serverConfig, s.cloud.Addr, s.cloud.URL, folders), 0o600),
		charges.New(company).Export(export), os.CopyFS(manual, docs.Manual),
	); err != nil {
		return nil, err
	}
	for _, args := range [][]string{{"billing", "import", export}, {"docs", "index", manual}} {
		if output, err := s.command(ctx, args...).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%s: %w: %s", strings.Join(args, " "), err, output)
		}
	}
	return s, s.serve(ctx)
}

func (s *serverProcess) serve(ctx context.Context) error {
	s.cmd = s.command(ctx, "serve", "--listen", "127.0.0.1:0")
	s.cmd.Stderr = &s.log
	if err := s.cmd.Start(); err != nil {
		return err
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		var running bool
		if s.access, running = datadir.Dir(s.dir).RunningServer(); running {
			return nil
		}
	}
	s.stopServer()
	return fmt.Errorf("the server did not start: %s", &s.log)
}

// command runs this program on the server's data directory, with none of the user's own settings.
func (s *serverProcess) command(ctx context.Context, args ...string) *exec.Cmd {
	self, _ := os.Executable() // running the command reports the same error
	cmd := exec.CommandContext(ctx, self, append([]string{"--data-dir", s.dir}, args...)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "YCLENS_") })
	cmd.Env = append(cmd.Env, "BENCH_IAM_TOKEN="+fakecloud.Token)
	return cmd
}

func (s *serverProcess) admin() client.Client {
	return client.New(s.access.URL, s.access.Tokens["admin"])
}

func (s *serverProcess) stopServer() {
	if s.cmd != nil && s.cmd.Process != nil {
		_ = s.cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
		_ = s.cmd.Wait()
	}
	s.cmd = nil
}

func (s *serverProcess) close() {
	s.stopServer()
	if s.cloud != nil {
		s.cloud.Close()
	}
	_ = os.RemoveAll(s.dir) // it is under the system's temporary folder
}
