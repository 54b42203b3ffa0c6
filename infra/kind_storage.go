package infra

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/storage/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"yclens/internal/lists"
)

type bucket struct {
	Resource
	Class, Versioning string
	// ResourceID is what roles are bound to. The bucket's name serves as its id, as it does in the API and in billing.
	ResourceID string
}

// Buckets are the Object Storage buckets.
var Buckets = declare(kindSpec{
	noun: "bucket", op: "storage_buckets", billedByName: true, aliases: []string{"s3"}, readOrder: workloadOrder + 4,
	values: map[string][]string{"class": {"standard", "cold", "ice"}, "versioning": {"enabled", "disabled", "suspended"}},
	list: listOperation[struct {
		labelArgs
		Public *bool `json:"public"`
	}]("List Object Storage (S3) buckets: used size, object count, public access, versioning. Not the objects. For those made public by a role, use infra_exposure."),
}, func(b *bucket) fields {
	return fields{text("class", b.Class), text("versioning", b.Versioning)}
}, listSource(storage.BucketService_List_FullMethodName, func(m *storage.Bucket) bucket {
	return bucket{Resource{ID: m.GetName()}, strings.ToLower(m.GetDefaultStorageClass()), enumText(m.GetVersioning()), m.GetResourceId()}
}))

type bucketDetail struct {
	Resource
	Bytes, Objects, MaxBytes, LifecycleRules int64
	Encrypted, Website                       bool
	// PolicyForAnyone does not make a bucket public: a policy is consulted only after a role, the ACL or an anonymous flag has let a request in.
	PolicyForAnyone bool
	// Public says what anyone may do, and which setting allows it.
	Public    []string
	KMSKeyIDs []string
}

var bucketDetails = declare(kindSpec{noun: "bucket_details", op: "storage_buckets", detailsOf: Buckets.kind},
	func(b *bucketDetail) fields {
		return fields{
			size("size", b.Bytes).total(), number("objects", b.Objects).total(), text("public", b.Public...).optional(),
			size("max_size", b.MaxBytes).detail(), number("lifecycle_rules", b.LifecycleRules).detail(),
			flag("kms_encrypted", b.Encrypted).detail(), flag("website", b.Website).detail(), flag("policy_for_anyone", b.PolicyForAnyone).detail(),
			kmsKeyField(b.KMSKeyIDs...),
		}
	},
	customSource(storage.BucketService_Get_FullMethodName, func(ctx context.Context, cloud Cloud, parent *record) ([]bucketDetail, error) {
		client := storage.NewBucketServiceClient(cloud)
		m, err := client.Get(ctx, &storage.GetBucketRequest{Name: parent.ID, View: storage.GetBucketRequest_VIEW_FULL})
		if err != nil {
			return nil, err
		}
		stats, err := client.GetStats(ctx, &storage.GetBucketStatsRequest{Name: parent.ID})
		// Bucket names are global, so the folder is kept to check that this is still the bucket that was listed.
		b := bucketDetail{
			Resource: Resource{FolderID: m.GetFolderId(), Labels: map[string]string{}},
			Bytes:    stats.GetUsedSize(), MaxBytes: m.GetMaxSize(), LifecycleRules: int64(len(m.GetLifecycleRules())),
			Encrypted: len(m.GetEncryption().GetRules()) > 0, Website: m.GetWebsiteSettings().GetIndex() != "", Public: publicAccess(m),
			PolicyForAnyone: hasPolicyForAnyone(m), KMSKeyIDs: lists.Map(m.GetEncryption().GetRules(), (*storage.Encryption_EncryptionRule).GetKmsMasterKeyId),
		}
		for _, tag := range m.GetTags() {
			b.Labels[tag.GetKey()] = tag.GetValue()
		}
		for _, class := range stats.GetStorageClassCounters() {
			b.Objects += class.GetCounters().GetSimpleObjectCount() + class.GetCounters().GetMultipartObjectsCount()
		}
		return []bucketDetail{b}, err
	}))

func publicAccess(m *storage.Bucket) []string {
	flags := m.GetAnonymousAccessFlags()
	access := []string{
		textIf(flags.GetRead().GetValue(), "anonymous read"), textIf(flags.GetList().GetValue(), "anonymous list"),
		textIf(flags.GetConfigRead().GetValue(), "anonymous config read"),
	}
	for _, grant := range m.GetAcl().GetGrants() {
		if grant.GetGrantType() != storage.ACL_Grant_GRANT_TYPE_ACCOUNT {
			access = append(access, "ACL "+enumText(grant.GetPermission())+" for "+enumText(grant.GetGrantType()))
		}
	}
	return distinct(access)
}

func hasPolicyForAnyone(m *storage.Bucket) bool {
	statements := m.GetPolicy().GetFields()["Statement"]
	return slices.ContainsFunc(append(statements.GetListValue().GetValues(), statements), allowsAnyone)
}

// allowsAnyone reports whether a policy statement allows every principal with no condition.
func allowsAnyone(statement *structpb.Value) bool {
	s := statement.GetStructValue().GetFields()
	principal := cmp.Or(s["Principal"].GetStructValue().GetFields()["CanonicalUser"], s["Principal"].GetStructValue().GetFields()["AWS"], s["Principal"])
	anyone := slices.ContainsFunc(append(principal.GetListValue().GetValues(), principal), func(p *structpb.Value) bool { return p.GetStringValue() == "*" })
	return s["Effect"].GetStringValue() == "Allow" && anyone && s["Condition"] == nil
}
