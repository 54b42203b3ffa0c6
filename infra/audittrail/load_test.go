package audittrail

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"yclens/internal/clickhouse"
	"yclens/internal/feed"
	"yclens/internal/lists"
	"yclens/internal/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var noon = time.Date(2026, time.September, 14, 12, 0, 0, 0, time.UTC)

// deletion is an event so many seconds after noon, with a secret in every free-form field.
func deletion(id, request, status, vm string, seconds int) string {
	return fmt.Sprintf(`{"event_id": %q, "event_source": "compute", "event_type": "yandex.cloud.audit.compute.DeleteInstance", "event_time": %q, "event_status": %q,`+
		`"authentication": {"subject_id": "u", "subject_name": "oncall", "token_info": {"masked_iam_token": "CANARY"}},`+
		`"resource_metadata": {"path": [{"resource_type": "resource-manager.folder", "resource_id": "f"}]},`+
		`"request_metadata": {"request_id": %q, "user_agent": "CANARY"}, "error": {"message": "CANARY"}, "request_parameters": {"a": "CANARY"}, "response": {"a": "CANARY"},`+
		`"details": {"instance_id": %q, "instance_name": "name-%[5]s", "metadata": {"user-data": "CANARY"}, "description": "CANARY"}}`,
		id, noon.Add(time.Duration(seconds)*time.Second).Format(time.RFC3339), status, request, vm)
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func folderOf(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func operations(t *testing.T, s *Store) string {
	t.Helper()
	found, _, err := s.Operations(t.Context(), Query{Folders: []string{"f"}, Limit: 100})
	must(t, err)
	if stored, _ := json.Marshal(found); strings.Contains(string(stored), "CANARY") {
		t.Errorf("a secret is stored: %s", stored)
	}
	return strings.Join(lists.Map(found, func(o *Operation) string { return o.ResourceID + " " + o.Status }), ", ")
}

func TestOneOperationIsOneChange(t *testing.T) {
	first := "[" + deletion("1", "r1", Started, "a", 0) + ",\n" + deletion("2", "r1", Done, "a", 40) + "]"
	dir := folderOf(t, map[string]string{
		"trail.json": first, "copy.json.gz": gzipped(first + first), "none.json": "\ufeff []", "notes.txt": "not a trail",
		// Another trail gives the events other ids. b has no request id, c fails and is tried again, and d shares its request with a.
		"stream.jsonl": strings.Join([]string{
			deletion("3", "r1", Done, "a", 40), deletion("4", "", Started, "b", 1), deletion("5", "", Done, "b", 9), deletion("6", "", Done, "b", 9),
			deletion("7", "r2", Started, "c", 2), deletion("8", "r2", "ERROR", "c", 3), deletion("9", "r3", Started, "c", 60), deletion("10", "r1", Done, "d", 70),
			strings.Replace(deletion("11", "r4", Done, "e", 80), "compute.DeleteInstance", "lockbox.GetPayload", 1),
		}, "\r\n"),
	})
	testenv.EachClickHouse(t, func(t *testing.T, db *clickhouse.DB) {
		s := New(db)
		for range 2 {
			report, err := s.Import(t.Context(), feed.FilesAt(dir))
			if err != nil || report.Loaded != 4 || report.Skipped != 1 || report.Events != 14 || report.Ignored != 1 {
				t.Fatalf("%+v, %v", report, err)
			}
			if got := operations(t, s); got != "a DONE, b DONE, c ERROR, c STARTED, d DONE" {
				t.Errorf("got %s", got)
			}
		}
		must(t, s.Expire(t.Context(), noon.Add(time.Minute)))
		if got := operations(t, s); got != "c STARTED, d DONE" {
			t.Errorf("after expiry: %s", got)
		}
	})
}

func TestABadFileIsRefusedWhole(t *testing.T) {
	good := deletion("1", "r", Done, "lost", 0)
	small := `{"event_type": "yandex.cloud.audit.a.B", "event_time": "2026-09-14T12:00:00Z", "details": {"folder_id": "f"}}` + "\n"
	reasons := map[string]string{
		"":                                   "it is empty",
		"CANARY,b":                           "it is neither a JSON array of events nor JSON Lines",
		"[" + good:                           "after event 1: the file is cut short",
		"[" + good + "," + good[:90]:         "event 2: the file is cut short",
		"[" + good + "] 7":                   "after event 1: there is something other than events",
		good + "\n{CANARY}":                  "event 2: it is not valid JSON",
		good + "]":                           "after event 1: it is not valid JSON",
		"[" + good + ", 7]":                  "event 2: it is not a JSON object",
		`{"password": "CANARY"}`:             "event 1: it has no event_type like yandex.cloud.audit.compute.CreateInstance",
		`{"event_id": 7}`:                    "event 1: its event_id has the wrong type",
		"[\"\xff\"]":                         "event 1: it is not UTF-8 text",
		gzipped(good)[:len(gzipped(good))-4]: "after event 1: the file is cut short",
		strings.Replace(good, "2026-09-14T", "CANARY", 1):         "event 1: it has no event_time like 2026-09-14T10:00:00Z",
		gzipped(`{"a": "` + strings.Repeat("a", 2*maxEventBytes)): "event 1: it is over 8 MiB long",
		strings.Repeat(small, eventsInBatch+1) + "{":              "event 10002: the file is cut short",
	}
	files, want := map[string]string{"good.json": deletion("2", "r", Done, "kept", 0)}, map[string]string{}
	for content, reason := range reasons {
		name := fmt.Sprint(len(files), ".json")
		files[name], want[name] = content, reason
	}
	s := New(testenv.Open(t, testenv.HTTP(t)))
	report, err := s.Import(t.Context(), feed.FilesAt(folderOf(t, files)))
	must(t, err)
	for _, refusal := range report.Refusals {
		if reason := want[filepath.Base(refusal.File)]; refusal.Reason != reason {
			t.Errorf("got %q, want %q", refusal.Reason, reason)
		}
	}
	if got := operations(t, s); report.Refused != len(reasons) || got != "kept DONE" {
		t.Errorf("%d of %d were refused, and the store has %s", report.Refused, len(reasons), got)
	}
	report, err = s.Import(t.Context(), feed.FilesAt(folderOf(t, map[string]string{"large.json": strings.Repeat(small, eventsInBatch+1)})))
	if err != nil || report.Events != eventsInBatch+1 {
		t.Errorf("a large file: %+v, %v", report, err)
	}
}

func TestSyncLoadsWhatIsNewInABucket(t *testing.T) {
	backend := s3mem.New()
	must(t, backend.CreateBucket("audit"))
	server := httptest.NewServer(gofakes3.New(backend).Server())
	defer server.Close()
	config := feed.DefaultConfig()
	config.Source, config.Endpoint, config.AccessKeyID, config.SecretKey = "s3://audit/", server.URL, "id", "key"
	from, err := feed.Open(config)
	must(t, err)
	s := New(testenv.Open(t, testenv.HTTP(t)))
	step := func(name, content, want string) {
		t.Helper()
		_, err := backend.PutObject("audit", "trail/2026/09/14/"+name, map[string]string{"Last-Modified": noon.Format(http.TimeFormat)}, strings.NewReader(content), int64(len(content)), nil)
		must(t, err)
		report, err := s.Sync(t.Context(), from, time.Hour)
		must(t, err)
		_, status, err := s.Coverage(t.Context(), []string{"f"})
		must(t, err)
		if got := fmt.Sprint(report.Loaded, report.Unchanged, report.Refused, status.IsCurrent(status.CheckedAt), " ", operations(t, s)); got != want {
			t.Errorf("after %s: got %s, want %s", name, got, want)
		}
	}
	step("1.json", "["+deletion("1", "r", Started, "a", 0)+"]", "1 0 0 true a STARTED")
	step("2.json", "["+deletion("2", "r", Done, "a", 9), "0 1 1 false a STARTED")
	step("2.json", "["+deletion("2", "r", Done, "a", 9)+"]", "1 1 0 true a DONE")
}

func TestAnEventsResourceIsFound(t *testing.T) {
	for _, c := range [][3]string{
		{"compute.AttachInstanceDisk", `"disk_id": "d", "instance_id": "i"`, "update instance i: Attach instance disk"},
		{"compute.CreateSnapshot", `"source_disk_id": "d", "snapshot_id": "s"`, "create snapshot s: Create snapshot"},
		{"compute.CreateInstance", `"zone_id": "z"`, "create instance : Create instance"},
		{"network.DeleteSecurityGroup", `"network_id": "n", "security_group_id": "g"`, "delete security_group g: Delete security group"},
		{"loadbalancer.DeleteNetworkLoadBalancer", `"network_load_balancer_id": "b"`, "delete network_load_balancer b: Delete network load balancer"},
		{"kms.CreateSymmetricKey", `"key_id": "k"`, "create key k: Create symmetric key"},
		{"mdb.postgresql.DeleteClusterHosts", `"cluster_id": "c"`, "update cluster c: Delete cluster hosts"},
		{"mdb.postgresql.DeleteDatabase", `"cluster_id": "c", "database_name": "d"`, "update cluster c: Delete database"},
		{"serverless.functions.CreateFunctionVersion", `"function_id": "f", "function_version_id": "v"`, "update function f: Create function version"},
		{"serverless.workflows.deleteWorkflow", `"workflow_id": "w"`, "delete workflow w: Delete workflow"},
		{"storage.BucketDelete", `"bucket_id": "b"`, "delete bucket b: Delete bucket"},
		{"storage.BucketInventoryConfigurationDelete", `"bucket_id": "b"`, "update bucket b: Delete bucket inventory configuration"},
		{"ymq.DeleteMessageQueue", `"queue_name": "q"`, "delete queue queue/q: Delete message queue"},
		{"a._", `"id": 7`, "update  : _"},
	} {
		var raw rawEvent
		must(t, json.Unmarshal(fmt.Appendf(nil, `{"event_type": "yandex.cloud.audit.%s", "event_time": "2026-09-14T12:00:00Z", "details": {%s}}`, c[0], c[1]), &raw))
		e, _, err := raw.event()
		if got := fmt.Sprintf("%s %s %s: %s", e.Action, e.Object, e.ResourceID, e.Description()); err != nil || got != c[2] {
			t.Errorf("%s: got %q, %v", c[0], got, err)
		}
	}
}
