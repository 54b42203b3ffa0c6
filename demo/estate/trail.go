package estate

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A trailEvent is one operation, which the trail reports when it starts and when it is done.
type trailEvent struct {
	at           time.Time
	took         time.Duration
	author       string // a user, or a service account if it starts with sa/
	kind         string // its type, after yandex.cloud.audit.
	object, name string
	idKind       string // empty for a bucket
}

// trailEvents are those of the trail prod-audit.
func (e *Estate) trailEvents() []trailEvent {
	promo := e.DeletedMachines()[2]
	const took = 40 * time.Second
	return []trailEvent{
		{e.DaysAgo(380).Add(12 * time.Hour), took, "platform", "compute.CreateSnapshot", "snapshot", "shop-before-migration", "snapshot"},
		{promo.Created, took, "sa/terraform", "compute.CreateInstance", "instance", promo.Name, "vm"},
		{promo.Created, took, "sa/terraform", "compute.CreateDisk", "disk", promo.Name + "-boot", "disk"},
		{promo.Stopped, took, "developer", "compute.StopInstance", "instance", promo.Name, "vm"},
		{promo.Deleted, took, "platform", "compute.DeleteInstance", "instance", promo.Name, "vm"},
		{promo.Deleted, took, "platform", "compute.DeleteDisk", "disk", promo.Name + "-boot", "disk"},
		// The API lists no operations of a bucket.
		{e.DaysAgo(5).Add(15 * time.Hour), 0, "developer", "storage.BucketCorsUpdate", "bucket", "shop-assets", ""},
		{e.DaysAgo(1).Add(12 * time.Hour), took, "oncall", "compute.CreateDisk", "disk", "restore-check", "disk"},
		{e.sshOpened(), 0, "oncall", "network.UpdateSecurityGroup", "security_group", "bastion", "sg"},
	}
}

// WriteTrail writes the files of the company's audit trail below dir, as the cloud would to a bucket, and returns the ids of their events.
// Each event also has a twin in the folder outside the scope.
func (e *Estate) WriteTrail(dir string) (ids []string, err error) {
	byDay := map[string][]map[string]any{}
	for _, event := range e.trailEvents() {
		for _, prefix := range []string{"", Foreign} {
			for _, status := range []string{"STARTED", "DONE"} {
				record := event.record(prefix, status)
				day := event.at.UTC().Format("2006/01/02")
				byDay[day], ids = append(byDay[day], record), append(ids, record["event_id"].(string))
			}
		}
	}
	for day, records := range byDay {
		folder := filepath.Join(dir, ID("trail", "prod-audit"), day)
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return nil, err
		}
		if err := os.WriteFile(filepath.Join(folder, "events.json"), must(json.Marshal(records)), 0o600); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

func (t trailEvent) record(prefix, status string) map[string]any {
	type object = map[string]any
	name, folder, at := prefix+t.name, "prod", t.at
	id := name
	if t.idKind != "" {
		id = ID(t.idKind, name)
	}
	if prefix == Foreign {
		folder = ForeignFolder
	}
	if status == "DONE" {
		at = at.Add(t.took)
	}
	author := object{"subject_type": "YANDEX_PASSPORT_USER_ACCOUNT", "subject_id": ID("user", t.author), "subject_name": t.author + "@example.com"}
	if account, ok := strings.CutPrefix(t.author, "sa/"); ok {
		author = object{"subject_type": "SERVICE_ACCOUNT", "subject_id": ID("sa", prefix+account), "subject_name": prefix + account}
	}
	author["authenticated"], author["token_info"] = true, object{"masked_iam_token": Canary + "-masked-token"}
	source, _, _ := strings.Cut(t.kind, ".")
	return object{
		"event_id": letters(t.kind + name + status)[:20], "event_source": source, "event_type": "yandex.cloud.audit." + t.kind,
		"event_time": stamp(at), "event_status": status, "authentication": author, "authorization": object{"authorized": true},
		"resource_metadata": object{"path": []object{
			{"resource_type": "organization-manager.organization", "resource_id": OrganizationID, "resource_name": "example-shop"},
			{"resource_type": "resource-manager.cloud", "resource_id": CloudID, "resource_name": "example-shop"},
			{"resource_type": "resource-manager.folder", "resource_id": ID("folder", folder), "resource_name": folder},
		}},
		"request_metadata":   object{"remote_address": "203.0.113.5", "user_agent": Canary + "-user-agent", "request_id": letters(t.kind + name)[:20]},
		"details":            object{t.object + "_id": id, t.object + "_name": name, "description": Canary + "-event-details"},
		"request_parameters": object{"metadata": object{"user-data": Canary + "-event-request"}},
	}
}
