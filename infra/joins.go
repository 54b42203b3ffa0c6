package infra

import (
	"math"
	"slices"
	"strconv"
	"time"

	"yclens/internal/lists"
	"yclens/internal/op"
)

// A join adds fields from another source to a kind. It is read only when a list's arguments name one of them.
type join struct {
	// fields declares them.
	fields fields
	// operations are those that the data belongs to. The caller needs them all.
	operations []string
	// read returns the fields of each record, or nil for one whose source could not be read.
	read func(r *Reader, records []*record, reply *op.Reply) []fields
}

const metricsOperation = "monitoring_metrics"

// joinsOf is apart from the kinds' declarations because joins refer to kinds, which would be an initialization cycle.
func (s Sources) joinsOf(k *kind) (joins []*join) {
	lastBackup := func(backups *kind) *join {
		return &join{fields{lastBackupField(time.Time{})}, []string{backups.op}, func(r *Reader, records []*record, _ *op.Reply) []fields {
			return r.lastBackups(records, backups)
		}}
	}
	costOperations := []string{costOperation}
	switch k {
	case Instances.kind:
		joins = []*join{{cpuFields(Usage{}), []string{metricsOperation}, (*Reader).cpuOf}}
	case Disks.kind:
		joins = []*join{lastBackup(Snapshots.kind)}
	case DBClusters.kind:
		costOperations = append(costOperations, dbHosts.kind.op)
		joins = []*join{
			{hostFields(nil), []string{dbHosts.kind.op}, (*Reader).hostsOf},
			{versionFields(&dbVersion{}), nil, (*Reader).versionsOf},
			{cpuFields(Usage{}), []string{metricsOperation}, (*Reader).cpuOf},
			{diskUseFields(Usage{}), []string{metricsOperation, dbHosts.kind.op}, (*Reader).diskUseOf},
			lastBackup(dbBackups.kind),
		}
	}
	if k.spend != 0 || k.billedByName || k == DBClusters.kind {
		joins = append(joins, &join{fields{costsField(nil, true)}, costOperations, (*Reader).costsOf})
	}
	return slices.DeleteFunc(joins, func(j *join) bool {
		return s.Costs == nil && slices.Contains(j.operations, costOperation) || s.Metrics == nil && slices.Contains(j.operations, metricsOperation)
	})
}

func joinsFor(columns []*column) (joins []*join) {
	for _, c := range columns {
		if c.join != nil {
			joins = appendNew(joins, c.join)
		}
	}
	return joins
}

// withJoins returns copies of the records with the joins' fields added.
func (r *Reader) withJoins(records []*record, joins []*join, reply *op.Reply) []*record {
	if len(joins) == 0 || len(records) == 0 {
		return records
	}
	copies, joined := make([]record, len(records)), make([]*record, len(records))
	for i, rec := range records {
		copies[i], joined[i] = *rec, &copies[i]
	}
	for _, j := range joins {
		for i, found := range j.read(r, records, reply) {
			copies[i].joined = append(slices.Clip(found), copies[i].joined...)
		}
	}
	return joined
}

// hostsByCluster returns the hosts of the clusters whose hosts could be read.
func (r *Reader) hostsByCluster(clusters []*record) map[string][]*dbHost {
	hosts := map[string][]*dbHost{}
	if r.recordsIn(dbHosts.kind, clusters); len(clusters) > maxParents {
		return hosts
	}
	for _, cluster := range clusters {
		if ix := r.listing(dbHosts.kind, &dbHosts.kind.sources[0], cluster); ix != nil {
			hosts[cluster.ID] = itemsOf[dbHost](ix.records)
		}
	}
	return hosts
}

// fieldsByID shows what was found for each record, and gives nil for a record of which nothing was.
func fieldsByID[T any](records []*record, found map[string]T, show func(T) fields) []fields {
	return lists.Map(records, func(rec *record) fields {
		if one, ok := found[rec.ID]; ok {
			return show(one)
		}
		return nil
	})
}

func hostFields(hosts []*dbHost) fields {
	return fields{
		number("hosts", int64(len(hosts))).total(), zonesField("zones", distinct(lists.Map(hosts, func(h *dbHost) string { return h.Zone }))...),
		flag("public", slices.ContainsFunc(hosts, func(h *dbHost) bool { return h.Public })),
	}
}

func (r *Reader) hostsOf(clusters []*record, _ *op.Reply) []fields {
	return fieldsByID(clusters, r.hostsByCluster(clusters), hostFields)
}

func versionFields(v *dbVersion) fields {
	return fields{
		flag("outdated", slices.Contains(outdatedStatuses, v.Status)), text("version_status", v.Status),
		date("end_of_life", v.EndOfLife), text("upgrade_to", v.UpgradeTo...),
	}
}

// versionsOf looks up each cluster's version in the list that the cloud keeps for its engine.
func (r *Reader) versionsOf(clusters []*record, reply *op.Reply) []fields {
	var unlisted []string
	found := lists.Map(clusters, func(rec *record) fields {
		cluster, sources := rec.item.(*DBCluster), dbVersions.kind.sources
		at := slices.IndexFunc(sources, func(src source) bool { return src.method == engineOf(rec).method(listVersions) })
		if at < 0 { // the engine has no versions to choose from
			return versionFields(&dbVersion{})
		}
		ix := r.listing(dbVersions.kind, &sources[at], anyScope[0])
		if ix == nil {
			return nil
		}
		if at := slices.IndexFunc(ix.records, func(v *record) bool { return v.hasNameOrID(cluster.Version) }); at >= 0 {
			return versionFields(ix.records[at].item.(*dbVersion))
		}
		unlisted = append(unlisted, rec.Title())
		return nil
	})
	if len(unlisted) > 0 {
		reply.NoteGaps([]string{"The cloud does not list the version of " + joinFirst(unlisted, 6) + ", so it may be outdated."}, false)
	}
	return found
}

// measured is a number that is unknown, and not zero, where it is missing.
func measured(name string, amount float64, known bool) field {
	amount = math.Round(amount*10) / 10
	return text(name, textIf(known, strconv.FormatFloat(amount, 'f', -1, 64))).sized(numberScale, amount)
}

func cpuFields(u Usage) fields { return fields{measured("cpu", u.Percent, u.Measured)} }

func (r *Reader) cpuOf(records []*record, reply *op.Reply) []fields {
	reply.Note("cpu is the average percent of the last 24 hours%s; empty means no values.", textIf(records[0].kind == DBClusters.kind, ", on the busiest host"))
	return fieldsByID(records, r.estate.sources.Metrics.CPU(r.ctx, r.call, r, lists.Map(records, asNamed)), cpuFields)
}

func diskUseFields(u Usage) fields {
	return fields{measured("percent_full", u.Percent, u.Measured), measured("days_until_full", math.Floor(u.DaysLeft), u.Growing)}
}

func (r *Reader) diskUseOf(clusters []*record, reply *op.Reply) []fields {
	reply.Note("percent_full is that of the fullest host; empty means no values. days_until_full is an estimate from the last 7 days' growth; empty means none within 10 years.")
	hosts := map[string]int{}
	for id, found := range r.hostsByCluster(clusters) {
		hosts[id] = len(found)
	}
	known := lists.Filter(clusters, func(rec *record) bool { _, ok := hosts[rec.ID]; return ok })
	return fieldsByID(clusters, r.estate.sources.Metrics.DiskUse(r.ctx, r.call, r, lists.Map(known, asNamed), hosts), diskUseFields)
}
