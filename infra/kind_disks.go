package infra

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"

	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/yc"
)

// Disk is a network disk of VMs.
type Disk struct {
	Resource
	Type, Zone  string
	Bytes       int64
	InstanceIDs []string `json:",omitempty"`
	KMSKeyID    string   `json:",omitempty"`
}

// Disks are the network disks.
var Disks = declare(kindSpec{
	noun: "disk", op: "compute_disks", spend: highSpend, idPrefixes: []string{"fhm", "epd", "ef3", "fv4"}, readOrder: workloadOrder + 10,
	list: listOperation[disksInput]("List VM disks: type, size and the VM each is attached to; on request last_backup, cost_30d."),
}, func(d *Disk) fields {
	attached := ref("instance", instanceKind, d.InstanceIDs...)
	if len(d.InstanceIDs) == 0 {
		attached.values = []value{{text: none}}
	}
	return fields{
		text("type", d.Type).naming(diskTypes.kind), size("size", d.Bytes).total(), attached, zonesField("zone", d.Zone).detail(),
		flag("unattached", len(d.InstanceIDs) == 0).detail(), kmsKeyField(d.KMSKeyID),
	}
}, listSource(compute.DiskService_List_FullMethodName, func(m *compute.Disk) Disk {
	return Disk{Type: m.GetTypeId(), Zone: m.GetZoneId(), Bytes: m.GetSize(), InstanceIDs: m.GetInstanceIds(), KMSKeyID: m.GetKmsKey().GetKeyId()}
}))

type disksInput struct {
	statusArgs
	Type         op.List `json:"type"`
	Zone         op.List `json:"zone"`
	Instance     op.List `json:"instance"`
	Unattached   *bool   `json:"unattached"`
	NoBackupDays int     `json:"no_backup_days" role:"custom" max:"36500" desc:"no backup in that many days"`
}

type diskType struct {
	Resource
	Zones []string
}

var diskTypes = declare(kindSpec{
	noun: "disk_type", op: "compute_disk_types", lifetime: time.Hour, scope: inAnyScope,
	list: listOperation[globalArgs]("List the disk types on offer and their zones."),
}, func(t *diskType) fields {
	return fields{zonesField("zones", t.Zones...)}
}, listSource(compute.DiskTypeService_List_FullMethodName, func(m *compute.DiskType) diskType { return diskType{Zones: m.GetZoneIds()} }))

// Snapshot is a copy of a disk.
type Snapshot struct {
	Resource
	DiskID string
	// Bytes is what is stored and billed, DiskBytes the size of the disk it restores.
	Bytes, DiskBytes int64
}

// Snapshots are the disk snapshots.
var Snapshots = declare(kindSpec{
	noun: "snapshot", op: "compute_snapshots", spend: mediumSpend, order: newestFirst, idPrefixes: []string{"fd8"},
	list: listOperation[struct {
		statusArgs
		Disk op.List `json:"disk"`
	}]("List disk snapshots, newest first: source disk, size, age. Not database backups."),
}, func(s *Snapshot) fields {
	return fields{ref("disk", Disks.kind, s.DiskID), size("size", s.Bytes).total(), age("taken", s.Created), size("disk_size", s.DiskBytes).detail()}
}, listSource(compute.SnapshotService_List_FullMethodName, func(m *compute.Snapshot) Snapshot {
	return Snapshot{DiskID: m.GetSourceDiskId(), Bytes: m.GetStorageSize(), DiskBytes: m.GetDiskSize()}
}))

type snapshotSchedule struct {
	Resource
	Cron      string
	KeepCount int64
	KeepFor   time.Duration
}

var snapshotSchedules = declare(kindSpec{
	noun: "snapshot_schedule", op: "compute_snapshot_schedules", idPrefixes: []string{"fd8"},
	list: listOperation[statusArgs]("List snapshot schedules: cron, retention and the disks covered."),
}, func(s *snapshotSchedule) fields {
	keeps := "all"
	if s.KeepCount > 0 {
		keeps = fmt.Sprint("last ", s.KeepCount)
	} else if s.KeepFor > 0 {
		keeps = durationText(s.KeepFor)
	}
	return fields{text("cron_utc", s.Cron), text("keeps", keeps)}
}, listSource(compute.SnapshotScheduleService_List_FullMethodName, func(m *compute.SnapshotSchedule) snapshotSchedule {
	return snapshotSchedule{Cron: m.GetSchedulePolicy().GetExpression(), KeepCount: m.GetSnapshotCount(), KeepFor: m.GetRetentionPeriod().AsDuration()}
}))

type scheduledDisks struct {
	Resource
	DiskIDs []string
}

var _ = declare(kindSpec{noun: "scheduled_disks", op: "compute_snapshot_schedules", detailsOf: snapshotSchedules.kind},
	func(s *scheduledDisks) fields { return fields{ref("disks", Disks.kind, s.DiskIDs...)} },
	summarySource(compute.SnapshotScheduleService_ListDisks_FullMethodName, func(disks []*compute.Disk) scheduledDisks {
		return scheduledDisks{DiskIDs: lists.Map(disks, (*compute.Disk).GetId)}
	}))

// Image is a boot image of VMs.
type Image struct {
	Resource
	Family, OS string
	// Bytes is what is stored and billed.
	Bytes, MinDiskBytes int64
}

func convertImage(m *compute.Image) Image {
	return Image{Family: m.GetFamily(), OS: enumText(m.GetOs().GetType()), Bytes: m.GetStorageSize(), MinDiskBytes: m.GetMinDiskSize()}
}

// Images are the estate's own VM images.
var Images = declare(kindSpec{noun: "image", op: "compute_images", spend: lowSpend, idPrefixes: []string{"fd8"}},
	func(i *Image) fields {
		return fields{
			text("family", i.Family), size("size", i.Bytes).total(), createdAge(i.Resource),
			text("os", i.OS).detail(), size("min_disk", i.MinDiskBytes).detail(),
		}
	},
	listSource(compute.ImageService_List_FullMethodName, convertImage))

// publicImages keeps the latest image of each family in the provider's folder, which holds thousands of older ones.
var publicImages = declare(kindSpec{noun: "public_image", op: "compute_images", scope: inAnyScope},
	func(i *Image) fields {
		return fields{text("id", i.ID), text("family", i.Family).identifying(), size("min_disk", i.MinDiskBytes), createdAge(i.Resource)}
	},
	withStatuses(&compute.Image{}, customSource(compute.ImageService_List_FullMethodName, func(ctx context.Context, cloud Cloud, _ *record) ([]Image, error) {
		messages, err := yc.ListOf[*compute.Image](ctx, cloud, compute.ImageService_List_FullMethodName, "standard-images")
		latest := map[string]Image{}
		for _, image := range convertAll(messages, convertImage) {
			if image.Family != "" && !image.Created.Before(latest[image.Family].Created) {
				latest[image.Family] = image
			}
		}
		return slices.Collect(maps.Values(latest)), err
	})))

func (e *Estate) imagesOperation() *op.Operation {
	type input struct {
		statusArgs
		Family op.List `json:"family"`
		Public bool    `json:"public" role:"custom" desc:"latest public OS images instead"`
	}
	shortcutsOf := shortcutReader[input]()
	return define(e, "compute_images", 0, "List VM boot images, own or public. Not Docker images.", func(r *Reader, in input) (*op.Reply, error) {
		if in.Public {
			return r.list(publicImages.kind, in.queryArgs, shortcutsOf(in), nil)
		}
		return r.list(Images.kind, in.queryArgs, shortcutsOf(in), nil)
	})
}

type filesystem struct {
	Resource
	Type, Zone string
	Bytes      int64
}

var filesystems = declare(kindSpec{
	noun: "filesystem", op: "compute_filesystems", spend: mediumSpend, idPrefixes: []string{"fhm", "epd", "ef3", "fv4"},
	list: listOperation[statusArgs]("List file storages shared between VMs: type, size, zone. Not buckets."),
}, func(f *filesystem) fields {
	return fields{text("type", f.Type).naming(diskTypes.kind), size("size", f.Bytes).total(), zonesField("zone", f.Zone)}
}, listSource(compute.FilesystemService_List_FullMethodName, func(m *compute.Filesystem) filesystem {
	return filesystem{Type: m.GetTypeId(), Zone: m.GetZoneId(), Bytes: m.GetSize()}
}))
