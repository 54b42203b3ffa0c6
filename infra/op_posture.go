package infra

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/parallel"
)

const (
	high   = "high"
	medium = "medium"
	low    = "low"
	// unrated is a check that could not be finished, which is not the same as passed.
	unrated = "unknown"
)

var severities = []string{high, medium, low, unrated}

// Age and expiry thresholds of the checks.
const (
	keyMaxIdle        = 90 * oneDay
	keyMaxAge         = 90 * oneDay
	personMaxIdle     = 90 * oneDay
	secretMaxAge      = 365 * oneDay
	backupMaxAge      = 7 * oneDay
	certificateNotice = 30 * oneDay
	// A managed certificate renews itself a month ahead, so it is late only well after that.
	managedCertificateNotice = 14 * oneDay
)

type finding struct {
	severity, resource, folderID, evidence string
	check                                  string
	// about is nil for a finding of several resources.
	about *Resource
}

func (r *Reader) finding(severity string, rec *record, format string, args ...any) finding {
	return finding{severity: severity, resource: r.kindAndName(rec), folderID: rec.FolderID, evidence: fmt.Sprintf(format, args...), about: rec.Resource}
}

type postureCheck struct {
	name string
	run  func(*Reader) []finding
}

var postureChecks = []postureCheck{
	{"exposure", exposureFindings}, {"roles", roleFindings}, {"keys", keyFindings}, {"certificates", certificateFindings},
	{"backups", backupFindings}, {"audit", auditFindings}, {"rotation", rotationFindings}, {"versions", versionFindings},
}

type postureInput struct {
	folderArgs
	Check    op.List `json:"check" enum:"exposure,roles,keys,certificates,backups,audit,rotation,versions"`
	Severity op.List `json:"severity" enum:"high,medium,low,unknown"`
	queryArgs
	// Limit replaces that of queryArgs, for its default.
	Limit int `json:"limit" default:"50" min:"1"`
}

func posture(r *Reader, in postureInput) (*op.Reply, error) {
	checks := lists.Filter(postureChecks, func(c postureCheck) bool { return len(in.Check) == 0 || slices.Contains(in.Check, c.name) })
	found := make([][]finding, len(checks))
	parallel.Each(len(checks), func(i int) {
		for _, f := range checks[i].run(r) {
			if f.check = checks[i].name; len(in.Severity) == 0 || slices.Contains(in.Severity, f.severity) {
				found[i] = append(found[i], f)
			}
		}
	})
	if err := r.Err(); err != nil {
		return nil, err
	}
	findings := slices.Concat(found...)
	slices.SortStableFunc(findings, func(a, b finding) int {
		return cmp.Compare(slices.Index(severities, a.severity), slices.Index(severities, b.severity))
	})
	head := &op.Reply{}
	head.Note("Not checked: the inside of VMs and clusters, MFA, YDB backups, image scans (see registry_vulnerabilities).")
	if len(in.Check) == 0 || slices.Contains(in.Check, "exposure") {
		head.Note("%s", unreadPublicNote)
	}
	rows := lists.Map(findings, func(f finding) *record {
		return newRow(cmp.Or(f.about, &Resource{}), f.fields(r.FolderName(f.folderID)))
	})
	in.queryArgs.Limit = in.Limit
	return r.listRows(rowList{
		noun: "finding", table: "findings", declared: finding{}.fields(""),
		values: map[string][]string{"severity": severities, "check": lists.Map(postureChecks, func(c postureCheck) string { return c.name })},
	}, rows, in.queryArgs, head, func(kept []*record) {
		head.Fact("by_severity", op.List(lists.Map(countsOf(kept, "severity"), valueCount.String)))
	})
}

func (f finding) fields(folder string) fields {
	return fields{
		text("severity", f.severity).sized(rankScale, float64(-slices.Index(severities, f.severity))),
		text("check", f.check), text("resource", f.resource), text("folder", folder), text("evidence", f.evidence),
	}
}

func exposureFindings(r *Reader) []finding {
	var found []finding
	for _, o := range slices.Concat(r.exposedByAddress(0), r.exposedBySetting()) {
		if o.open == unknown {
			found = append(found, r.finding(unrated, o.record, "public, and %s", o.evidence))
		} else if o.open == yes && o.severity != "" {
			found = append(found, r.finding(o.severity, o.record, "%s", o.evidence))
		}
	}
	return slices.Compact(found) // a cluster is found once for each public host
}

// adminRoles let their holder grant roles, including any role to itself.
var adminRoles = []string{"admin", "resource-manager.admin", "organization-manager.admin"}

// roleFindings looks at the roles that cover every service at once.
func roleFindings(r *Reader) []finding {
	var found []finding
	for _, g := range r.grantsOn(r.hierarchy()) {
		owner, admin := strings.HasSuffix(g.Role, ".owner"), slices.Contains(adminRoles, g.Role)
		if !admin && g.Role != "editor" && !owner || g.isPublic() {
			continue
		}
		severity, note := "", ""
		switch person := members.ByID(r, g.SubjectID, ""); {
		case person != nil && !person.SignedIn.IsZero() && r.call.Started.Sub(person.SignedIn) > personMaxIdle:
			severity, note = high, ", and last signed in "+ageText(person.SignedIn, r.call.Started)
		case g.SubjectType == "serviceAccount":
			severity = cmp.Or(textIf(g.Role == "editor", medium), high)
		case admin, g.SubjectType == "system", g.Role == "editor" && g.on.kind != folders.kind:
			severity = medium
		case person != nil && person.lacksSignIn():
			severity, note = unrated, ", and the cloud does not tell when it last signed in"
		default:
			continue
		}
		found = append(found, r.finding(severity, g.on, "%s %s has %s%s", subjectTypes[g.SubjectType], r.grantHolder(g), g.Role, note))
	}
	return found
}

func keyFindings(r *Reader) []finding {
	var found []finding
	now := r.call.Started
	records, _ := r.records(keys.kind)
	for _, rec := range records {
		switch key := rec.item.(*accountKey); {
		case !key.Expires.IsZero() && key.Expires.Before(now):
		case key.idleFor(now) > keyMaxIdle:
			found = append(found, r.finding(medium, rec.parent, "%s key %s unused for %s", key.Type, key.ID, durationText(key.idleFor(now))))
		case now.Sub(key.Created) > keyMaxAge:
			found = append(found, r.finding(low, rec.parent, "%s key %s not rotated for %s", key.Type, key.ID, durationText(now.Sub(key.Created))))
		}
	}
	return found
}

func certificateFindings(r *Reader) []finding {
	var found []finding
	now := r.call.Started
	records, _ := r.records(certificates.kind)
	for _, rec := range records {
		c := rec.item.(*certificate)
		severity := textIf(c.expiresWithin(managedCertificateNotice, now), high)
		if c.problemText() != "" || c.Type != "managed" && c.expiresWithin(certificateNotice, now) {
			severity = cmp.Or(severity, medium)
		}
		if severity != "" {
			found = append(found, r.finding(severity, rec, "%s, %s%s", c.Type, c.Status, textIf(!c.Expires.IsZero(), ", expiry "+ageText(c.Expires, now))))
		}
	}
	return found
}

func rotationFindings(r *Reader) []finding {
	var found []finding
	for _, rec := range r.readKinds([]*kind{kmsKeys.kind, secrets.kind}) {
		if key, ok := rec.item.(*kmsKey); ok && key.Status == "active" && key.Rotation == 0 {
			found = append(found, r.finding(low, rec, "automatic rotation is off"))
		}
		if s, ok := rec.item.(*secret); ok && s.Status == "active" && !s.Changed.IsZero() && r.call.Started.Sub(s.Changed) > secretMaxAge {
			found = append(found, r.finding(low, rec, "last changed %s", ageText(s.Changed, r.call.Started)))
		}
	}
	return found
}

func versionFindings(r *Reader) []finding {
	var found []finding
	for _, rec := range r.readKinds([]*kind{K8sClusters.kind, nodeGroups.kind}) {
		if slices.Contains(rec.fields.valuesOf("upgrade"), value{text: deprecatedVersion}) {
			found = append(found, r.finding(medium, rec, "Kubernetes %s is deprecated", r.valuesText(rec.fields.valuesOf("version"), "", 1)))
		}
	}
	return found
}

func auditFindings(r *Reader) []finding {
	if !r.checkAccess(trails.kind) {
		return nil
	}
	var found []finding
	records, complete := r.Everywhere().records(trails.kind)
	for _, rec := range records {
		if rec.Status == "error" && slices.Contains(r.chosen, r.folder(rec.FolderID)) {
			found = append(found, r.finding(medium, rec, "in error, so it delivers no events"))
		}
	}
	for _, folder := range r.chosen {
		switch {
		case slices.ContainsFunc(itemsOf[trail](records), func(t *trail) bool { return r.isCovered(folder, t) }):
		case complete && clouds.ByID(r, folder.item.(*folderItem).CloudID, "") != nil:
			found = append(found, r.finding(medium, folder, "no active trail in the connected folders covers it"))
		default:
			found = append(found, r.finding(unrated, folder, "no visible trail covers it"))
		}
	}
	return found
}
