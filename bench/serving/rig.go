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

// rig is `yclens serve` on a temporary data directory, connected to a made-up estate.
type rig struct {
	dir    string
	cloud  *fakecloud.Server
	server *exec.Cmd
	log    bytes.Buffer
	access datadir.Access
}

// The cloud's rate is out of the way, so that the server's own time shows.
const rigConfig = `
cloud: {token_env: RIG_IAM_TOKEN, endpoint: %q, monitoring_url: %q, plaintext: true, rate: 100000, service_rate: 100000, folders: %s}
`

// startRig serves an estate of scale copies of the demo's company.
func startRig(ctx context.Context, scale int) (_ *rig, err error) {
	r := &rig{}
	if r.dir, err = os.MkdirTemp("", "yclens-bench-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			r.close()
		}
	}()
	company := estate.New(estate.Options{Now: time.Now(), Scale: scale})
	if r.cloud, err = fakecloud.Start(company); err != nil {
		return nil, err
	}
	folders, _ := json.Marshal(company.Connected) // strings always encode
	export, manual := filepath.Join(r.dir, "export"), filepath.Join(r.dir, "manual")
	if err := errors.Join(
		os.WriteFile(filepath.Join(r.dir, "config.yaml"), fmt.Appendf(nil, rigConfig, r.cloud.Addr, r.cloud.URL, folders), 0o600),
		charges.New(company).Export(export), os.CopyFS(manual, docs.Manual),
	); err != nil {
		return nil, err
	}
	for _, args := range [][]string{{"billing", "import", export}, {"docs", "index", manual}} {
		if output, err := r.command(ctx, args...).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%s: %w: %s", strings.Join(args, " "), err, output)
		}
	}
	return r, r.serve(ctx)
}

func (r *rig) serve(ctx context.Context) error {
	r.server = r.command(ctx, "serve", "--listen", "127.0.0.1:0")
	r.server.Stderr = &r.log
	if err := r.server.Start(); err != nil {
		return err
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		var running bool
		if r.access, running = datadir.Dir(r.dir).RunningServer(); running {
			return nil
		}
	}
	r.stopServer()
	return fmt.Errorf("the server did not start: %s", &r.log)
}

// command runs this program on the rig, with none of the user's own settings.
func (r *rig) command(ctx context.Context, args ...string) *exec.Cmd {
	self, _ := os.Executable() // running the command reports the same error
	cmd := exec.CommandContext(ctx, self, append([]string{"--data-dir", r.dir}, args...)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "YCLENS_") })
	cmd.Env = append(cmd.Env, "RIG_IAM_TOKEN="+fakecloud.Token)
	return cmd
}

func (r *rig) admin() client.Client { return client.New(r.access.URL, r.access.Tokens["admin"]) }

func (r *rig) stopServer() {
	if r.server != nil && r.server.Process != nil {
		_ = r.server.Process.Signal(syscall.SIGTERM) // it may have ended already
		_ = r.server.Wait()
	}
	r.server = nil
}

func (r *rig) close() {
	r.stopServer()
	if r.cloud != nil {
		r.cloud.Close()
	}
	_ = os.RemoveAll(r.dir) // it is under the system's temporary folder
}
