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

const serverConfig = `
cloud: {token_env: BENCH_IAM_TOKEN, endpoint: %q, monitoring_url: %q, plaintext: true, folders: %s, %s}
history: {%s}
`

// Parts of serverConfig. A server starts with unlimitedRates and noSurveys, so that only its own time for calls is measured.
const (
	unlimitedRates, defaultRates = "rate: 100000, service_rate: 100000", ""

	noSurveys, hourlySurveys, constantSurveys = "every: 0s", "", "every: 4s, rate_share: 1"
)

func (s *serverProcess) writeConfig(rates, surveys string) error {
	folders, _ := json.Marshal(s.cloud.Estate.Connected) // strings always encode
	return os.WriteFile(filepath.Join(s.Dir, "config.yaml"), fmt.Appendf(nil, serverConfig, s.cloud.Addr, s.cloud.URL, folders, rates, surveys), 0o600)
}

func (s *serverProcess) restart(ctx context.Context, rates, surveys string) error {
	s.Stop()
	if err := s.writeConfig(rates, surveys); err != nil {
		return err
	}
	return s.Serve(ctx)
}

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
	export, manual := filepath.Join(s.Dir, "export"), filepath.Join(s.Dir, "manual")
	if err := errors.Join(
		s.writeConfig(unlimitedRates, noSurveys),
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
