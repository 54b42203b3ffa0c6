package serving

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"yclens/bench"
	"yclens/demo"
	"yclens/demo/estate"
	"yclens/internal/op"
	"yclens/policy"
	"yclens/server/client"
)

// timing is the median time of one operation through one interface.
type timing struct{ cold, cached time.Duration }

type transport struct {
	name string
	call func(ctx context.Context, operation, args string) error
}

func (s *serverProcess) transports() []transport {
	return []transport{
		{"REST", func(ctx context.Context, operation, args string) error {
			_, err := s.Admin().Send(ctx, http.MethodPost, client.OperationPath(operation), []byte(args))
			return err
		}},
		{"MCP", func(ctx context.Context, operation, args string) error {
			_, err := s.Admin().CallMCP(ctx, policy.DefaultAssistant, operation, args)
			return err
		}},
		{"CLI", func(ctx context.Context, operation, args string) error {
			if output, err := s.Command(ctx, "--token", s.Admin().Token, "call", operation, "--args", args).CombinedOutput(); err != nil {
				return fmt.Errorf("%w: %s", err, output)
			}
			return nil
		}},
	}
}

// automaticOperations lists the operations that need neither a person's confirmation nor a Data Catalog server.
func (s *serverProcess) automaticOperations(ctx context.Context) ([]string, error) {
	view, err := client.Fetch[policy.View](ctx, s.Admin(), http.MethodGet, "/v1/policy", nil)
	maps.DeleteFunc(view.Operations, func(name string, o policy.OperationView) bool {
		return o.Mode != policy.Auto || op.ServiceOf(name) == "datacatalog" && name != "datacatalog_catalogs"
	})
	return slices.Sorted(maps.Keys(view.Operations)), err
}

func (s *serverProcess) purge(ctx context.Context) error {
	_, err := s.Admin().Send(ctx, http.MethodPost, "/v1/admin/cache/purge", nil)
	return err
}

// Ops times every operation through every interface, on the demo's estate and on one scale times larger.
func Ops(ctx context.Context, scale, repeats int) (bench.Report, error) {
	report := bench.Report{
		Title: "Every operation, through every interface",
		Method: fmt.Sprintf("Medians of %d calls to a server process. Cold is the first call after a purge of the cache, against a fake cloud on loopback "+
			"with no rate limit. The CLI is a process for each call, which asks the running server.", repeats),
		Notes: []string{"Left out: monitoring_logs, which needs confirmation, and the three operations that pass through to the hosted Data Catalog server."},
	}
	var restTimes [2]map[string]timing
	summary := bench.Table{Title: "Over all operations", Columns: []string{"estate", "interface", "median cold", "slowest cold", "median cached", "slowest cached"}}
	var details []bench.Table
	for i, size := range []int{1, scale} {
		times, transports, err := timeEstate(ctx, size, repeats)
		if err != nil {
			return report, err
		}
		restTimes[i] = times[0]
		estate := fmt.Sprint(size, "×")
		details = append(details, detailTable(estate, transports, times))
		for w, transport := range transports {
			var cold, cached []time.Duration
			for _, t := range times[w] {
				cold, cached = append(cold, t.cold), append(cached, t.cached)
			}
			summary.Add(bench.Text(estate), bench.Text(transport.name), bench.Millis(bench.Percentile(cold, 50)), bench.Millis(slices.Max(cold)),
				bench.Millis(bench.Percentile(cached, 50)), bench.Millis(slices.Max(cached)))
		}
	}
	report.Tables = append([]bench.Table{summary, growthTable(restTimes[0], restTimes[1], scale)}, details...)
	return report, nil
}

func timeEstate(ctx context.Context, scale, repeats int) ([]map[string]timing, []transport, error) {
	s, err := startServer(ctx, estate.Options{Scale: scale})
	if err != nil {
		return nil, nil, err
	}
	defer s.close()
	operations, err := s.automaticOperations(ctx)
	if err != nil {
		return nil, nil, err
	}
	transports := s.transports()
	times := make([]map[string]timing, len(transports))
	for i, transport := range transports {
		times[i] = map[string]timing{}
		for _, operation := range operations {
			if times[i][operation], err = s.time(ctx, transport, operation, repeats); err != nil {
				return nil, nil, fmt.Errorf("%s through %s: %w", operation, transport.name, err)
			}
		}
	}
	return times, transports, nil
}

func (s *serverProcess) time(ctx context.Context, transport transport, operation string, repeats int) (timing, error) {
	var cold, cached []time.Duration
	for range repeats {
		if err := s.purge(ctx); err != nil {
			return timing{}, err
		}
		for _, samples := range []*[]time.Duration{&cold, &cached} {
			start := time.Now()
			if err := transport.call(ctx, operation, demo.SampleArguments(operation)); err != nil {
				return timing{}, err
			}
			*samples = append(*samples, time.Since(start))
		}
	}
	return timing{bench.Percentile(cold, 50), bench.Percentile(cached, 50)}, nil
}

func detailTable(estate string, transports []transport, times []map[string]timing) bench.Table {
	table := bench.Table{Title: "The " + estate + " estate", Columns: []string{"operation"}}
	for _, transport := range transports {
		table.Columns = append(table.Columns, transport.name+" cold", transport.name+" cached")
	}
	for _, operation := range slices.Sorted(maps.Keys(times[0])) {
		row := []bench.Cell{bench.Text(operation)}
		for _, byOperation := range times {
			row = append(row, bench.Millis(byOperation[operation].cold), bench.Millis(byOperation[operation].cached))
		}
		table.Add(row...)
	}
	return table
}

func growthTable(small, large map[string]timing, scale int) bench.Table {
	const shown = 8
	table := bench.Table{
		Title:   fmt.Sprintf("The steepest growth over REST, for %d times the input", scale),
		Columns: []string{"operation", "cold", "cached"}, Chart: []string{"cold", "cached"},
	}
	growth := func(operation string) (cold, cached float64) {
		return float64(large[operation].cold) / float64(small[operation].cold), float64(large[operation].cached) / float64(small[operation].cached)
	}
	steepest := slices.SortedFunc(maps.Keys(small), func(a, b string) int { return cmp.Compare(max(growth(b)), max(growth(a))) })
	for _, operation := range steepest[:min(shown, len(steepest))] {
		cold, cached := growth(operation)
		table.Add(bench.Text(operation), bench.Ratio(cold), bench.Ratio(cached))
	}
	return table
}
