package serving

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"yclens/bench"
	"yclens/demo/estate"
	"yclens/internal/clickhouse"
	"yclens/internal/parallel"
	"yclens/policy"
	"yclens/server/client"
	"yclens/server/state"
)

const (
	connections = 16
	rounds      = 5
)

// Gateway compares cached calls with a bare gin handler that returns the same bytes.
func Gateway(ctx context.Context, round time.Duration) (bench.Report, error) {
	report := bench.Report{
		Title: "A cached call beside a bare gin handler",
		Method: fmt.Sprintf("Each side is a process of its own, asked over %d loopback connections in %d alternating rounds of %s; medians are shown. "+
			"Ours authenticates, decides, checks that the reply it kept is current (building it again each second), writes the audit line and ships it to ClickHouse.", connections, rounds, round),
	}
	s, err := startServer(ctx, estate.Options{})
	if err != nil {
		return report, err
	}
	defer s.close()
	table := bench.Table{
		Title: "Calls a second", Columns: []string{"operation", "reply bytes", "yclens", "bare gin", "ratio", "calls", "audit lines"}, Chart: []string{"ratio"},
	}
	for _, name := range []string{"compute_zones", "compute_instances", "cost_breakdown", "cost_summary", "infra_overview", "security_posture"} {
		row, err := s.compareWithBare(ctx, name, round)
		if err != nil {
			return report, err
		}
		table.Add(row...)
	}
	report.Tables = []bench.Table{table}
	return report, nil
}

func (s *serverProcess) compareWithBare(ctx context.Context, name string, round time.Duration) ([]bench.Cell, error) {
	body, err := s.Admin().Send(ctx, http.MethodPost, client.OperationPath(name), nil)
	if err != nil {
		return nil, err
	}
	bare, stop, err := s.startBare(ctx, body)
	if err != nil {
		return nil, err
	}
	defer stop()
	request := fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: 2\r\n\r\n{}",
		client.OperationPath(name), s.Admin().Token)
	var ours, baseline, ratios []float64
	var audited uint64
	calls := int64(1)
	for range rounds {
		ourCalls, err := sendRequests(ctx, strings.TrimPrefix(s.Access.URL, "http://"), request, round)
		if err != nil {
			return nil, err
		}
		// Counting also flushes the audit log, which would otherwise be written during the baseline's round and slow it.
		if audited, err = s.auditLines(ctx, name); err != nil {
			return nil, err
		}
		baselineCalls, err := sendRequests(ctx, bare, request, round)
		if err != nil {
			return nil, err
		}
		calls += ourCalls
		ours, baseline = append(ours, float64(ourCalls)/round.Seconds()), append(baseline, float64(baselineCalls)/round.Seconds())
		ratios = append(ratios, float64(ourCalls)/float64(baselineCalls))
	}
	median := func(samples []float64) float64 { return bench.Percentile(samples, 50) }
	return []bench.Cell{
		bench.Text(name), bench.Int(len(body)), bench.Number(median(ours), 0, ""), bench.Number(median(baseline), 0, ""),
		bench.Number(median(ratios), 2, "×"), bench.Int(calls), bench.Int(audited),
	}, nil
}

// auditLines counts an operation's answered calls as ClickHouse has them.
func (s *serverProcess) auditLines(ctx context.Context, name string) (uint64, error) {
	if _, err := s.Admin().Send(ctx, http.MethodGet, "/v1/admin/audit?limit=1", nil); err != nil {
		return 0, err
	}
	db, err := clickhouse.Open(clickhouse.Config{}, s.Dir+"/clickhouse", io.Discard)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	audit := state.NewAudit(db, &policy.AuditLog{Dir: s.Dir + "/audit"}, state.DefaultAuditConfig())
	return audit.Count(ctx, state.AuditFilter{Operation: name, Outcome: policy.OutcomeOK})
}

// sendRequests repeats a raw request and counts the answers. It avoids net/http's
// client, whose own cost would hide the difference between the servers.
func sendRequests(ctx context.Context, address string, request []byte, duration time.Duration) (int64, error) {
	var answered atomic.Int64
	end := time.Now().Add(duration)
	err := parallel.Run(ctx, connections, connections, func(ctx context.Context, _ int) error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		defer conn.Close()
		reader := bufio.NewReader(conn)
		for time.Now().Before(end) && ctx.Err() == nil {
			if _, err := conn.Write(request); err != nil {
				return err
			}
			response, err := http.ReadResponse(reader, nil)
			if err != nil {
				return err
			}
			if err := response.Body.Close(); err != nil || response.StatusCode != http.StatusOK {
				return errors.Join(err, fmt.Errorf("a call gave %s", response.Status))
			}
			answered.Add(1)
		}
		return ctx.Err()
	})
	return answered.Load(), err
}
