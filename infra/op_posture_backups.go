package infra

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"yclens/internal/lists"
	"yclens/internal/op"
)

func backupFindings(r *Reader) []finding {
	var found []finding
	clusters, _ := r.records(DBClusters.kind)
	for _, u := range r.unprotected(clusters, dbBackups.kind, backupMaxAge) {
		if u.Status == "stopped" {
			found = append(found, r.finding(low, u.record, "stopped; %s", u.evidence("backup", r.call.Started)))
		} else {
			found = append(found, r.finding(high, u.record, "%s", u.evidence("backup", r.call.Started)))
		}
	}
	// Many disks need no backup, so those that never had one share a row.
	never := map[string][]string{}
	disks, _ := r.records(Disks.kind)
	snapshots := r.latestBackups(Snapshots.kind)
	for _, u := range r.unprotected(disks, Snapshots.kind, backupMaxAge) {
		if u.last.IsZero() {
			never[u.FolderID] = append(never[u.FolderID], u.Title())
		} else {
			found = append(found, r.finding(medium, u.record, "%s", u.evidence(cmp.Or(textIf(u.last.After(snapshots[u.ID]), "Cloud Backup copy"), "snapshot"), r.call.Started)))
		}
	}
	for _, folder := range r.chosen {
		if names := never[folder.ID]; len(names) > 0 {
			found = append(found, finding{severity: low, resource: "disks", folderID: folder.ID, evidence: "no snapshot: " + joinFirst(names, 3)})
		}
	}
	return found
}

// An unprotected disk or cluster has no recent backup. last is the time of its latest backup, if it has any.
type unprotected struct {
	*record
	last time.Time
}

func (u unprotected) evidence(noun string, now time.Time) string {
	if u.last.IsZero() {
		return "no " + noun
	}
	return "last " + noun + " " + ageText(u.last, now)
}

// unprotected keeps the resources older than maxAge that have no backup within maxAge.
// It leaves out those whose backups could not be read; the reader reports that as a gap.
func (r *Reader) unprotected(resources []*record, backups *kind, maxAge time.Duration) []unprotected {
	if len(resources) == 0 || !r.checkAccess(backups) {
		return nil
	}
	latest, oldest := r.latestCopies(resources, backups), r.call.Started.Add(-maxAge)
	var found []unprotected
	for _, rec := range resources {
		if latest[rec.ID].Before(oldest) && rec.Created.Before(oldest) && r.hasReadBackups(rec, backups) {
			found = append(found, unprotected{rec, latest[rec.ID]})
		}
	}
	return found
}

// latestBackups returns the time of each disk's or cluster's latest finished backup, by id.
func (r *Reader) latestBackups(backups *kind) map[string]time.Time {
	latest := map[string]time.Time{}
	all, _ := r.Everywhere().records(backups)
	for _, rec := range all {
		var sourceID string
		switch backup := rec.item.(type) {
		case *Snapshot:
			sourceID = textIf(backup.Status == "ready", backup.DiskID)
		case *dbBackup:
			sourceID = textIf(backup.Status != "creating", backup.ClusterID)
		}
		if rec.Created.After(latest[sourceID]) {
			latest[sourceID] = rec.Created
		}
	}
	return latest
}

// latestCopies is latestBackups that also counts, for a disk, the latest copy that Cloud Backup made of its VM.
func (r *Reader) latestCopies(resources []*record, backups *kind) map[string]time.Time {
	latest := r.latestBackups(backups)
	if backups != Snapshots.kind {
		return latest
	}
	machines, _ := backedUpMachines.All(r.Everywhere())
	byInstance := map[string]time.Time{}
	for _, m := range machines {
		for _, vm := range m.References {
			if m.LastBackup.After(byInstance[vm.ID]) {
				byInstance[vm.ID] = m.LastBackup
			}
		}
	}
	for _, disk := range itemsOf[Disk](resources) {
		for _, id := range disk.InstanceIDs {
			if copied := byInstance[id]; copied.After(disk.Created) && copied.After(latest[disk.ID]) {
				latest[disk.ID] = copied
			}
		}
	}
	return latest
}

func lastBackupField(last time.Time) field { return ageOrNever("last_backup", last) }

// lastBackups is the join of last_backup. The field is empty for an engine that has no backups.
func (r *Reader) lastBackups(records []*record, backups *kind) []fields {
	latest := r.latestCopies(records, backups)
	return lists.Map(records, func(rec *record) fields {
		switch last := lastBackupField(latest[rec.ID]); {
		case backupSource(rec, backups) == nil:
			return fields{*withValues(last)}
		case r.hasReadBackups(rec, backups):
			return fields{last}
		}
		return nil
	})
}

// hasReadBackups reports whether the resource's own service has backups, and they were read in its folder.
func (r *Reader) hasReadBackups(rec *record, backups *kind) bool {
	src := backupSource(rec, backups)
	return src != nil && r.listing(backups, src, r.folder(rec.FolderID)) != nil
}

// backupSource returns the source of a resource's backups, or nil if its service has none.
func backupSource(rec *record, backups *kind) *source {
	for i := range backups.sources {
		if src := &backups.sources[i]; strings.HasPrefix(src.method, apiOf(rec.method)) {
			return src
		}
	}
	return nil
}

// withoutBackup is the no_backup_days filter of disks and clusters. It adds the latest backup to what is shown.
func (r *Reader) withoutBackup(records []*record, backups *kind, days int, reply *op.Reply) ([]*record, error) {
	if days == 0 {
		return records, nil
	}
	if !r.may(backups) {
		return nil, errNotAllowed
	}
	var young, unsupported []string
	latest, oldest := r.latestCopies(records, backups), r.call.Started.Add(-inDays(days))
	for _, rec := range records {
		if backupSource(rec, backups) == nil {
			unsupported = append(unsupported, rec.Title())
		} else if latest[rec.ID].IsZero() && !rec.Created.Before(oldest) && r.hasReadBackups(rec, backups) {
			young = append(young, rec.Title())
		}
	}
	if len(young) > 0 {
		reply.Note("Not listed, as made within those days: %s. They have no backup yet.", joinFirst(young, 10))
	}
	if len(unsupported) > 0 {
		reply.Note("Not listed, as the service keeps no backups: %s.", joinFirst(unsupported, 10))
	}
	return lists.Map(r.unprotected(records, backups, inDays(days)), func(u unprotected) *record {
		rec := *u.record
		rec.fields = append(slices.Clip(rec.fields), lastBackupField(u.last))
		return &rec
	}), nil
}

func (in disksInput) filter(r *Reader, records []*record, reply *op.Reply) ([]*record, error) {
	return r.withoutBackup(records, Snapshots.kind, in.NoBackupDays, reply)
}

func (in dbClustersInput) filter(r *Reader, records []*record, reply *op.Reply) ([]*record, error) {
	return r.withoutBackup(records, dbBackups.kind, in.NoBackupDays, reply)
}
