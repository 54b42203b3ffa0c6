package billing

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"yclens/bench"
	"yclens/finops/store"
	"yclens/internal/clickhouse"
	"yclens/internal/engine"
)

// loading is the measure of one side's import.
type loading struct {
	elapsed         time.Duration
	cpuSeconds      float64
	ownMB, engineMB float64
	total           decimal.Decimal
}

// Import times the importer and ClickHouse's own CSV insert on one file, each with a new engine.
func Import(ctx context.Context, o Options) (bench.Report, error) {
	dir, err := os.MkdirTemp("", "yclens-bench-")
	if err != nil {
		return bench.Report{}, err
	}
	defer os.RemoveAll(dir)
	path, err := generate(ctx, dir, o)
	if err != nil {
		return bench.Report{}, err
	}
	fmt.Fprintln(o.Log, "inserting with ClickHouse alone")
	plain, err := timeLoad(ctx, path, filepath.Join(dir, "plain"), o, func(db *clickhouse.DB) side { return plainSide{db} })
	if err != nil {
		return bench.Report{}, err
	}
	fmt.Fprintln(o.Log, "importing with yclens")
	ours, err := timeLoad(ctx, path, filepath.Join(dir, "ours"), o, func(db *clickhouse.DB) side { return ourSide{store.New(db)} })
	if err != nil {
		return bench.Report{}, err
	}
	file, err := os.Stat(path)
	if err != nil {
		return bench.Report{}, err
	}

	table := bench.Table{Title: "Import", Columns: []string{"loader", "time", "rows/s", "rate", "CPU time", "own memory", "engine memory"}, Chart: []string{"rows/s"}}
	add := func(name string, l loading) {
		table.Add(bench.Text(name), bench.Number(l.elapsed.Seconds(), 1, " s"), bench.Int(int(float64(o.Rows)/l.elapsed.Seconds())),
			bench.Number(plain.elapsed.Seconds()/l.elapsed.Seconds(), 2, "×"), bench.Number(l.cpuSeconds, 1, " s"),
			bench.Number(l.ownMB, 0, " MB"), bench.Number(l.engineMB, 0, " MB"))
	}
	plain.ownMB = math.NaN()
	add("INSERT … FORMAT CSVWithNames", plain)
	add("yclens billing import", ours)
	return bench.Report{
		Title: "Billing import",
		Method: fmt.Sprintf("One generated file of %d rows over a year (%d MB), on %d cores. The plain table has the same sort key. "+
			"The yclens time includes checks, rollups and publishing. CPU time is that of this process and the engine. "+
			"Memory is the peak resident size.", o.Rows, file.Size()>>20, runtime.NumCPU()),
		Tables: []bench.Table{table},
		Notes:  []string{"Both sides sum to " + ours.total.String() + " RUB."},
	}, agree(ours.total, plain.total)
}

func timeLoad(ctx context.Context, path, engineDir string, o Options, newSide func(*clickhouse.DB) side) (l loading, err error) {
	db, err := clickhouse.Open(clickhouse.Config{}, engineDir, o.Log)
	if err != nil {
		return l, err
	}
	defer db.Close()
	s := newSide(db)
	if err := s.prepare(ctx); err != nil {
		return l, err
	}
	pid, err := enginePID(ctx, engineDir, o)
	if err != nil {
		return l, err
	}
	start, cpuBefore := time.Now(), cpuSeconds(os.Getpid())+cpuSeconds(pid)
	if err := s.load(ctx, path); err != nil {
		return l, err
	}
	l.elapsed, l.ownMB, l.engineMB = time.Since(start), bench.PeakMB(os.Getpid()), bench.PeakMB(pid)
	l.cpuSeconds = cpuSeconds(os.Getpid()) + cpuSeconds(pid) - cpuBefore
	l.total, err = s.total(ctx)
	return l, err
}

func enginePID(ctx context.Context, dir string, o Options) (int, error) {
	shared, err := engine.Open(dir, o.Log)
	if err != nil {
		return 0, err
	}
	defer shared.Close()
	endpoint, release, err := shared.Acquire(ctx)
	if err != nil {
		return 0, err
	}
	release()
	return endpoint.PID, nil
}

// cpuSeconds is the processor time that a process has used, or NaN where there is no /proc to tell it.
func cpuSeconds(pid int) float64 {
	const userTime, systemTime, ticksPerSecond = 11, 12, 100 // fields are counted from after the program's name
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= systemTime {
		return math.NaN()
	}
	user, _ := strconv.ParseFloat(fields[userTime], 64)
	system, _ := strconv.ParseFloat(fields[systemTime], 64)
	return (user + system) / ticksPerSecond
}
