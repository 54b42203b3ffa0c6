package estate

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// DatabaseHost is what the hosts of all database engines have in common.
type DatabaseHost struct {
	Engine, Name, Cluster, Folder, DiskType string
	// Memory is in GB, and DiskSize in bytes.
	Cores, Memory, DiskSize int64
	Alive, Foreign          bool
}

// DatabaseHosts lists the hosts of every managed database, outside the scope too.
func (e *Estate) DatabaseHosts() []DatabaseHost {
	var hosts []DatabaseHost
	for _, engine := range []string{"postgresql", "mysql", "redis", "mongodb", "clickhouse", "kafka", "opensearch", "greenplum"} {
		for _, it := range e.Select(protoreflect.FullName("yandex.cloud.mdb." + engine + ".v1.Host")) {
			m := it.Message.ProtoReflect()
			fields := m.Descriptor().Fields()
			size := m.Get(fields.ByName("resources")).Message()
			host := DatabaseHost{
				Engine: engine, Name: Field(it.Message, "name"), Cluster: Field(it.Message, "cluster_id"),
				DiskType: Field(size.Interface(), "disk_type_id"), DiskSize: size.Get(size.Descriptor().Fields().ByName("disk_size")).Int(), Foreign: it.Foreign,
				Alive: m.Get(fields.ByName("health")).Enum() == 1,
			}
			host.Folder = Field(e.Get(host.Cluster).Message, "folder_id")
			_, shape, _ := strings.Cut(Field(size.Interface(), "resource_preset_id"), "-")
			must(fmt.Sscanf(shape, "c%d-m%d", &host.Cores, &host.Memory))
			hosts = append(hosts, host)
		}
	}
	return hosts
}
