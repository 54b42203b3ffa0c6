package infra

import (
	"cmp"
	"slices"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/audittrails/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/certificatemanager/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/kms/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/lockbox/v1"

	"yclens/internal/lists"
	"yclens/internal/op"
)

type certificate struct {
	Resource
	Type, Issuer string
	Domains      []string
	Expires      time.Time `json:",omitzero"`
}

var certificates = declare(kindSpec{
	noun: "certificate", op: "security_certificates", idPrefixes: []string{"fpq"}, readOrder: workloadOrder + 14,
	values: map[string][]string{"type": {"managed", "imported"}},
	order: func(a, b *record) int {
		return a.item.(*certificate).Expires.Compare(b.item.(*certificate).Expires)
	},
	list: listOperation[certificatesInput]("List TLS certificates, soonest to expire first: domains, expiry, renewal status."),
}, func(c *certificate) fields {
	return fields{
		text("domains", c.Domains...).identifying(), text("type", c.Type),
		date("expires", c.Expires), age("expiry", c.Expires), text("issuer", c.Issuer).detail(),
	}
}, listSource(certificatemanager.CertificateService_List_FullMethodName, func(m *certificatemanager.Certificate) certificate {
	return certificate{Type: enumText(m.GetType()), Issuer: m.GetIssuer(), Domains: m.GetDomains(), Expires: timeOf(m.GetNotAfter())}
}))

func (c *certificate) expiresWithin(d time.Duration, now time.Time) bool {
	return !c.Expires.IsZero() && c.Expires.Sub(now) <= d
}

type certificatesInput struct {
	statusArgs
	ExpiresInDays int `json:"expires_in_days" role:"custom" max:"36500"`
}

func (in certificatesInput) filter(r *Reader, records []*record, _ *op.Reply) ([]*record, error) {
	return lists.Filter(records, func(rec *record) bool {
		return in.ExpiresInDays == 0 || rec.item.(*certificate).expiresWithin(inDays(in.ExpiresInDays), r.call.Started)
	}), nil
}

func inDays(days int) time.Duration { return time.Duration(days) * oneDay }

type kmsKey struct {
	Resource
	Algorithm          string
	Rotation           time.Duration
	Rotated            time.Time `json:",omitzero"`
	DeletionProtection bool
}

var kmsKeys = declare(kindSpec{
	noun: "kms_key", op: "security_kms_keys", spend: lowSpend, idPrefixes: []string{"abj"}, values: map[string][]string{"rotation": {"off"}},
	list: listOperation[statusArgs]("List KMS encryption keys and their rotation. Not service account keys."),
}, func(k *kmsKey) fields {
	return fields{
		text("algorithm", k.Algorithm), text("rotation", cmp.Or(textIf(k.Rotation > 0, "every "+durationText(k.Rotation)), "off")).sized(rankScale, k.Rotation.Seconds()),
		age("rotated", k.Rotated), flag("deletion_protection", k.DeletionProtection),
	}
}, listSource(kms.SymmetricKeyService_List_FullMethodName, func(m *kms.SymmetricKey) kmsKey {
	return kmsKey{
		Algorithm: enumText(m.GetDefaultAlgorithm()), Rotation: m.GetRotationPeriod().AsDuration(),
		Rotated: timeOf(m.GetRotatedAt()), DeletionProtection: m.GetDeletionProtection(),
	}
}))

type secret struct {
	Resource
	Keys                []string
	VersionID, KMSKeyID string
	Changed             time.Time `json:",omitzero"`
}

var secrets = declare(kindSpec{
	noun: "secret", op: "security_secrets", spend: lowSpend, idPrefixes: []string{"e6q"}, readOrder: commonOrder + 6,
	list: listOperation[statusArgs]("List Lockbox secrets: key names and versions. Never their values."),
}, func(s *secret) fields {
	return fields{text("keys", s.Keys...), age("changed", s.Changed), ref("kms_key", kmsKeys.kind, s.KMSKeyID), text("current_version", s.VersionID).detail()}
}, listSource(lockbox.SecretService_List_FullMethodName, func(m *lockbox.Secret) secret {
	version := m.GetCurrentVersion()
	return secret{Keys: version.GetPayloadEntryKeys(), VersionID: version.GetId(), KMSKeyID: m.GetKmsKeyId(), Changed: timeOf(version.GetCreatedAt())}
}))

type secretVersions struct {
	Resource
	ByStatus string
}

var _ = declare(kindSpec{noun: "secret_versions", op: "security_secrets", detailsOf: secrets.kind},
	func(v *secretVersions) fields { return fields{text("versions", v.ByStatus)} },
	summarySource(lockbox.SecretService_ListVersions_FullMethodName, func(versions []*lockbox.Version) secretVersions {
		var statuses counter
		for _, version := range versions {
			statuses.add(enumText(version.GetStatus()))
		}
		return secretVersions{ByStatus: statuses.String()}
	}))

type trail struct {
	Resource
	Destination, Bucket, LogGroupID, ServiceAccountID string
	// Covers holds the scopes of management events.
	Covers []trailScope
	// DataServices are the services whose data events are collected.
	DataServices []string
}

func (t *trail) destination() value {
	return cmp.Or(refValue("bucket ", Buckets.kind, t.Bucket), refValue("log group ", LogGroups.kind, t.LogGroupID), value{text: t.Destination})
}

// isCovered reports whether a trail now collects a folder's events.
func (r *Reader) isCovered(folder *record, t *trail) bool {
	cloudID := folder.item.(*folderItem).CloudID
	return t.Status == "active" && slices.ContainsFunc(t.Covers, func(s trailScope) bool {
		if s.Noun == "organization" {
			cloud := clouds.ByID(r, cloudID, "")
			return cloud != nil && cloud.OrganizationID == s.ID
		}
		return s.ID == folder.ID || s.ID == cloudID
	})
}

// A trailScope's Noun is folder, cloud or organization.
type trailScope struct{ Noun, ID string }

var scopeNouns = map[string]string{
	"resource-manager.folder": "folder", cloudResourceType: "cloud", "organization-manager.organization": "organization",
}

var trails = declare(kindSpec{
	noun: "audit_trail", op: "security_audit_trails",
	list: listOperation[statusArgs]("List audit trails: what each covers and where it writes. For who changed what, use infra_history."),
}, func(t *trail) fields {
	covers := lists.Map(t.Covers, func(s trailScope) value {
		if s.Noun == folders.Noun() || s.Noun == clouds.Noun() {
			return reference(s).value()
		}
		return value{text: s.Noun}
	})
	return fields{
		list("covers", covers...).naming(folders.kind, clouds.kind), text("data_events", t.DataServices...), serviceAccountField(t.ServiceAccountID),
		list("destination", t.destination()).naming(Buckets.kind, LogGroups.kind),
	}
}, listSource(audittrails.TrailService_List_FullMethodName, func(m *audittrails.Trail) trail {
	n := protoValueOf(m)
	scopes := n.at("filtering_policy.management_events_filter.resource_scopes").items()
	if older := n.at("filter.path_filter.root.any_filter.resource"); older.value.IsValid() {
		scopes = append(scopes, older)
	}
	return trail{
		Destination: n.at("destination.destination").name(), ServiceAccountID: m.GetServiceAccountId(),
		Bucket: m.GetDestination().GetObjectStorage().GetBucketId(), LogGroupID: m.GetDestination().GetCloudLogging().GetLogGroupId(),
		Covers: lists.Map(scopes, func(s protoValue) trailScope {
			return trailScope{scopeNouns[s.child("type").text()], s.child("id").text()}
		}),
		DataServices: lists.Map(m.GetFilteringPolicy().GetDataEventsFilters(), (*audittrails.Trail_DataEventsFiltering).GetService),
	}
}))
