package serving

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"yclens/bench"
	"yclens/demo"
	"yclens/demo/estate"
	"yclens/internal/op"
	"yclens/internal/parallel"
	"yclens/toolindex"
)

const (
	soakCallers = 8
	soakSamples = 10
)

// Soak keeps a mixed load on one server, and samples its memory and goroutines.
func Soak(ctx context.Context, duration time.Duration, perSecond int) (bench.Report, error) {
	report := bench.Report{
		Title: "A steady mixed load",
		Method: fmt.Sprintf("%d callers make up to %d calls a second for %s over REST and MCP: every automatic operation, searches, cost periods that "+
			"miss the cache, bad arguments and abandoned calls. The cache is purged after each sample.", soakCallers, perSecond, duration),
	}
	s, err := startServer(ctx, estate.Options{})
	if err != nil {
		return report, err
	}
	defer s.close()
	operations, err := s.automaticOperations(ctx)
	if err != nil {
		return report, err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	limiter := rate.NewLimiter(rate.Limit(perSecond), 1)
	var calls atomic.Int64
	caller := func(running context.Context) error {
		for limiter.Wait(running) == nil {
			if err := s.mixedCall(running, operations); err != nil && running.Err() == nil {
				return err
			}
			calls.Add(1)
		}
		return nil
	}

	table := bench.Table{Title: "The server process", Columns: []string{"after", "calls", "goroutines", "open files", "heap goal", "resident"}, Chart: []string{"resident", "goroutines"}}
	sampler := func(running context.Context) error {
		defer stop()
		for sample := 1; sample <= soakSamples; sample++ {
			select {
			case <-running.Done():
				return ctx.Err()
			case <-time.After(duration / soakSamples):
			}
			gauge, err := s.gauges(ctx)
			if err != nil {
				return err
			}
			table.Add(bench.Text((time.Duration(sample) * duration / soakSamples).String()), bench.Int(calls.Load()),
				bench.Number(gauge["go_goroutines"], 0, ""), bench.Number(gauge["process_open_fds"], 0, ""),
				bench.Number(gauge["go_memstats_next_gc_bytes"]/1e6, 0, " MB"), bench.Number(gauge["process_resident_memory_bytes"]/1e6, 0, " MB"))
			if err := s.purge(ctx); err != nil {
				return err
			}
		}
		return nil
	}
	err = parallel.All(running, append(slices.Repeat([]func(context.Context) error{caller}, soakCallers), sampler)...)
	report.Tables = []bench.Table{table}
	return report, err
}

// mixedCall makes one call of a random kind, and fails on any outcome that its kind does not explain.
func (s *serverProcess) mixedCall(ctx context.Context, operations []string) error {
	call := s.transports()[rand.IntN(2)].call
	operation := operations[rand.IntN(len(operations))]
	var err error
	switch rand.IntN(20) {
	case 0:
		err = call(ctx, "cost_breakdown", fmt.Sprintf(`{"period":"%dd","by":"folder,service"}`, 2+rand.IntN(300)))
	case 1:
		err = call(ctx, toolindex.SearchToolName, fmt.Sprintf(`{"query":"покажи %s %d"}`, strings.ReplaceAll(operation, "_", " "), rand.Int()))
	case 2:
		if err = call(ctx, operation, fmt.Sprintf(`{"unknown%d":1}`, rand.Int())); op.CodeOf(err) == op.InvalidArgument {
			return nil
		}
	case 3:
		shortDeadline, cancel := context.WithTimeout(ctx, time.Millisecond)
		defer cancel()
		_ = call(shortDeadline, operation, demo.SampleArguments(operation)) // it is meant to be abandoned
	default:
		err = call(ctx, operation, demo.SampleArguments(operation))
	}
	if err != nil {
		return fmt.Errorf("a call failed: %w", err)
	}
	return nil
}

func (s *serverProcess) gauges(ctx context.Context) (map[string]float64, error) {
	page, err := s.Admin().Send(ctx, http.MethodGet, "/metrics", nil)
	gauges := map[string]float64{}
	for line := range strings.Lines(string(page)) {
		name, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		if value, err := strconv.ParseFloat(text, 64); err == nil {
			gauges[name] = value
		}
	}
	return gauges, err
}
