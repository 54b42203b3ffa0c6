package charges

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/apploadbalancer/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/k8s/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/loadbalancer/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/operation"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/storage/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/vpc/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"yclens/demo/estate"
)

// billedResourceOf takes a message with an id, a folder, labels and a creation time.
func billedResourceOf(m proto.Message) billedResource {
	r := m.ProtoReflect()
	get := func(name protoreflect.Name) protoreflect.Value { return r.Get(r.Descriptor().Fields().ByName(name)) }
	created, labels := &timestamppb.Timestamp{}, map[string]string{}
	proto.Merge(created, get("created_at").Message().Interface())
	for key, value := range get("labels").Map().Range {
		labels[key.String()] = value.String()
	}
	return billedResource{folder: estate.Field(m, "folder_id"), resource: estate.Field(m, "id"), labels: labels, from: created.AsTime()}
}

func gigabytes(bytes int64) float64 { return float64(bytes) / (1 << 30) }

func (b *Book) addMachines() {
	for _, vm := range estate.Own[*compute.Instance](b.estate) {
		m, o, share := b.estate.Machines[vm.Id], billedResourceOf(vm), 1.0
		if m.Nightly {
			share = estate.NightlyHours / 24.0
		} else {
			o.to = m.Stopped
		}
		cpu, ram := fmt.Sprint("cpu", cmp.Or(m.Fraction, 100)), "ram"
		switch {
		case m.GPUs > 0:
			cpu, ram = "gpu-cpu", "gpu-ram"
			b.bill(o, "gpu", float64(m.GPUs), nil)
		case m.Platform == "standard-v2":
			cpu, ram = "cascade-cpu", "cascade-ram"
		case m.Preemptible:
			cpu, ram = "preemptible-cpu", "preemptible-ram"
		}
		b.bill(o, cpu, share*float64(m.Cores), nil)
		b.bill(o, ram, share*float64(m.Memory), nil)
	}
}

func (b *Book) addStorage() {
	for _, disk := range estate.Own[*compute.Disk](b.estate) {
		b.bill(billedResourceOf(disk), disk.TypeId, gigabytes(disk.Size), nil)
	}
	for _, snapshot := range estate.Own[*compute.Snapshot](b.estate) {
		o := billedResourceOf(snapshot)
		// The estate has only a schedule's latest snapshots, so they are billed in place of all its earlier ones.
		for _, schedule := range estate.Own[*compute.SnapshotSchedule](b.estate, snapshot.SourceDiskId) {
			if schedule.Status == compute.SnapshotSchedule_ACTIVE {
				o.from = schedule.CreatedAt.AsTime()
			}
		}
		b.bill(o, "snapshot", gigabytes(snapshot.StorageSize), nil)
	}
	for _, folder := range b.estate.Connected {
		for _, image := range estate.Own[*compute.Image](b.estate, folder) {
			b.bill(billedResourceOf(image), "image", gigabytes(image.StorageSize), nil)
		}
	}
	for _, fs := range estate.Own[*compute.Filesystem](b.estate) {
		b.bill(billedResourceOf(fs), "filesystem", gigabytes(fs.Size), nil)
	}
	for _, bucket := range estate.Own[*storage.Bucket](b.estate) {
		o := billedResource{folder: bucket.FolderId, resource: bucket.Name, labels: map[string]string{}, from: bucket.CreatedAt.AsTime()}
		for _, tag := range bucket.Tags {
			o.labels[tag.Key] = tag.Value
		}
		size := estate.Own[*storage.BucketStats](b.estate, bucket.Name)[0].UsedSize
		b.bill(o, bucket.DefaultStorageClass, gigabytes(size), b.growth)
	}
}

func (b *Book) addNetwork() {
	idleSince := map[string]time.Time{}
	for _, m := range b.estate.Machines {
		if !m.Stopped.IsZero() && m.Public != "" {
			idleSince[estate.PublicIP(m.Name)] = m.Stopped
		}
	}
	for _, nlb := range estate.Own[*loadbalancer.NetworkLoadBalancer](b.estate) {
		if len(nlb.AttachedTargetGroups) > 0 {
			b.bill(billedResourceOf(nlb), "nlb", 1, nil)
		} else {
			idleSince[nlb.Listeners[0].Address] = nlb.CreatedAt.AsTime()
		}
	}
	for _, address := range estate.Own[*vpc.Address](b.estate) {
		if address.Type != vpc.Address_EXTERNAL {
			continue
		}
		o := billedResourceOf(address)
		b.bill(o, "ip", 1, nil)
		since, idle := idleSince[address.GetExternalIpv4Address().Address]
		if idle {
			o.from = since
		}
		if idle || !address.Used {
			b.bill(o, "idle-ip", 1, nil)
		}
	}
	for _, gateway := range estate.Own[*vpc.Gateway](b.estate) {
		b.bill(billedResourceOf(gateway), "nat", 1, nil)
	}
	for _, alb := range estate.Own[*apploadbalancer.LoadBalancer](b.estate) {
		b.bill(billedResourceOf(alb), "alb", float64(2*len(alb.AllocationPolicy.Locations)), nil)
	}
}

func (b *Book) addClusters() {
	for _, cluster := range estate.Own[*k8s.Cluster](b.estate) {
		if master := cluster.Master; cluster.Status == k8s.Cluster_RUNNING {
			b.bill(billedResourceOf(cluster), "master-cpu", float64(master.EtcdClusterSize*master.Resources.Cores), nil)
			b.bill(billedResourceOf(cluster), "master-ram", gigabytes(master.EtcdClusterSize*master.Resources.Memory), nil)
		}
	}
	for _, host := range b.estate.DatabaseHosts() {
		if host.Foreign {
			continue
		}
		// Databases are billed by host.
		o := billedResourceOf(b.estate.Get(host.Cluster).Message)
		o.resource = host.Name
		b.bill(o, host.Engine+"-"+host.DiskType, gigabytes(host.DiskSize), nil)
		for _, change := range estate.Own[*operation.Operation](b.estate, host.Cluster) {
			if strings.HasPrefix(change.Description, "Stop") && host.DiskType != "local-ssd" {
				o.to = change.CreatedAt.AsTime()
			}
		}
		b.bill(o, host.Engine+"-cpu", float64(host.Cores), nil)
		b.bill(o, host.Engine+"-ram", float64(host.Memory), nil)
	}
}
