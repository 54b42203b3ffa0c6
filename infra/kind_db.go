package infra

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/mdb/clickhouse/v1"
	// The engines' messages are found by name.
	_ "github.com/yandex-cloud/go-genproto/yandex/cloud/mdb/kafka/v1"
	_ "github.com/yandex-cloud/go-genproto/yandex/cloud/mdb/mongodb/v1"
	_ "github.com/yandex-cloud/go-genproto/yandex/cloud/mdb/mysql/v1"
	_ "github.com/yandex-cloud/go-genproto/yandex/cloud/mdb/opensearch/v1"
	_ "github.com/yandex-cloud/go-genproto/yandex/cloud/mdb/postgresql/v1"
	_ "github.com/yandex-cloud/go-genproto/yandex/cloud/mdb/redis/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/ydb/v1"
	"google.golang.org/protobuf/proto"

	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/yc"
)

type clusterArgs struct {
	nameArgs
	Cluster op.List `json:"cluster" role:"parent"`
}

// An engine is one managed database service. Their messages use the same field names, so one conversion serves all.
type engine struct {
	// api is its package below yandex.cloud.mdb.
	name, api string
	// ports are those that clients connect to.
	ports []int64
}

var engines = []engine{
	{"postgresql", "postgresql", []int64{6432}},
	{"mysql", "mysql", []int64{3306}},
	{"clickhouse", "clickhouse", []int64{8443, 9440}},
	{"valkey", "redis", []int64{6380}},
	{"mongodb", "mongodb", []int64{27017, 27018}},
	{"kafka", "kafka", []int64{9091}},
	{"opensearch", "opensearch", []int64{443, 9200}},
	{"greenplum", "greenplum", []int64{5432, 6432}},
	{"sharded_postgresql", "spqr", []int64{6432}},
}

func (e engine) method(name string) string {
	return "/yandex.cloud.mdb." + e.api + ".v1." + name
}

var engineSpellings = strings.NewReplacer("redis", "valkey", "spqr", "sharded_postgresql", "-", "_", " ", "_")

// EngineNamed returns the engine that a lower-case word means, such as postgres or redis, or nothing.
func EngineNamed(word string) string {
	const shortest = len("mongo")
	word = engineSpellings.Replace(word)
	for _, e := range engines {
		if len(word) >= shortest && strings.HasPrefix(e.name, word) && word != "shard" {
			return e.name
		}
	}
	return ""
}

func engineOf(cluster *record) engine {
	return engines[slices.IndexFunc(engines, func(e engine) bool { return e.name == cluster.item.(*DBCluster).Engine })]
}

const valkeyPortWithoutTLS = 6379

// portsOf returns the ports that a cluster's clients connect to.
func portsOf(cluster *record) []int64 {
	if cluster.item.(*DBCluster).WithoutTLS {
		return []int64{valkeyPortWithoutTLS}
	}
	return engineOf(cluster).ports
}

// eachEngine gives a source for every engine that has the method.
func eachEngine[T any](name string, convert func(engine, protoValue) T) []sourceOf[T] {
	supported := lists.Filter(engines, func(e engine) bool { return yc.Allowed(e.method(name)) })
	return lists.Map(supported, func(e engine) sourceOf[T] {
		src := untypedListSource(e.method(name), func(m proto.Message) item { return any(new(convert(e, protoValueOf(m)))).(item) })
		return sourceOf[T](src)
	})
}

// ofCluster lists a cluster's children by those of the methods that its engine has, which may be none.
func ofCluster[T any](name string, convert func(protoValue) T, otherNames ...string) sourceOf[T] {
	return customSource(name, func(ctx context.Context, cloud Cloud, cluster *record) (all []T, _ error) {
		for _, method := range lists.Filter(lists.Map(append([]string{name}, otherNames...), engineOf(cluster).method), yc.Allowed) {
			messages, err := yc.ListOf[proto.Message](ctx, cloud, method, cluster.ID)
			if err != nil {
				return nil, err
			}
			all = append(all, convertAll(messages, func(m proto.Message) T { return convert(protoValueOf(m)) })...)
		}
		return all, nil
	})
}

// DBCluster is a managed database cluster.
type DBCluster struct {
	Resource
	Engine, Version, Environment, NetworkID string
	// HostClass, DiskType and DiskBytes are those of one data host.
	HostClass, DiskType   string
	DiskBytes, BackupDays int64
	// WithoutTLS is set only for Valkey, where it changes the port.
	WithoutTLS                 bool `json:",omitempty"`
	DeletionProtection         bool
	SecurityGroupIDs           []string
	ServiceAccountID, KMSKeyID string
	Maintenance                time.Time `json:",omitzero" volatile:"true"`
}

// DBClusters are the managed database clusters of all engines.
var DBClusters = declare(kindSpec{
	noun: "db_cluster", op: "db_clusters", lifetime: time.Minute, aliases: []string{"cluster", "database", "db"}, idPrefixes: []string{"c9q"},
	readOrder: workloadOrder + 3,
	list: listOperation[dbClustersInput]("List managed database clusters: engine, version, health, host class, disk; " +
		"on request hosts, deletion_protection, outdated, percent_full, days_until_full, cpu, cost_30d. Not YDB."),
	values: map[string][]string{
		"engine": lists.Map(engines, func(e engine) string { return e.name }), "environment": {"production", "prestable"},
		"disk_type":      {"network-hdd", "network-ssd", "network-ssd-nonreplicated", "network-ssd-io-m3", "local-ssd", "local-hdd"},
		"version_status": statusesOf(&clickhouse.Version{}),
	},
}, func(c *DBCluster) fields {
	return fields{
		text("engine", c.Engine), text("version", c.Version), text("host_class", c.HostClass),
		text("disk", textIf(c.DiskBytes > 0, SizeText(c.DiskBytes)+" "+c.DiskType)).sized(sizeScale, float64(c.DiskBytes)),
		text("disk_type", c.DiskType).detail(),
		text("environment", c.Environment).detail(), number("backups_kept_days", c.BackupDays).detail(),
		flag("deletion_protection", c.DeletionProtection).detail(), networkField(c.NetworkID), securityGroupsField(c.SecurityGroupIDs),
		serviceAccountField(c.ServiceAccountID), kmsKeyField(c.KMSKeyID), maintenanceField(c.Maintenance),
	}
}, eachEngine("ClusterService/List", func(e engine, m protoValue) DBCluster {
	config := m.child("config")
	host := config.at("resources", "clickhouse.resources", "kafka.resources", "mongodb_config.mongod.resources", "mongodb.mongod.resources",
		"spqr_config.router.resources", "spqr_config.infra.resources")
	if segments := m.at("segment_config.resources"); segments.message() != nil {
		host = segments
	}
	if groups := config.at("opensearch.node_groups").items(); len(groups) > 0 {
		host = groups[0].child("resources")
	}
	return DBCluster{
		Engine: e.name, Version: config.child("version").text(), Environment: m.child("environment").text(), NetworkID: m.child("network_id").text(),
		HostClass: host.child("resource_preset_id").text(), DiskType: host.child("disk_type_id").text(), DiskBytes: host.child("disk_size").number(),
		BackupDays: config.at("backup_retain_period_days.value").number(), DeletionProtection: m.child("deletion_protection").isTrue(),
		SecurityGroupIDs: m.child("security_group_ids").texts(), ServiceAccountID: m.child("service_account_id").text(),
		WithoutTLS: e.name == "valkey" && !m.child("tls_enabled").isTrue(),
		KMSKeyID:   m.at("disk_encryption_key_id.value", "disk_encryption_key_id").text(), Maintenance: plannedMaintenanceOf(m),
	}
})...)

type dbClustersInput struct {
	statusArgs
	Engine       op.List `json:"engine" enum:"postgresql,mysql,clickhouse,valkey,mongodb,kafka,opensearch,greenplum,sharded_postgresql" aka:"spqr=sharded_postgresql,postgres=postgresql,pg=postgresql,redis=valkey,mongo=mongodb,storedoc=mongodb"`
	NoBackupDays int     `json:"no_backup_days" role:"custom" max:"36500"`
}

// A dbVersion is a version of an engine. Its status says how long the cloud will support it.
type dbVersion struct {
	Resource
	Engine    string
	UpgradeTo []string
	EndOfLife time.Time `json:",omitzero"`
}

const listVersions = "VersionsService/List"

var outdatedStatuses = []string{"deprecated", "legacy", "eol"}

var dbVersions = declare(kindSpec{noun: "db_version", op: "db_clusters", scope: inAnyScope},
	func(v *dbVersion) fields { return append(fields{text("engine", v.Engine)}, versionFields(v)...) },
	eachEngine(listVersions, func(e engine, m protoValue) dbVersion {
		return dbVersion{
			Resource: Resource{Status: cmp.Or(m.child("status").text(), textIf(m.child("deprecated").isTrue(), "deprecated"))},
			Engine:   e.name, UpgradeTo: m.child("updatable_to").texts(), EndOfLife: m.child("eol_at").time(),
		}
	})...)

type dbHost struct {
	Resource
	Role, Zone, Shard, SubnetID string
	Public                      bool
}

var dbHosts = declare(kindSpec{
	noun: "db_host", op: "db_hosts", billedByName: true, lifetime: time.Minute, parent: DBClusters.kind, partOfParent: true,
	values: map[string][]string{"role": {"master", "replica"}},
	list: listOperation[struct {
		clusterArgs
		Status op.List `json:"status" desc:"alive, degraded, dead"`
		Public *bool   `json:"public"`
	}]("List hosts of database clusters: FQDN, master or replica, health, zone, public access."),
}, func(h *dbHost) fields {
	return fields{text("role", h.Role), zonesField("zone", h.Zone), text("shard", h.Shard), flag("public", h.Public), ref("subnet", subnets.kind, h.SubnetID).detail()}
}, withStatuses(&clickhouse.Host{}, ofCluster("ClusterService/ListHosts", func(m protoValue) dbHost {
	return dbHost{
		Resource: Resource{Health: cmp.Or(m.child("health").text(), "unknown")},
		Role:     m.at("role", "type").text(), Zone: m.child("zone_id").text(), Shard: m.child("shard_name").text(),
		SubnetID: m.child("subnet_id").text(), Public: m.child("assign_public_ip").isTrue(),
	}
}, "ClusterService/ListMasterHosts", "ClusterService/ListSegmentHosts")))

type database struct {
	Resource
	Owner      string
	Extensions []string
}

var _ = declare(kindSpec{
	note: "The API does not list the databases of Greenplum.",
	noun: "database", op: "db_databases", parent: DBClusters.kind, aliases: []string{"db"},
	list: listOperation[clusterArgs]("List the databases inside PostgreSQL, MySQL, ClickHouse and MongoDB clusters. Not their tables."),
}, func(d *database) fields {
	return fields{text("owner", d.Owner), text("extensions", d.Extensions...)}
}, ofCluster("DatabaseService/List", func(m protoValue) database {
	return database{Owner: m.child("owner").text(), Extensions: lists.Map(m.child("extensions").items(), func(e protoValue) string { return e.child("name").text() })}
}))

type dbUser struct {
	Resource
	Access, Roles []string
}

var _ = declare(kindSpec{
	noun: "db_user", op: "db_users", parent: DBClusters.kind,
	list: listOperation[clusterArgs]("List users of database clusters and their grants. Never passwords."),
}, func(u *dbUser) fields {
	return fields{text("access", u.Access...), text("roles", u.Roles...)}
}, ofCluster("UserService/List", func(m protoValue) dbUser {
	access := lists.Map(m.child("permissions").items(), func(p protoValue) string {
		rights := strings.Join(append(p.child("roles").texts(), p.child("role").text()), " ")
		return p.at("database_name", "topic_name").text() + textIf(rights != "", " ("+strings.TrimSpace(rights)+")")
	})
	for _, valkeyRule := range []string{"patterns", "categories", "commands"} {
		access = append(access, m.at("permissions."+valkeyRule+".value").text())
	}
	return dbUser{Access: distinct(access), Roles: m.at("grants", "global_permissions").texts()}
}))

type dbBackup struct {
	Resource
	ClusterID, Type string
	Bytes           int64
}

var dbBackups = declare(kindSpec{
	noun: "db_backup", op: "db_backups", order: newestFirst, values: map[string][]string{"type": {"automated", "manual"}},
	list: listOperation[struct {
		nameArgs
		Cluster op.List `json:"cluster"`
	}]("List backups of database clusters, newest first. Not disk snapshots."),
}, func(b *dbBackup) fields {
	return fields{ref("cluster", DBClusters.kind, b.ClusterID), age("taken", b.Created), text("type", b.Type), size("size", b.Bytes).total()}
}, eachEngine("BackupService/List", func(_ engine, m protoValue) dbBackup {
	return dbBackup{ClusterID: m.child("source_cluster_id").text(), Type: m.child("type").text(), Bytes: m.at("size", "size_bytes").number()}
})...)

type kafkaTopic struct {
	Resource
	Partitions, Replicas, RetentionMillis int64
	Cleanup                               string
}

var _ = declare(kindSpec{
	noun: "kafka_topic", op: "db_kafka_topics", parent: DBClusters.kind,
	list: listOperation[clusterArgs]("List Kafka topics: partitions, replicas, retention. Not messages or lag."),
}, func(t *kafkaTopic) fields {
	return fields{
		number("partitions", t.Partitions), number("replicas", t.Replicas), text("cleanup", t.Cleanup),
		text("retention", textIf(t.RetentionMillis < 0, "forever"), textIf(t.RetentionMillis > 0, durationText(time.Duration(t.RetentionMillis)*time.Millisecond))).
			sized(rankScale, float64(uint64(t.RetentionMillis))), // forever is -1, and so sorts as the longest
	}
}, ofCluster("TopicService/List", func(m protoValue) kafkaTopic {
	return kafkaTopic{
		Partitions: m.at("partitions.value").number(), Replicas: m.at("replication_factor.value").number(),
		RetentionMillis: m.at("topic_config.retention_ms.value").number(), Cleanup: m.at("topic_config.cleanup_policy").text(),
	}
}))

type ydbDatabase struct {
	Resource
	Type, HostClass, Endpoint   string
	StorageLimit                int64
	Public                      bool
	NetworkID                   string
	SubnetIDs, SecurityGroupIDs []string
}

var ydbDatabases = declare(kindSpec{
	noun: "ydb_database", op: "db_ydb_databases", spend: mediumSpend, aliases: []string{"database", "db"}, idPrefixes: []string{"etn"},
	readOrder: workloadOrder + 13,
	list:      listOperation[statusArgs]("List YDB databases, serverless and dedicated."),
}, func(d *ydbDatabase) fields {
	return fields{
		text("type", d.Type), text("host_class", d.HostClass), size("storage_limit", d.StorageLimit),
		flag("public", d.Public), text("endpoint", d.Endpoint).detail(),
		networkField(d.NetworkID), subnetsField(d.SubnetIDs...), securityGroupsField(d.SecurityGroupIDs),
	}
}, listSource(ydb.DatabaseService_List_FullMethodName, func(m *ydb.Database) ydbDatabase {
	return ydbDatabase{
		Type: strings.TrimSuffix(protoValueOf(m).child("database_type").name(), "_database"), HostClass: m.GetResourcePresetId(), Endpoint: m.GetEndpoint(),
		StorageLimit: cmp.Or(m.GetServerlessDatabase().GetStorageSizeLimit(), m.GetStorageConfig().GetStorageSizeLimit()), Public: m.GetAssignPublicIps(),
		NetworkID: m.GetNetworkId(), SubnetIDs: m.GetSubnetIds(), SecurityGroupIDs: m.GetSecurityGroupIds(),
	}
}))
