package serving

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"yclens/bench"
	"yclens/infra/past"
	"yclens/internal/clickhouse"
	"yclens/internal/op"
	"yclens/server/client"
)

// recallGoal is the time within which an overview or a search of a large estate must answer.
const recallGoal = time.Second

var recallQuestions = [][2]string{{"infra_overview", `{}`}, {"infra_find", `{"query":"fleet-00001"}`}, {"infra_find", `{"query":"orders"}`}}

// measureMemory lets the server survey the estate twice, and then times the answers from memory at the cloud's default rates.
// It also returns the goals that were missed.
func (s *serverProcess) measureMemory(ctx context.Context, repeats int) (tables []bench.Table, missed []string, err error) {
	db, err := clickhouse.Open(clickhouse.Config{}, filepath.Join(s.Dir, "clickhouse"), io.Discard)
	if err != nil {
		return nil, nil, err
	}
	defer db.Close()
	store := past.New(db)
	surveys := bench.Table{Title: "The remembered estate", Columns: []string{"survey", "requests", "rows in the store"}}
	var rows [2]uint64
	for i, name := range []string{"first", "second, of the unchanged estate"} {
		s.cloud.ResetCalls()
		if err := s.surveyOnce(ctx, store); err != nil {
			return nil, nil, err
		}
		if rows[i], err = store.Rows(ctx); err != nil {
			return nil, nil, err
		}
		surveys.Add(bench.Text(name), bench.Text(fmt.Sprint(len(s.cloud.Calls("")))), bench.Text(fmt.Sprint(rows[i])))
	}
	if rows[0] != rows[1] {
		missed = append(missed, "an unchanged estate added rows")
	}

	if err := s.restart(ctx, defaultRates, hourlySurveys); err != nil {
		return nil, nil, err
	}
	answers := bench.Table{Title: "From memory, after a restart", Columns: []string{"call", "requests", "first", "median"}}
	for _, question := range recallQuestions {
		s.cloud.ResetCalls()
		times, err := s.timeRecall(ctx, question[0], question[1], repeats)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", question[0], err)
		}
		first, call := times[0], question[0]+" "+question[1]
		answers.Add(bench.Text(call), bench.Text(fmt.Sprint(len(s.cloud.Calls("")))), bench.Millis(first), bench.Millis(bench.Percentile(times, 50)))
		if slices.Max(times) >= recallGoal {
			missed = append(missed, fmt.Sprintf("%s took %s", call, slices.Max(times).Round(time.Millisecond)))
		}
	}
	return []bench.Table{surveys, answers}, missed, nil
}

// surveyOnce runs the server until it has surveyed every folder, and stops it.
func (s *serverProcess) surveyOnce(ctx context.Context, store *past.Store) error {
	began := time.Now()
	if err := s.restart(ctx, unlimitedRates, constantSurveys); err != nil {
		return err
	}
	defer s.Stop()
	for time.Since(began) < 10*time.Minute {
		state, err := store.State(ctx)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(s.cloud.Estate.Connected, func(id string) bool { return state.Folders[id] == nil || state.Folders[id].Last.Before(began) }) {
			return nil
		}
		time.Sleep(100 * time.Millisecond)
	}
	return errors.New("the server did not finish its survey")
}

// timeRecall fails unless each reply is complete and says that it came from memory.
func (s *serverProcess) timeRecall(ctx context.Context, name, args string, repeats int) (times []time.Duration, err error) {
	for i := range repeats {
		// Spaces make the arguments new, so that every reply is built anew.
		body := []byte("{" + strings.Repeat(" ", i) + args[1:])
		start := time.Now()
		reply, err := client.Fetch[op.Reply](ctx, s.Admin(), http.MethodPost, client.OperationPath(name), body)
		if err != nil {
			return nil, err
		}
		times = append(times, time.Since(start))
		if reply.Facts.Get("complete") == op.Flag(false) || len(reply.Tables) == 0 || !strings.Contains(reply.Meta.Source, "remembered") {
			return nil, fmt.Errorf("the reply is not a whole one from memory (is the estate small enough to read at once?):\n%s", reply.Text())
		}
	}
	return times, nil
}
