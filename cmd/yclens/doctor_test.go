package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"yclens/demo/estate"
	"yclens/demo/fakecloud"
	"yclens/internal/testenv"
	"yclens/server"
)

// wantFindings runs doctor, and looks for each text in the findings of a check and status, such as "redis fail".
func wantFindings(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	got := try(t, dir, "doctor", "--json")
	result := decode[doctorReport](t, got.stdout)
	said, failed := map[string]string{}, false
	for _, f := range result.Findings {
		key := f.Check + " " + string(f.Status)
		said[key] += f.Detail + " " + f.Fix + "\n"
		if _, expected := want[key]; f.Status == server.StatusFail && (!expected || f.Fix == "") {
			t.Errorf("unexpected, or with no fix: %+v", f)
		}
		failed = failed || f.Status == server.StatusFail
	}
	for key, text := range want {
		if said[key] == "" || !strings.Contains(said[key], text) {
			t.Errorf("no %q with %q in %q", key, text, said)
		}
	}
	if result.OK == failed || (got.status != 0) != failed {
		t.Errorf("ok is %t and the status %d for\n%s", result.OK, got.status, got.stdout)
	}
	if strings.Contains(got.stdout+got.stderr, estate.Canary) {
		t.Errorf("a secret is in\n%s%s", got.stdout, got.stderr)
	}
}

func TestDoctorOnTheDemo(t *testing.T) {
	t.Parallel()
	wantFindings(t, sharedDemo(t).dir, map[string]string{
		"clickhouse ok": "", "billing data ok": "", "credentials ok": "", "roles ok": "", "docs index ok": "yclens", "connected ok": "tickets",
	})
}

func TestDoctorPassesWithNothingConfigured(t *testing.T) {
	t.Parallel()
	wantFindings(t, t.TempDir(), map[string]string{
		"config off": "yclens init", "clickhouse ok": "", "redis off": "", "credentials off": "cloud.key_file",
		"billing data off": "billing import", "billing export off": "billing.source", "docs index off": "docs sync",
	})
}

func TestDoctorReportsABrokenConfig(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]string{"sever: {}": `unknown key "sever"`, "policy: {deny: [cots]}": "cots"} {
		dir := t.TempDir()
		writeFile(t, dir, "config.yaml", content)
		wantFindings(t, dir, map[string]string{"config fail": want})
	}
}

func TestDoctorNamesEachFault(t *testing.T) {
	t.Parallel()
	company := estate.New(estate.Options{Now: time.Now(), Anchor: time.Now()})
	cloud, err := fakecloud.Start(company)
	if err != nil {
		t.Fatal(err)
	}
	defer cloud.Close()
	cloud.Inject(fakecloud.Fault{Method: "DnsZoneService", Code: codes.PermissionDenied})
	cloud.Inject(fakecloud.Fault{Method: "SymmetricKeyService", Code: codes.PermissionDenied})
	key, err := fakecloud.AuthorizedKey()
	if err != nil {
		t.Fatal(err)
	}
	stopped := testenv.NewRedis(t)
	stopped.Kill()
	dir := t.TempDir()
	writeFile(t, dir, "key.json", string(key))
	writeFile(t, dir, "config.yaml", fmt.Sprintf(`
server: {tls_cert_file: gone.crt, tls_key_file: gone.key}
clickhouse: {dsn: "clickhouse://yclens:CANARY@%[1]s/yclens"}
redis: {url: "redis://:CANARY@%[1]s"}
cloud: {key_file: key.json, endpoint: "%[2]s", monitoring_url: "%[3]s", plaintext: true, rate: 10000, service_rate: 10000, folders: [%[4]s]}
billing: {source: %[5]q}
connected: {wiki: {url: "http://%[1]s/mcp", purpose: the wiki}}
policy: {unpublished: [security_kms_keys]}
`, stopped.Addr, cloud.Addr, cloud.URL, company.Connected[0], filepath.Join(dir, "gone")))
	wantFindings(t, dir, map[string]string{
		"config ok": "", "tls fail": "gone.crt", "clickhouse fail": "clickhouse.dsn", "redis fail": "redis.url", "credentials ok": "",
		"roles fail": "Give the service account dns.", "roles off": "kms.", "billing export fail": "gone", "connected fail": "wiki",
	})

	cloud.Inject(fakecloud.Fault{Code: codes.Unauthenticated})
	wantFindings(t, dir, map[string]string{
		"credentials fail": "did not accept", "tls fail": "", "clickhouse fail": "", "redis fail": "", "billing export fail": "", "connected fail": "",
	})
}
