package clickhouse_test

import (
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"yclens/internal/clickhouse"
	"yclens/internal/engine"
	"yclens/internal/op"
	"yclens/internal/testenv"
)

func TestTLSWithOwnAuthorityAndPasswordFile(t *testing.T) {
	dsn, err := url.Parse(testenv.HTTP(t).DSN)
	check(t, err)
	front := httptest.NewTLSServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: dsn.Host})
		// Over TLS the driver logs in with headers of its own, which the embedded engine does not take.
		r.Out.Header = http.Header{}
		r.Out.SetBasicAuth(r.In.Header.Get("X-ClickHouse-User"), r.In.Header.Get("X-ClickHouse-Key"))
	}})
	defer front.Close()
	dir := t.TempDir()
	config := clickhouse.Config{
		DSN:          "https://" + dsn.User.Username() + "@" + front.Listener.Addr().String() + dsn.Path + "?secure=true",
		PasswordFile: filepath.Join(dir, "password"),
	}
	password, _ := dsn.User.Password()
	check(t, os.WriteFile(config.PasswordFile, []byte(password+"\n"), 0o600))
	wantError(t, testenv.Open(t, config).Ping(t.Context()), "certificate")

	config.CAFile = filepath.Join(dir, "ca.pem")
	check(t, os.WriteFile(config.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}), 0o600))
	db := testenv.Open(t, config)
	fill(t, db)
	wantSum(t, db, 5050)
}

func TestErrorsHideThePassword(t *testing.T) {
	port, err := engine.FreePort()
	check(t, err)
	host := engine.Loopback(port)
	for _, dsn := range []string{"http://u:CANARY@" + host, "clickhouse://u:CANARY@" + host, "http://" + host + "?username=u&password=CANARY"} {
		err := testenv.Open(t, clickhouse.Config{DSN: dsn}).Migrate(t.Context(), "test", createNumbers)
		shown := op.AsError(err)
		if shown.Code != op.Unavailable || strings.Contains(err.Error()+shown.Cause.Error(), "CANARY") || strings.Contains(shown.Text(), host) {
			t.Errorf("%v, shown as %s", err, shown.Text())
		}
	}
	for _, dsn := range []string{"http://u:CAN/ARY@" + host, "http://u:CAN#ARY@" + host, "u:CANARY@" + host, "https://u:CANARY@" + host} {
		if err := (clickhouse.Config{DSN: dsn}).Validate(); err == nil || strings.Contains(err.Error(), "CAN") || strings.Contains(err.Error(), "ARY") {
			t.Errorf("%s: %v", dsn, err)
		}
	}
}

func TestAResultThatBreaksOffIsAnError(t *testing.T) {
	server := testenv.NewCluster(t, 1)
	for _, config := range []clickhouse.Config{server.Config(t), server.HTTP(0)} {
		rows, err := testenv.Open(t, config).Query(t.Context(), "SELECT number FROM system.numbers")
		check(t, err)
		rows.Next()
		server.Kill(0)
		for rows.Next() {
		}
		if err := errors.Join(rows.Err(), rows.Close()); !clickhouse.IsOutage(err) {
			t.Errorf("%.5s: %v", config.DSN, err)
		}
		server.Restart(t, 0)
	}
}

func TestRetryWaitsOutOnlyAnOutage(t *testing.T) {
	server := testenv.NewCluster(t, 1)
	db := testenv.Open(t, server.Config(t))
	server.Kill(0)
	attempts := 0
	err := clickhouse.Retry(t.Context(), func() error {
		if attempts++; attempts == 3 {
			server.Restart(t, 0)
		}
		return db.Exec(t.Context(), "SELECT nonsense")
	})
	if wantError(t, err, "nonsense"); attempts != 3 {
		t.Errorf("%d attempts", attempts)
	}
}

// There is no Keeper to test with, so this checks only that the server can parse the statements.
func TestReplicatedStatementsParse(t *testing.T) {
	statements := createNames(clickhouse.ReplicatedLayout)
	statements = append(statements, clickhouse.ReplicatedLayout.Create(clickhouse.Table{
		Name: "latest", Columns: "at DateTime", Engine: "ReplacingMergeTree(at)", Clauses: "ORDER BY ()",
	})...)
	db := testenv.Open(t, testenv.Native(t))
	for _, statement := range statements {
		check(t, db.QueryRow(t.Context(), "SELECT formatQuery(?)", statement).Scan(new(string)))
	}
	if !slices.ContainsFunc(statements, func(s string) bool {
		return strings.Contains(s, "latest_local (at DateTime) ENGINE = ReplicatedReplacingMergeTree('/clickhouse/tables/{shard}/{database}/{table}', '{replica}', at)")
	}) {
		t.Error(statements)
	}
}
