package infra

import (
	"cmp"
	"context"
	"slices"
	"time"

	maintenance "github.com/yandex-cloud/go-genproto/yandex/cloud/maintenance/v2"

	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/yc"
)

const listMaintenances = "MaintenanceService/List"

// A maintenanceTask is work that the cloud has planned or is doing on a resource. Its description and details are not kept.
type maintenanceTask struct {
	Resource
	// Path holds the ids of the resource and of what it is in.
	Path                    []string
	Starts, Ends, LastStart time.Time `json:",omitzero"`
	Movable                 bool      `json:",omitempty"`
}

// maintenanceTasks are listed for one service in one folder. The parent's name is the folder's, and its method is the service's.
var maintenanceTasks = declare(kindSpec{noun: "maintenance", op: "infra_maintenance", scope: inResource},
	func(*maintenanceTask) fields { return nil },
	customSource(listMaintenances, func(ctx context.Context, cloud Cloud, service *record) ([]maintenanceTask, error) {
		found, err := yc.ListOf[*maintenance.Maintenance](ctx, cloud, service.method, service.FolderID)
		found = lists.Filter(found, func(m *maintenance.Maintenance) bool {
			return m.GetStatus() != maintenance.Maintenance_SUCCEEDED && m.GetStatus() != maintenance.Maintenance_CANCELLED
		})
		return convertAll(found, func(m *maintenance.Maintenance) maintenanceTask {
			return maintenanceTask{
				Path:   lists.Map(m.GetResourcePath(), (*maintenance.Maintenance_Resource).GetId),
				Starts: timeOf(cmp.Or(m.GetStartedAt(), m.GetStartScheduledAt())), Ends: timeOf(m.GetCompletionScheduledAt()),
				LastStart: timeOf(m.GetMaxStartScheduledAt()), Movable: m.GetUserControllable(),
			}
		}), err
	}))

// plannedMaintenanceOf reads the time that a cluster's own message gives. That needs no further role, unlike the list of tasks.
func plannedMaintenanceOf(cluster protoValue) time.Time {
	return cluster.at("planned_operation.delayed_until", "planned_operation.next_maintenance_window_time").time()
}

func maintenanceField(at time.Time) field { return minute("maintenance_utc", at).detail() }

func minute(name string, at time.Time) field { return text(name, minuteText(at)).at(at) }

// A plannedWork is a task and its resource, which is nil if it is not one that is listed.
type plannedWork struct {
	*maintenanceTask
	on *record
}

// plannedWork asks each service only about the folders where it has resources.
func (r *Reader) plannedWork(resources []*record) (work []plannedWork) {
	var services []*record
	byID, asked := map[string]*record{}, map[string]bool{}
	for _, rec := range resources {
		byID[rec.ID] = rec
		if method := apiOf(rec.method) + listMaintenances; yc.Allowed(method) && !asked[rec.FolderID+method] {
			asked[rec.FolderID+method] = true
			services = append(services, &record{Resource: &Resource{ID: rec.FolderID + method, Name: r.FolderName(rec.FolderID), FolderID: rec.FolderID}, method: method})
		}
	}
	tasks, _ := r.recordsIn(maintenanceTasks.kind, services)
	hasTask := map[*record]bool{}
	for _, task := range itemsOf[maintenanceTask](tasks) {
		on := cmp.Or(lists.Map(task.Path, func(id string) *record { return byID[id] })...)
		work, hasTask[on] = append(work, plannedWork{task, on}), true
	}
	for _, rec := range resources {
		if planned := rec.fields.named(maintenanceField(time.Time{}).name); planned != nil && planned.amount != 0 && !hasTask[rec] {
			work = append(work, plannedWork{&maintenanceTask{Resource: Resource{FolderID: rec.FolderID, Status: "scheduled"}, Starts: planned.time()}, rec})
		}
	}
	slices.SortStableFunc(work, func(a, b plannedWork) int { return a.Starts.Compare(b.Starts) })
	return work
}

// maintainedKinds are those whose API tells of maintenance.
func maintainedKinds() []*kind {
	return append([]*kind{Instances.kind, DBClusters.kind}, lists.Filter(otherKinds, func(k *kind) bool {
		return itemOf(k.sources[0].method).Fields().ByName("planned_operation") != nil
	})...)
}

func maintenanceFields(noun, resource, folder string, t *maintenanceTask) fields {
	return fields{
		text("kind", noun), text("resource", resource), text("folder", folder), text("state", t.Status), minute("start_utc", t.Starts), age("starts", t.Starts),
		minute("end_utc", t.Ends), minute("movable_until_utc", t.movableUntil()),
	}
}

func (t *maintenanceTask) movableUntil() time.Time {
	if t.Movable {
		return t.LastStart
	}
	return time.Time{}
}

type maintenanceInput struct {
	folderArgs
	queryArgs
}

func listMaintenance(r *Reader, in maintenanceInput) (*op.Reply, error) {
	resources := r.readKinds(maintainedKinds())
	if err := r.Err(); err != nil {
		return nil, err
	}
	rows := lists.Map(r.plannedWork(resources), func(w plannedWork) *record {
		if w.on == nil {
			return newRow(&w.Resource, maintenanceFields("", notVisible, r.FolderName(w.FolderID), w.maintenanceTask))
		}
		return newRow(w.on.Resource, maintenanceFields(w.on.kind.noun, w.on.Title(), r.FolderName(w.FolderID), w.maintenanceTask))
	})
	head := &op.Reply{}
	head.Note("Not in the API: the cloud's incidents (see status.yandex.cloud), and the maintenance of Kubernetes and YDB.")
	return r.listRows(rowList{
		noun: "maintenance", table: "maintenance", declared: maintenanceFields("", "", "", &maintenanceTask{}),
		values: map[string][]string{
			"state": {"scheduled", "running"}, "resource": lists.Map(resources, (*record).Title),
			"kind": lists.Map(maintainedKinds(), func(k *kind) string { return k.noun }),
		},
	}, rows, in.queryArgs, head, func([]*record) {})
}
