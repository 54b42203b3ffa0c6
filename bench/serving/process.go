// Package serving measures a real server process through the interfaces that users call.
package serving

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"yclens/bench"
	"yclens/demo/charges"
	"yclens/demo/estate"
	"yclens/demo/fakecloud"
	"yclens/docs"
)

// serverProcess is `yclens serve`, connected to a made-up estate.
type serverProcess struct {
	*bench.Process
	cloud *fakecloud.Server
}

// The cloud's rate limit is set very high, so that only the server's own time is measured.
const serverConfig = `
cloud: {token_env: BENCH_IAM_TOKEN, endpoint: %q, monitoring_url: %q, plaintext: true, rate: 100000, service_rate: 100000, folders: %s}
`

// startServer serves a made-up estate of the given size.
func startServer(ctx context.Context, size estate.Options) (_ *serverProcess, err error) {
	s := &serverProcess{}
	if s.Process, err = bench.NewProcess(); err != nil {
		return nil, err
	}
	s.Env = []string{"BENCH_IAM_TOKEN=" + fakecloud.Token}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	size.Now = time.Now()
	company := estate.New(size)
	if s.cloud, err = fakecloud.Start(company); err != nil {
		return nil, err
	}
	folders, _ := json.Marshal(company.Connected) // strings always encode
	export, manual := filepath.Join(s.Dir, "export"), filepath.Join(s.Dir, "manual")
	if err := errors.Join(
		os.WriteFile(filepath.Join(s.Dir, "config.yaml"), fmt.Appendf(nil, serverConfig, s.cloud.Addr, s.cloud.URL, folders), 0o600),
		charges.New(company).Export(export), os.CopyFS(manual, docs.Manual),
	); err != nil {
		return nil, err
	}
	for _, args := range [][]string{{"billing", "import", export}, {"docs", "index", manual}} {
		if _, err := bench.Measure(s.Command(ctx, args...)); err != nil {
			return nil, err
		}
	}
	return s, s.Serve(ctx)
}

func (s *serverProcess) close() {
	s.Close()
	if s.cloud != nil {
		s.cloud.Close()
	}
}
