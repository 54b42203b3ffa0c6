//go:build faults

package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"yclens/internal/engine"
	"yclens/internal/op"
	"yclens/internal/testenv"
)

const (
	exportDays = 10
	rowsInADay = 20_000
)

// versionedExport is an export in which every row costs as many roubles as its version, so a day's total names its version.
func versionedExport(version int) string {
	var export strings.Builder
	export.WriteString("billing_account_id,cloud_id,folder_id,resource_id,service_id,service_name,sku_id,sku_name,date,currency,cost,credit,exported_at\n")
	for day := 1; day <= exportDays; day++ {
		for row := range rowsInADay {
			fmt.Fprintf(&export, "a1,c1,f%d,vm-%d,s1,Compute Cloud,k1,vCPU,2024-09-%02d,RUB,%d,0,2024-10-%02dT00:00:00Z\n", row%5, row, day, version, version)
		}
	}
	return export.String()
}

// storedVersions returns each day's version, and fails on a day that is missing or a mix of two.
func storedVersions(t *testing.T, dir string) string {
	t.Helper()
	versions := ""
	reply := decode[op.Reply](t, must(t, dir, "--json", "call", "cost_trend", "period=2024-09-01..2024-09-10"))
	for _, amount := range reply.Tables[0].Column("amount") {
		var roubles int
		if _, err := fmt.Sscanf(amount, "%d.00", &roubles); err != nil || roubles == 0 || roubles%rowsInADay != 0 {
			t.Fatalf("a day is not whole:\n%s", reply.Text())
		}
		versions += fmt.Sprint(roubles / rowsInADay)
	}
	if len(versions) != exportDays {
		t.Fatalf("days are missing:\n%s", reply.Text())
	}
	return versions
}

func allDaysAt(version int) string { return strings.Repeat(fmt.Sprint(version), exportDays) }

func bytesRead(t *testing.T, pid int) (read int) {
	counters, err := os.ReadFile(fmt.Sprintf("/proc/%d/io", pid))
	if err != nil {
		t.Skip("cannot follow a process's progress:", err)
	}
	_, _ = fmt.Sscanf(string(counters), "rchar: %d", &read)
	return read
}

// waitUntilRead returns once a process has read that many bytes in all.
func waitUntilRead(t *testing.T, pid, bytes int) {
	for deadline := time.Now().Add(time.Minute); bytesRead(t, pid) < bytes; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the process is not reading")
		}
	}
}

func signalEngine(t *testing.T, dir string, signal syscall.Signal) {
	t.Helper()
	endpoint, err := os.ReadFile(filepath.Join(dir, "clickhouse", "endpoint.json"))
	if err == nil {
		err = syscall.Kill(decode[engine.Endpoint](t, string(endpoint)).PID, signal)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestFaultKillDuringAnImport(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, dir, "billing", "import", writeFile(t, dir, "export.csv", versionedExport(1)))
	for i, victim := range []string{"engine", "server", "importer"} {
		server, version := startServer(t, dir, "serve"), i+2
		export := versionedExport(version)
		path := writeFile(t, dir, "export.csv", export)
		importer := program("--data-dir", dir, "billing", "import", path)
		var output bytes.Buffer
		importer.Stderr = &output
		if err := importer.Start(); err != nil {
			t.Fatal(err)
		}
		waitUntilRead(t, importer.Process.Pid, len(export)*3/4)
		switch victim {
		case "engine":
			signalEngine(t, dir, syscall.SIGKILL)
		case "server":
			server.kill()
		case "importer":
			_ = importer.Process.Kill() // the checks below hold even if it has just finished
		}
		storedVersions(t, dir)
		if err := importer.Wait(); victim == "importer" {
			must(t, dir, "billing", "import", path)
		} else if err != nil {
			t.Fatalf("the import did not outlive the %s: %v: %s", victim, err, &output)
		}
		if got := storedVersions(t, dir); got != allDaysAt(version) {
			t.Errorf("after killing the %s, the days are at %s", victim, got)
		}
		if err := server.stop(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestFaultKillsAndAFailingBucketDuringASync(t *testing.T) {
	t.Parallel()
	objects := s3mem.New()
	if err := objects.CreateBucket("billing"); err != nil {
		t.Fatal(err)
	}
	publish := func(version int) (size int) {
		export := versionedExport(version)
		if _, err := objects.PutObject("billing", "export/all.csv", map[string]string{"Last-Modified": time.Now().UTC().Format(http.TimeFormat)}, strings.NewReader(export), int64(len(export)), nil); err != nil {
			t.Fatal(err)
		}
		return len(export)
	}
	var fault atomic.Value
	s3 := gofakes3.New(objects).Server()
	bucket := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch fault.Load() {
		case "down":
			panic(http.ErrAbortHandler)
		case "throttling":
			http.Error(w, "<Error><Code>SlowDown</Code></Error>", http.StatusServiceUnavailable)
			return
		case "slow":
			time.Sleep(500 * time.Millisecond)
		}
		s3.ServeHTTP(w, r)
	}))
	t.Cleanup(bucket.Close)

	dir := t.TempDir()
	writeFile(t, dir, "secret", "secret-key")
	writeFile(t, dir, "config.yaml", fmt.Sprintf("billing: {source: s3://billing/export, endpoint: %q, access_key_id: id, secret_key_file: secret, every: 1s}", bucket.URL))
	publish(1)
	must(t, dir, "billing", "sync")
	server := startServer(t, dir, "serve")
	catchesUp := func(version int) {
		t.Helper()
		testenv.Eventually(t, fmt.Sprint("the sync of version ", version), func() bool { return storedVersions(t, dir) == allDaysAt(version) })
	}

	waitUntilRead(t, server.process.Pid, bytesRead(t, server.process.Pid)+publish(2)*3/4)
	signalEngine(t, dir, syscall.SIGKILL)
	catchesUp(2)

	waitUntilRead(t, server.process.Pid, bytesRead(t, server.process.Pid)+publish(3)*3/4)
	server.kill()
	storedVersions(t, dir)
	startServer(t, dir, "serve")
	catchesUp(3)

	for i, failure := range []string{"down", "throttling"} {
		fault.Store(failure)
		publish(4 + i)
		testenv.Eventually(t, "a note on the bucket being "+failure, func() bool {
			return strings.Contains(must(t, dir, "call", "cost_breakdown", "period=2024-09"), "sync")
		})
		if got := storedVersions(t, dir); got != allDaysAt(3+i) {
			t.Errorf("with the bucket %s, the days are at %s", failure, got)
		}
		fault.Store("slow")
		catchesUp(4 + i)
		testenv.Eventually(t, "the end of that note", func() bool {
			return !strings.Contains(must(t, dir, "call", "cost_breakdown", "period=2024-09"), "sync")
		})
	}
}

func TestFaultKillDuringAnIndexBuild(t *testing.T) {
	t.Parallel()
	dir, tree := t.TempDir(), t.TempDir()
	writeFile(t, tree, "failover.md", "# Failover\n\nPromote the standby.\n")
	must(t, dir, "docs", "index", tree)
	server := startServer(t, dir, "serve")
	page := strings.Repeat("Rotate the keys of every service, then restart its workers one at a time.\n\n", 40)
	const pages = 1500
	for i := range pages {
		writeFile(t, tree, fmt.Sprintf("rotation-%d.md", i), fmt.Sprintf("# Rotation %d\n\n%s", i, page))
	}
	builder := program("--data-dir", dir, "docs", "index", tree)
	if err := builder.Start(); err != nil {
		t.Fatal(err)
	}
	waitUntilRead(t, builder.Process.Pid, pages*len(page)*9/10)
	if err := builder.Process.Kill(); err != nil || builder.Wait() == nil {
		t.Fatal("the build was not interrupted:", err)
	}
	firstPage := func(query string) string {
		return call(t, server.as("assistant"), "docs_search", `{"query":"`+query+`"}`).Tables[0].Column("page")[0]
	}
	if got := firstPage("standby"); !strings.HasSuffix(got, "failover") {
		t.Errorf("the old index gave %s", got)
	}
	must(t, dir, "docs", "index", tree)
	if got := firstPage("rotate keys"); !strings.Contains(got, "rotation") {
		t.Errorf("the new index gave %s", got)
	}
}

func TestFaultFullDisk(t *testing.T) {
	t.Parallel()
	dir, outside := t.TempDir(), t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=96m"); err != nil {
		t.Skip("cannot make a small disk, which takes root:", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
	must(t, dir, "billing", "import", writeFile(t, outside, "export.csv", versionedExport(1)))
	server := startServer(t, dir, "serve")

	ballast := filepath.Join(dir, "ballast")
	if err := os.WriteFile(ballast, make([]byte, 100<<20), 0o600); err == nil {
		t.Fatal("the disk is not full")
	}
	newer := writeFile(t, outside, "export.csv", versionedExport(2))
	if got := try(t, dir, "billing", "import", newer); got.status != 1 || !strings.Contains(got.stderr, "space") {
		t.Errorf("an import on a full disk gave %+v", got)
	}
	for range 50 {
		reply, err := server.as("admin").Call(t.Context(), "cost_breakdown", `{"period":"2024-09"}`)
		if op.CodeOf(err) != op.Unavailable && (err != nil || reply.Facts.Get("total").String() != "200000.00 RUB") {
			t.Fatalf("on a full disk: %+v, %v", reply, err)
		}
	}
	// Merges and shipped audit files free a little space now and then.
	testenv.Eventually(t, "readiness and doctor fail", func() bool {
		more, err := os.OpenFile(ballast, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			t.Fatal(err)
		}
		defer more.Close()
		_, _ = more.Write(make([]byte, 100<<20))
		_, notReady := server.as("admin").Send(t.Context(), http.MethodGet, "/readyz", nil)
		doctor := try(t, dir, "doctor")
		return notReady != nil && doctor.status == 1 && strings.Contains(doctor.stdout, "no space left on device")
	})

	if err := os.Remove(ballast); err != nil {
		t.Fatal(err)
	}
	if _, err := server.as("admin").Send(t.Context(), http.MethodGet, "/readyz", nil); err != nil {
		t.Errorf("with space again: %v", err)
	}
	if got := storedVersions(t, dir); got != allDaysAt(1) {
		t.Errorf("the days are at %s", got)
	}
	must(t, dir, "billing", "import", newer)
	if got := storedVersions(t, dir); got != allDaysAt(2) {
		t.Errorf("the days are at %s", got)
	}
	id := call(t, server.as("admin"), "cost_scope", `{}`).Meta.CallID
	must(t, dir, "audit", "call_id="+id)
}
