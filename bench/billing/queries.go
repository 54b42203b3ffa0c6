package billing

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"yclens/bench"
)

// Queries times the cost operations over REST with no cache, beside DuckDB's queries for the same answers.
func Queries(ctx context.Context, o Options) (bench.Report, error) {
	p, err := bench.NewProcess()
	if err != nil {
		return bench.Report{}, err
	}
	defer p.Close()
	l, err := loadYear(ctx, p, o)
	if err != nil {
		return bench.Report{}, err
	}
	// The engine merges what was just written, which would take a core from both sides.
	time.Sleep(l.ours.Elapsed / 2)
	fmt.Fprintln(o.Log, "asking")
	table, err := l.ask(ctx, o, questions)
	if err != nil {
		return bench.Report{}, err
	}
	return bench.Report{
		Title: "Cost queries",
		Method: l.method(o) + fmt.Sprintf(" Each call goes over REST with no reply cache, in turn with DuckDB's query in a running process; medians of %d. "+
			"The run fails if a total differs. The first call also reads names and counts the rows that it needs, once after each import.", o.Repeats),
		Tables: []bench.Table{l.table(o), table},
	}, nil
}

func (l loaded) ask(ctx context.Context, o Options, questions []question) (bench.Table, error) {
	table := bench.Table{Title: "Uncached calls", Columns: []string{"call", "DuckDB", "yclens", "speed", "first call"}, Chart: []string{"speed"}}
	query := func(string) ([]string, error) { return []string{""}, nil }
	if o.DuckDB != "" {
		d, err := startDuckDB(ctx, o.DuckDB, l.database)
		if err != nil {
			return table, err
		}
		defer d.close()
		query = d.query
	}
	o.Repeats = max(o.Repeats, 1)
	for _, q := range questions {
		var theirs, ours []time.Duration
		for range 1 + o.Repeats {
			start := time.Now()
			rows, err := query(q.sql)
			if err != nil {
				return table, err
			}
			middle := time.Now()
			reply, err := call(ctx, l.Process, q.operation, q.args)
			if err != nil {
				return table, err
			}
			theirs, ours = append(theirs, middle.Sub(start)), append(ours, time.Since(middle))
			if first, _, _ := strings.Cut(rows[0], "|"); !strings.Contains(reply, first) {
				return table, fmt.Errorf("%s %s: DuckDB has %s, and yclens answered %s", q.operation, q.args, first, reply)
			}
		}
		theirTime, ourTime := bench.Percentile(theirs[1:], 50), bench.Percentile(ours[1:], 50)
		theirCell := bench.Millis(theirTime)
		if o.DuckDB == "" {
			theirTime, theirCell = 0, bench.Number(math.NaN(), 0, "")
		}
		name := strings.NewReplacer(year, "YEAR", resourceID(0), "…").Replace(q.operation + " " + q.args)
		table.Add(bench.Text(name), theirCell, bench.Millis(ourTime), speed(theirTime, ourTime), bench.Millis(ours[0]))
	}
	return table, nil
}

// call makes a call whose arguments are written as key=value, with spaces between them.
func call(ctx context.Context, p *bench.Process, operation, args string) (string, error) {
	arguments := map[string]string{}
	for arg := range strings.FieldsSeq(args) {
		name, value, _ := strings.Cut(arg, "=")
		arguments[name] = value
	}
	body, _ := json.Marshal(arguments) // strings always encode
	reply, err := p.Admin().Send(ctx, http.MethodPost, "/v1/ops/"+operation, body)
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", operation, args, err)
	}
	return string(reply), nil
}
