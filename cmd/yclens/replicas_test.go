package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"yclens/demo/estate"
	"yclens/demo/fakecloud"
	"yclens/demo/fakemcp"
	"yclens/internal/testenv"
	"yclens/server/client"
)

// replicas is two server processes with data directories of their own, on one
// ClickHouse, one Redis, one fake cloud and one connected service.
type replicas struct {
	servers [2]*serverProcess
	cloud   *fakecloud.Server
	tickets *fakemcp.Server
	redis   *testenv.Redis
	// config is the file that both read, and settings all of it but the policy's changing part.
	config, settings string
	turn             atomic.Int32
}

var replicaTokens = map[string]string{
	"boss": "role: admin", "reader": "role: assistant", "finance": "role: finance", "developer": "role: developer",
	"nightly": "role: assistant, unattended: true", "chat": "role: assistant, trusted: true",
}

func secretOf(token string) string { return token + "-0123456789abcdef" }

// The timeout and the lifetime are long, so that neither runs out on a slow machine.
const replicaSettings = `
server: {call_timeout: 5m}
cache: {lifetimes: {compute: 1h, default: 1h}}
clickhouse: {dsn: %q}
redis: {url: %q, timeout: 2s}
cloud: {key_file: key.json, endpoint: %q, monitoring_url: %q, plaintext: true, rate: %d, service_rate: 1000, folders: %s}
history: {every: 0s} # these tests count the requests that reach the cloud
connected:
  tickets: {url: %q, purpose: support tickets, token_file: tickets.token, read_only: [search, close_ticket]}
policy:
  roles:
    finance: {services: [cost]}
    developer: {services: ["*"], folders: [dev]}
  tokens:
`

func startReplicas(t *testing.T, cloudRate int, policy string) *replicas {
	company := estate.New(estate.Options{Now: time.Now()})
	cloud, err := fakecloud.Start(company)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cloud.Close)
	r := &replicas{cloud: cloud, redis: testenv.NewRedis(t), tickets: fakemcp.Tickets(secretOf("CANARY"))}
	tickets := httptest.NewServer(r.tickets)
	t.Cleanup(tickets.Close)

	dir := t.TempDir()
	key, err := fakecloud.AuthorizedKey()
	if err != nil {
		t.Fatal(err)
	}
	writeFile(t, dir, "key.json", string(key))
	writeFile(t, dir, "tickets.token", secretOf("CANARY"))
	folders, _ := json.Marshal(company.Connected)
	r.settings = fmt.Sprintf(replicaSettings, testenv.HTTP(t).DSN, r.redis.URL, cloud.Addr, cloud.URL, cloudRate, folders, tickets.URL)
	for name, grant := range replicaTokens {
		r.settings += fmt.Sprintf("    - {name: %s, secret_file: %s, %s}\n", name, writeFile(t, dir, name, secretOf(name)), grant)
	}
	r.config = filepath.Join(dir, "config.yaml")
	r.setPolicy(t, policy)
	for i := range r.servers {
		r.servers[i] = startServer(t, t.TempDir(), "serve", "--config", r.config)
	}
	return r
}

// setPolicy rewrites the config file with one more line of policy.
func (r *replicas) setPolicy(t *testing.T, line string) {
	if err := os.WriteFile(r.config, []byte(r.settings+"  "+line+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
}

// next returns a client of the replica whose turn it is.
func (r *replicas) next(token string) client.Client {
	return client.New(r.servers[r.turn.Add(1)%2].URL, secretOf(token))
}

// onBoth waits until each replica meets a condition.
func (r *replicas) onBoth(t *testing.T, what, secret string, holds func(client.Client) bool) {
	t.Helper()
	for _, s := range r.servers {
		testenv.Eventually(t, what, func() bool { return holds(client.New(s.URL, secret)) })
	}
}

// upstreamCalls counts what reached the cloud or the connected service.
func (r *replicas) upstreamCalls() int { return len(r.cloud.Calls("")) + len(r.tickets.Calls()) }

// assertNoSecretKept searches the logs, the audit and Redis for the canaries and the tokens.
func (r *replicas) assertNoSecretKept(t *testing.T) {
	t.Helper()
	audit, err := r.next("boss").Send(t.Context(), http.MethodGet, "/v1/admin/audit?limit=1000", nil)
	if err != nil {
		t.Fatal(err)
	}
	kept := map[string]string{"the audit": string(audit), "a log": r.servers[0].log() + r.servers[1].log(), "Redis": dumpRedis(t, r.redis)}
	for place, content := range kept {
		if at := slices.IndexFunc([]string{estate.Canary, secretOf("")}, func(secret string) bool { return strings.Contains(content, secret) }); at >= 0 {
			t.Errorf("%s holds a secret: %.2000s", place, content)
		}
	}
}

func dumpRedis(t *testing.T, server *testenv.Redis) string {
	db := redis.NewClient(&redis.Options{Addr: server.Addr})
	defer db.Close()
	keys, err := db.Keys(t.Context(), "*").Result()
	if err != nil {
		t.Fatal(err)
	}
	var dump strings.Builder
	for _, key := range keys {
		// A key answers one of these, by its type.
		fmt.Fprintln(&dump, key, db.Get(t.Context(), key).Val(), db.HGetAll(t.Context(), key).Val())
	}
	return dump.String()
}
