package billing

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"yclens/bench"
	"yclens/finops/period"
	"yclens/internal/op"
	"yclens/internal/parallel"
	"yclens/server/client"
)

// fullSize is the number of rows at which the cases of Store have the sizes that are written here.
const fullSize = 6_000_000

const smallHeader = "billing_account_id,folder_id,resource_id,service_id,sku_id,date,currency,cost,credit,label.user_labels.node,exported_at\n"

// Store measures what must not grow: an import and a call with a long history, and a call's memory with the values of a label.
func Store(ctx context.Context, o Options) (bench.Report, error) {
	scaled := func(n int) int { return max(1, n*o.Rows/fullSize) }
	history := bench.Table{Title: "One more import, and the next call", Columns: []string{"store", "import", "its memory", "next call", "its memory"}}
	labels := bench.Table{Title: "Calls that group by a label with a value for each node", Columns: []string{"call", "time", "result"}}
	err := errors.Join(
		afterHistory(ctx, o, &history, scaled(30), 365, scaled(48)),
		afterHistory(ctx, o, &history, scaled(300), 3*365, 1))
	if err != nil {
		return bench.Report{}, err
	}
	memory, err := byUniqueLabel(ctx, o, &labels, scaled(180_000))
	return bench.Report{
		Title: "Billing store",
		Method: "The import rewrites 30 rows of the last day. It and the call, cost_breakdown of a month, are each a new process with no server running, " +
			"so their times include the engine's start and stop. Memory is the peak resident size of the larger of the two processes.",
		Tables: []bench.Table{history, labels}, Notes: []string{memory},
	}, err
}

// afterHistory loads a row for each account and day, rewrites the last day some times, and measures one more rewrite.
func afterHistory(ctx context.Context, o Options, table *bench.Table, accounts, days, rewrites int) error {
	p, err := bench.NewProcess()
	if err != nil {
		return err
	}
	defer p.Close()
	name := fmt.Sprintf("%d accounts, %d days, %d rewrites", accounts, days, rewrites)
	fmt.Fprintln(o.Log, "loading", name)
	load := func(file string, days period.Period, accounts, version int) (bench.Usage, error) {
		path, err := writeExport(ctx, filepath.Join(p.Dir, file), smallHeader, func(out io.Writer) {
			exported := (lastDay + 1).Time().Add(time.Duration(version) * time.Hour).Format(time.RFC3339)
			for day := days.From; day <= days.To; day++ {
				for n := range accounts {
					fmt.Fprintf(out, "%s,%s,%s,compute,cpu,%s,RUB,%d,0,,%s\n", id("dn2", n), id("b1g", n), resourceID(n), day, 100+version, exported)
				}
			}
		})
		if err != nil {
			return bench.Usage{}, err
		}
		return bench.Measure(p.Command(ctx, "billing", "import", path))
	}
	const daysInFile = 300
	for from := lastDay - period.Day(days) + 1; from <= lastDay && err == nil; from += daysInFile {
		_, err = load(from.String()+".csv", period.Period{From: from, To: min(from+daysInFile-1, lastDay)}, accounts, 0)
	}
	var imported bench.Usage
	for version := 1; version <= rewrites+1 && err == nil; version++ {
		imported, err = load("today.csv", period.Single(lastDay), min(accounts, 30), version)
	}
	if err != nil {
		return err
	}
	called, err := bench.Measure(p.Command(ctx, "call", "cost_breakdown", "period="+period.Month(lastDay).String()))
	table.Add(bench.Text(name), bench.Millis(imported.Elapsed), bench.Number(imported.PeakMB, 0, " MB"), bench.Millis(called.Elapsed), bench.Number(called.PeakMB, 0, " MB"))
	return err
}

// byUniqueLabel times calls on nodes that each live for a day and have a label value of their own, and then makes twelve at once.
func byUniqueLabel(ctx context.Context, o Options, table *bench.Table, nodes int) (memory string, err error) {
	p, err := bench.NewProcess()
	if err != nil {
		return "", err
	}
	defer p.Close()
	fmt.Fprintln(o.Log, "loading", nodes, "nodes")
	path, err := writeExport(ctx, filepath.Join(p.Dir, "nodes.csv"), smallHeader, func(out io.Writer) {
		for n := range nodes {
			day := firstDay + period.Day(n*days/nodes)
			for _, sku := range []string{"cpu", "ram"} {
				fmt.Fprintf(out, "acc,folder-%d,%s,compute,%s,%s,RUB,%d.25,0,node-%d,%s\n", n%folders, resourceID(n), sku, day, n%97, n, (day + 1).Time().Format(time.RFC3339))
			}
		}
	})
	if err == nil {
		_, err = bench.Measure(p.Command(ctx, "billing", "import", path))
	}
	if err = errors.Join(err, serveUncached(ctx, p)); err != nil {
		return "", err
	}
	calls := []question{
		{operation: "cost_breakdown", args: "period=" + year + " by=label.node"},
		{operation: "cost_summary", args: "period=2026 by=resource"},
		{operation: "cost_compare", args: "period=2026-Q2 by=label.node"},
		{operation: "cost_allocation", args: "period=" + year + " label=node split=proportional"},
		{operation: "cost_forecast", args: "by=label.node"},
		{operation: "cost_breakdown", args: "filter=label.node=nod-17"},
	}
	// A refusal is an answer here: it is what a mistyped value, or a call past a limit, must get quickly.
	try := func(ctx context.Context, q question) (op.Code, error) {
		_, err := call(ctx, p, q.operation, q.args)
		if refusal, ok := errors.AsType[*client.ResponseError](err); ok && refusal.Status < 500 && refusal.Failure != nil {
			return refusal.Failure.Code, nil
		}
		return "answered", err
	}
	for _, q := range calls {
		start := time.Now()
		result, err := try(ctx, q)
		if err != nil {
			return "", err
		}
		table.Add(bench.Text(q.operation+" "+q.args), bench.Millis(time.Since(start)), bench.Text(string(result)))
	}
	start := time.Now()
	err = parallel.Run(ctx, 2*len(calls), 2*len(calls), func(ctx context.Context, i int) error {
		q := calls[i%len(calls)]
		q.args += fmt.Sprint(" top=", 10+i) // equal calls would share one computation
		_, err := try(ctx, q)
		return err
	})
	return fmt.Sprintf("On %d nodes, twelve of these calls at once took %.1f s. The server then had peaked at %.0f MB and its engine at %.0f MB.",
		nodes, time.Since(start).Seconds(), bench.PeakMB(p.PID()), engineMB(ctx, p)), err
}
