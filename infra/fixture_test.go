package infra

import (
	"cmp"
	"context"
	"slices"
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

// world is the operations over a fake cloud, through the real client, for an unrestricted caller with an empty cache.
type world struct {
	optest.Caller
	cloud  *fakecloud.Server
	estate *Estate
	// context, if set, replaces the test's in calls.
	context context.Context
}

var demoCompany = sync.OnceValue(newCompany)

func newCompany() *estate.Estate { return estate.New(estate.Options{Now: time.Now()}) }

func demoWorld(t testing.TB) world { return worldOf(t, demoCompany()) }

func worldOf(t testing.TB, company *estate.Estate) world {
	return connect(t, company, Config{Folders: company.Connected})
}

func connect(t testing.TB, company *estate.Estate, scope Config) world {
	t.Helper()
	cloud, err := fakecloud.Start(company)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cloud.Close)
	cfg := yc.LoopbackConfig(cloud.Addr, cloud.URL, fakecloud.Token)
	cfg.Retries = 0
	client, err := yc.New(cfg, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	e := New(client, scope)
	return world{optest.Caller{Operations: Operations(e, nil), Cache: &memory{}}, cloud, e, nil}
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

// ask returns what a model would read, reply or error, less the line of origin.
func (w world) ask(t testing.TB, name, args string) string {
	reply, err := w.Call(cmp.Or(w.context, t.Context()), name, args)
	if err != nil {
		return op.AsError(err).Text()
	}
	text := reply.Text()
	return text[:strings.LastIndex(text, "source: ")]
}

// A scene is a call, with texts that its answer must hold, and after a "!" must not.
type scene struct {
	op, args string
	want     []string
}

func (w world) play(t *testing.T, scenes ...scene) {
	t.Helper()
	for _, s := range scenes {
		got := w.ask(t, s.op, s.args)
		wrong := slices.DeleteFunc(slices.Clone(s.want), func(want string) bool {
			text, absent := strings.CutPrefix(want, "!")
			return strings.Contains(got, text) != absent
		})
		if len(wrong) > 0 {
			t.Errorf("%s %s: want %q in\n%s", s.op, s.args, wrong, got)
		}
	}
}

func expect(op, args string, want ...string) scene { return scene{op, args, want} }
