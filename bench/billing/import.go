package billing

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"yclens/bench"
	"yclens/internal/engine"
)

// loaded is a generated year in a running yclens and in a DuckDB file, and what loading it took.
type loaded struct {
	*bench.Process
	fileMB       int64
	database     string
	ours, duckDB bench.Usage
	engineMB     float64
}

// With no lifetime for cost replies, every call is computed anew.
const uncachedConfig = `cache: {lifetimes: {cost: 0s}}
costs: {dimensions: {team: {from: label.team, aliases: {team-1: team-2}, rules: [{filter: folder=folder-0, value: team-3}]}}}
`

// serveUncached starts a server that answers as of the morning after the last generated day.
func serveUncached(ctx context.Context, p *bench.Process) error {
	if err := os.WriteFile(filepath.Join(p.Dir, "config.yaml"), []byte(uncachedConfig), 0o600); err != nil {
		return err
	}
	return p.Serve(ctx, "--now", (lastDay + 1).Time().Add(time.Hour).Format(time.RFC3339))
}

func loadYear(ctx context.Context, p *bench.Process, o Options) (l loaded, err error) {
	l = loaded{Process: p, database: filepath.Join(p.Dir, "year.duckdb")}
	if err := findDuckDB(o); err != nil {
		return l, err
	}
	path, err := generate(ctx, p.Dir, o)
	if err != nil {
		return l, err
	}
	if file, err := os.Stat(path); err == nil {
		l.fileMB = file.Size() >> 20
	}
	if o.DuckDB != "" {
		fmt.Fprintln(o.Log, "loading it into DuckDB")
		if l.duckDB, err = bench.Measure(exec.CommandContext(ctx, o.DuckDB, "-no-init", l.database, "-c", duckDBLoad(path))); err != nil {
			return l, err
		}
	}
	fmt.Fprintln(o.Log, "importing it with yclens")
	if err := serveUncached(ctx, p); err != nil {
		return l, err
	}
	if l.ours, err = bench.Measure(p.Command(ctx, "billing", "import", path)); err != nil {
		return l, err
	}
	l.engineMB = engineMB(ctx, p)
	return l, nil
}

// engineMB is the peak resident size of a running server's engine.
func engineMB(ctx context.Context, p *bench.Process) float64 {
	shared, err := engine.Open(filepath.Join(p.Dir, "clickhouse"), io.Discard)
	if err != nil {
		return math.NaN()
	}
	defer shared.Close()
	endpoint, release, err := shared.Acquire(ctx)
	if err != nil {
		return math.NaN()
	}
	release()
	return bench.PeakMB(endpoint.PID)
}

// Import times `yclens billing import` and DuckDB on one file.
func Import(ctx context.Context, o Options) (bench.Report, error) {
	p, err := bench.NewProcess()
	if err != nil {
		return bench.Report{}, err
	}
	defer p.Close()
	l, err := loadYear(ctx, p, o)
	if err != nil {
		return bench.Report{}, err
	}
	o.Repeats = 1
	if _, err := l.ask(ctx, o, questions[:1]); err != nil { // the two must have the same total
		return bench.Report{}, err
	}
	return bench.Report{Title: "Billing import", Method: l.method(o), Tables: []bench.Table{l.table(o)}}, nil
}

func (l loaded) method(o Options) string {
	return fmt.Sprintf("One generated file of %d rows over a year (%d MB), on %d cores. A quarter of its resources are replaced each week. "+
		"DuckDB loads it into a table of its own, with 64-bit decimals. The yclens time includes checks, rollups and publishing. "+
		"Memory is the peak resident size.", o.Rows, l.fileMB, runtime.NumCPU())
}

func (l loaded) table(o Options) bench.Table {
	table := bench.Table{Title: "Import", Columns: []string{"loader", "time", "rows/s", "speed", "own memory", "engine memory"}, Chart: []string{"rows/s"}}
	add := func(name string, u bench.Usage, engineMB float64) {
		table.Add(bench.Text(name), bench.Number(u.Elapsed.Seconds(), 1, " s"), bench.Int(int(float64(o.Rows)/u.Elapsed.Seconds())),
			speed(l.duckDB.Elapsed, u.Elapsed), bench.Number(u.PeakMB, 0, " MB"), bench.Number(engineMB, 0, " MB"))
	}
	if o.DuckDB != "" {
		add("DuckDB", l.duckDB, math.NaN())
	}
	add("yclens billing import", l.ours, l.engineMB)
	return table
}

// speed is how many times as fast ours is, or a dash if DuckDB did not run.
func speed(duckDB, ours time.Duration) bench.Cell {
	if duckDB == 0 {
		return bench.Number(math.NaN(), 0, "")
	}
	return bench.Number(float64(duckDB)/float64(ours), 2, "×")
}
