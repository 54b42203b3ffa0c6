package serving

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"yclens/bench"
	"yclens/demo/estate"
	"yclens/internal/op"
	"yclens/server/client"
)

// listGoal is the time within which a warm list must answer.
const listGoal = 50 * time.Millisecond

// listQuestions are arguments of compute_instances. The first is the baseline.
var listQuestions = []string{
	``, `"by":"zone"`, `"by":"folder,label.team"`, `"by":"subnet"`, `"sort":"-ram"`, `"sort":"-name"`,
	`"filter":"name=fleet-*,label.team!=team-01","sort":"-vcpu,created"`, `"sort":"-cost_30d"`, `"by":"zone","show":"cost_30d"`,
}

// Lists times grouped and sorted lists of a large estate, and its answers from memory. It returns the report with an error if a goal is missed.
func Lists(ctx context.Context, vms, folders, repeats int) (bench.Report, error) {
	s, err := startServer(ctx, estate.Options{FleetVMs: vms, FleetFolders: folders})
	if err != nil {
		return bench.Report{}, err
	}
	defer s.close()
	memory, missed, err := s.measureMemory(ctx, repeats)
	if err != nil {
		return bench.Report{}, err
	}
	if err := s.restart(ctx, unlimitedRates, hourlySurveys); err != nil {
		return bench.Report{}, err
	}
	table := bench.Table{Title: "compute_instances", Columns: []string{"arguments", "resources", "median", "p95"}, Chart: []string{"median"}}
	for _, question := range listQuestions {
		times, total, err := s.timeList(ctx, question, repeats)
		if err != nil {
			return bench.Report{}, fmt.Errorf("{%s}: %w", question, err)
		}
		median := bench.Percentile(times, 50)
		table.Add(bench.Text("{"+question+"}"), bench.Text(total), bench.Millis(median), bench.Millis(bench.Percentile(times, 95)))
		if median >= listGoal {
			missed = append(missed, fmt.Sprintf("the median of {%s} is not under %s", question, listGoal))
		}
	}
	report := bench.Report{
		Title: fmt.Sprintf("Warm lists: the demo and %d more VMs in %d folders", vms, folders), Tables: append([]bench.Table{table}, memory...),
		Method: fmt.Sprintf("%d REST calls of each kind to a server process, with its listings cached. "+
			"Each call has another limit, so that every reply is built anew. The first row is the plain list. "+
			"Before that, the server has surveyed the estate twice, and answered from memory at the cloud's default rates.", repeats),
	}
	if len(missed) > 0 {
		return report, errors.New(strings.Join(missed, "; "))
	}
	return report, nil
}

// timeList leaves out the calls that had to read the cloud or the billing store.
func (s *serverProcess) timeList(ctx context.Context, question string, repeats int) (times []time.Duration, total string, err error) {
	if question != "" {
		question += ","
	}
	for limit := 20; len(times) < repeats; limit++ {
		if limit > 30+2*repeats {
			return nil, "", fmt.Errorf("only %d calls were answered from the cache", len(times))
		}
		start := time.Now()
		reply, err := client.Fetch[op.Reply](ctx, s.Admin(), http.MethodPost, client.OperationPath("compute_instances"), fmt.Appendf(nil, `{%s"limit":%d}`, question, limit))
		if err != nil {
			return nil, "", err
		}
		if reply.Meta.Cache == op.CacheHit && reply.Facts.Get("complete") != op.Flag(false) {
			times, total = append(times, time.Since(start)), reply.Facts.Get("total").String()
		}
	}
	return times, total, nil
}
