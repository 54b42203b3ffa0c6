package billing

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"yclens/bench"
	"yclens/finops"
	"yclens/finops/store"
	"yclens/internal/clickhouse"
	"yclens/internal/op"
)

// question is a call, and the column that the plain query beside it groups by. YEAR in its arguments is the whole year.
type question struct{ operation, args, plainBy string }

var questions = []question{
	{"cost_breakdown", "period=YEAR by=service", "service_id"},
	{"cost_breakdown", "period=YEAR by=folder", "folder_id"},
	{"cost_breakdown", "period=YEAR by=label.team", "label.user_labels.team"},
	{"cost_breakdown", "period=YEAR by=sku", "service_id"},
	{"cost_breakdown", "period=YEAR by=resource", "service_id"},
	{"cost_breakdown", "period=YEAR by=sku filter=label.team=team-1", "service_id"},
	{"cost_summary", "", "service_id"},
	{"cost_summary", "period=YEAR", "service_id"},
	{"cost_trend", "period=YEAR by=service", "service_id"},
	{"cost_compare", "period=2026-Q2", "service_id"},
	{"cost_compare", "period=2026-08 by=resource", "service_id"},
	{"cost_forecast", "until=year", "service_id"},
	{"cost_anomalies", "", "service_id"},
	{"cost_resource", "period=YEAR id=" + resourceID(0), "service_id"},
	{"cost_allocation", "period=YEAR label=team", "service_id"},
	{"cost_statement", "", "service_id"},
	{"cost_scope", "", "service_id"},
}

// Queries times the cost operations with no cache, beside a plain GROUP BY on a raw table in the same engine.
func Queries(ctx context.Context, o Options) (bench.Report, error) {
	dir, err := os.MkdirTemp("", "yclens-bench-")
	if err != nil {
		return bench.Report{}, err
	}
	defer os.RemoveAll(dir)
	db, err := clickhouse.Open(clickhouse.Config{}, filepath.Join(dir, "engine"), o.Log)
	if err != nil {
		return bench.Report{}, err
	}
	defer db.Close()
	if err := fill(ctx, db, dir, o); err != nil {
		return bench.Report{}, err
	}
	fmt.Fprintln(o.Log, "asking")
	table, err := askAll(ctx, db, max(o.Repeats, 1))
	if err != nil {
		return bench.Report{}, err
	}
	return bench.Report{
		Title: "Cost queries",
		Method: fmt.Sprintf("%d generated rows over a year, on %d cores. Each call runs with no reply cache, in turn with a plain GROUP BY "+
			"of the whole year on a raw table in the same engine; medians of %d. A process reads the list of loads and the names once after "+
			"each load; \"first call\" includes that.", o.Rows, runtime.NumCPU(), max(o.Repeats, 1)),
		Tables: []bench.Table{table},
	}, nil
}

// fill loads both sides, checks that they agree, and waits for the engine's merges to end.
func fill(ctx context.Context, db *clickhouse.DB, dir string, o Options) error {
	path, err := generate(ctx, dir, o)
	if err != nil {
		return err
	}
	fmt.Fprintln(o.Log, "loading both sides")
	var totals [2]decimal.Decimal
	for i, s := range []side{ourSide{store.New(db)}, plainSide{db}} {
		if err := s.prepare(ctx); err != nil {
			return err
		}
		if err := s.load(ctx, path); err != nil {
			return err
		}
		if totals[i], err = s.total(ctx); err != nil {
			return err
		}
	}
	for merges := uint64(1); merges > 0; {
		time.Sleep(200 * time.Millisecond)
		if err := db.QueryRow(ctx, "SELECT count() FROM system.merges").Scan(&merges); err != nil {
			return err
		}
	}
	return agree(totals[0], totals[1])
}

func askAll(ctx context.Context, db *clickhouse.DB, repeats int) (bench.Table, error) {
	table := bench.Table{Title: "Uncached calls", Columns: []string{"call", "plain query by", "plain", "yclens", "speed", "first call"}, Chart: []string{"speed"}}
	for _, q := range questions {
		operations := finops.Operations(finops.Deps{Store: store.New(db)})
		var plain, ours []time.Duration
		for range 1 + repeats {
			start := time.Now()
			if err := q.askPlain(ctx, db); err != nil {
				return table, err
			}
			middle := time.Now()
			if err := q.ask(ctx, operations); err != nil {
				return table, fmt.Errorf("%s %s: %w", q.operation, q.args, err)
			}
			plain, ours = append(plain, middle.Sub(start)), append(ours, time.Since(middle))
		}
		first, plainTime, ourTime := ours[0], bench.Percentile(plain[1:], 50), bench.Percentile(ours[1:], 50)
		table.Add(bench.Text(q.operation+" "+q.args), bench.Text(q.plainBy), bench.Millis(plainTime), bench.Millis(ourTime),
			bench.Number(float64(plainTime)/float64(ourTime), 2, "×"), bench.Millis(first))
	}
	return table, nil
}

func (q question) askPlain(ctx context.Context, db *clickhouse.DB) error {
	var rows []struct {
		Key string          `ch:"key"`
		Net decimal.Decimal `ch:"net"`
	}
	return db.Select(ctx, &rows, fmt.Sprintf("SELECT `%s` AS key, sum(cost + credit) AS net FROM plain WHERE date BETWEEN '%s' AND '%s' GROUP BY key ORDER BY net DESC",
		q.plainBy, firstDay, lastDay))
}

func (q question) ask(ctx context.Context, operations []*op.Operation) error {
	var args []string
	for arg := range strings.FieldsSeq(strings.ReplaceAll(q.args, "YEAR", firstDay.String()+".."+lastDay.String())) {
		name, value, _ := strings.Cut(arg, "=")
		args = append(args, fmt.Sprintf("%q:%q", name, value))
	}
	operation := operations[slices.IndexFunc(operations, func(o *op.Operation) bool { return o.Name == q.operation })]
	request, err := operation.Bind([]byte("{" + strings.Join(args, ",") + "}"))
	if err != nil {
		return err
	}
	call := &op.Call{Now: (lastDay + 1).Time().Add(time.Hour), Started: time.Now(), Budget: op.DefaultBudget, May: func(string) bool { return true }}
	reply, err := request.Run(ctx, call)
	if err == nil {
		call.Finish(q.operation, reply)
	}
	return err
}
