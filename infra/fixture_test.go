package infra

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"yclens/demo/estate"
	"yclens/demo/fakecloud"
	"yclens/internal/op"
	"yclens/internal/op/optest"
	"yclens/internal/yc"
)

// A fixture runs the operations against a fake cloud, through the real client. Its caller starts unrestricted, with an empty cache.
type fixture struct {
	optest.Caller
	cloud  *fakecloud.Server
	estate *Estate
	// context, if set, replaces the test's in calls.
	context context.Context
}

// now is when the company's data ends and when every call starts, so that no reply depends on the clock.
var now = time.Date(2026, time.October, 8, 9, 0, 0, 0, time.UTC)

var demoCompany = sync.OnceValue(newCompany)

func newCompany() *estate.Estate { return estate.New(estate.Options{Now: now}) }

func demoFixture(t testing.TB) fixture { return fixtureOf(t, demoCompany()) }

func fixtureOf(t testing.TB, company *estate.Estate) fixture {
	return connect(t, company, Config{Folders: company.Connected})
}

func connect(t testing.TB, company *estate.Estate, scope Config) fixture {
	t.Helper()
	cloud, err := fakecloud.Start(company)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cloud.Close)
	cfg := yc.LoopbackConfig(cloud.Addr, cloud.URL, fakecloud.Token)
	cfg.Retries, cfg.ServiceRates = 0, map[string]float64{"log-reading": 1000}
	client, err := yc.New(cfg, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	e := New(client, scope)
	return fixture{optest.Caller{Operations: Operations(e, Sources{}), Cache: &memory{}, Started: now}, cloud, e, nil}
}

// memory keeps values as they are, as a process's own cache does.
type memory struct{ entries sync.Map }

func (m *memory) Fetch(ctx context.Context, lookup op.Lookup) (op.Entry, error) {
	if value, ok := m.entries.Load(lookup.Key); ok {
		return op.Entry{Value: value, State: op.CacheHit}, nil
	}
	value, err := lookup.Load(ctx)
	if err == nil {
		m.entries.Store(lookup.Key, value)
	}
	return op.Entry{Value: value, State: op.CacheMiss}, err
}

// text returns the reply or the error as a model would read it, without the line that names the source.
func (w fixture) text(t testing.TB, name, args string) string {
	reply, err := w.Call(cmp.Or(w.context, t.Context()), name, args)
	if err != nil {
		return op.AsError(err).Text()
	}
	text := reply.Text()
	return text[:strings.LastIndex(text, "source: ")]
}

// A testCase is a call, and what its reply or error must hold by the rules of optest.Mismatches.
type testCase struct {
	op, args string
	want     []string
}

func expect(op, args string, want ...string) testCase { return testCase{op, args, want} }

func (w fixture) check(t *testing.T, cases ...testCase) {
	t.Helper()
	for _, c := range cases {
		got := w.text(t, c.op, c.args)
		if wrong := optest.Mismatches(got, append(c.want, "!error: internal")...); len(wrong) > 0 {
			t.Errorf("%s %s: want %q in\n%s", c.op, c.args, wrong, got)
		}
	}
}
