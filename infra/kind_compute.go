package infra

import (
	"fmt"
	"slices"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1/instancegroup"

	"yclens/internal/lists"
	"yclens/internal/op"
)

// Shape is the capacity of a VM.
type Shape struct {
	Cores, CoreFraction, MemoryBytes int64
	GPUs                             int64 `json:",omitempty"`
}

func shapeOf(m interface {
	GetCores() int64
	GetCoreFraction() int64
	GetMemory() int64
	GetGpus() int64
}) Shape {
	return Shape{m.GetCores(), m.GetCoreFraction(), m.GetMemory(), m.GetGpus()}
}

func (s Shape) fields() fields {
	return fields{
		text("vcpu", textIf(s.Cores > 0, fmt.Sprint(s.Cores))+textIf(s.CoreFraction > 0 && s.CoreFraction < 100, fmt.Sprintf("x%d%%", s.CoreFraction))).
			sized(numberScale, float64(s.Cores)),
		size("ram", s.MemoryBytes), number("gpus", s.GPUs),
	}
}

// Instance is a virtual machine.
type Instance struct {
	Resource
	Shape
	Zone, Platform, FQDN string
	ServiceAccountID     string `json:",omitempty"`
	Preemptible          bool   `json:",omitempty"`
	// DiskIDs starts with the boot disk.
	DiskIDs       []string
	FilesystemIDs []string `json:",omitempty"`
	Interfaces    []Interface
}

// Interface is a VM's network interface.
type Interface struct {
	SubnetID, IP     string
	PublicIP         string   `json:",omitempty"`
	SecurityGroupIDs []string `json:",omitempty"`
}

// Instances are the virtual machines.
var Instances = declare(kindSpec{
	noun: "instance", op: "compute_instances", spend: highSpend, lifetime: time.Minute, aliases: []string{"vm", "virtual_machine"},
	idPrefixes: []string{"fhm", "epd", "ef3", "fv4"}, readOrder: workloadOrder + 2, hasIP: true,
	values: map[string][]string{"platform": {
		"standard-v1", "standard-v2", "standard-v3", "standard-v4a", "highfreq-v3", "highfreq-v4a",
		"gpu-standard-v1", "gpu-standard-v2", "gpu-standard-v3", "gpu-standard-v3i", "standard-v3-t4", "standard-v3-t4i",
	}},
	list: listOperation[struct {
		statusArgs
		Zone        op.List `json:"zone"`
		Subnet      op.List `json:"subnet"`
		PublicIP    *bool   `json:"public_ip"`
		Preemptible *bool   `json:"preemptible"`
	}]("List virtual machines: status, zone, vCPU and RAM, IP addresses; on request platform, cost_30d, cpu."),
}, func(v *Instance) fields {
	return slices.Concat(fields{zonesField("zone", v.Zone)}, lists.Map(v.fields(), field.total), fields{
		text("ip", lists.Map(v.Interfaces, func(i Interface) string { return i.IP })...).identifying(),
		text("public_ip", lists.Map(v.Interfaces, func(i Interface) string { return i.PublicIP })...).identifying().optional(),
		flag("preemptible", v.Preemptible),
		text("platform", v.Platform).detail(), text("fqdn", v.FQDN).identifying().detail(),
		ref("disks", Disks.kind, v.DiskIDs...).detail(), ref("filesystems", filesystems.kind, v.FilesystemIDs...).detail(),
		ref("subnet", subnets.kind, lists.Map(v.Interfaces, func(i Interface) string { return i.SubnetID })...).detail(),
		securityGroupsField(slices.Concat(lists.Map(v.Interfaces, func(i Interface) []string { return i.SecurityGroupIDs })...)),
		serviceAccountField(v.ServiceAccountID),
	})
}, listSource(compute.InstanceService_List_FullMethodName, func(m *compute.Instance) Instance {
	return Instance{
		Shape: shapeOf(m.GetResources()), Zone: m.GetZoneId(), Platform: m.GetPlatformId(), FQDN: m.GetFqdn(),
		ServiceAccountID: m.GetServiceAccountId(), Preemptible: m.GetSchedulingPolicy().GetPreemptible(),
		DiskIDs:       lists.Map(append([]*compute.AttachedDisk{m.GetBootDisk()}, m.GetSecondaryDisks()...), (*compute.AttachedDisk).GetDiskId),
		FilesystemIDs: lists.Map(m.GetFilesystems(), (*compute.AttachedFilesystem).GetFilesystemId),
		Interfaces: lists.Map(m.GetNetworkInterfaces(), func(i *compute.NetworkInterface) Interface {
			v4 := i.GetPrimaryV4Address()
			return Interface{i.GetSubnetId(), v4.GetAddress(), v4.GetOneToOneNat().GetAddress(), i.GetSecurityGroupIds()}
		}),
	}
}))

func serviceAccountField(id string) field {
	return ref("service_account", serviceAccounts.kind, id).detail()
}

func kmsKeyField(ids ...string) field { return ref("kms_key", kmsKeys.kind, distinct(ids)...).detail() }

func subnetsField(ids ...string) field {
	return ref("subnets", subnets.kind, distinct(ids)...).detail()
}

func networkField(ids ...string) field {
	return ref("network", networks.kind, distinct(ids)...).detail()
}

func securityGroupsField(ids []string) field {
	return ref("security_groups", securityGroups.kind, ids...).detail()
}

type instanceGroup struct {
	Resource
	Shape
	Scaling, ServiceAccountID               string
	Running, Target                         int64
	Zones, ImageIDs                         []string
	NetworkIDs, SubnetIDs, SecurityGroupIDs []string
	NetworkTargetGroupID, AppTargetGroupID  string
}

var instanceGroups = declare(kindSpec{
	noun: "instance_group", op: "compute_instance_groups", idPrefixes: []string{"cl1"}, readOrder: workloadOrder + 12,
	list: listOperation[statusArgs]("List instance groups: running and target size, autoscaling. Not Kubernetes node groups."),
}, func(g *instanceGroup) fields {
	return slices.Concat(fields{text("running", fmt.Sprintf("%d of %d", g.Running, g.Target)), text("scaling", g.Scaling)},
		g.fields(), fields{
			zonesField("zones", g.Zones...), serviceAccountField(g.ServiceAccountID), ref("images", Images.kind, distinct(g.ImageIDs)...).detail(),
			networkField(g.NetworkIDs...), subnetsField(g.SubnetIDs...), securityGroupsField(g.SecurityGroupIDs),
			ref("network_target_group", NetworkTargetGroups.kind, g.NetworkTargetGroupID).detail(), ref("app_target_group", AppTargetGroups.kind, g.AppTargetGroupID).detail(),
		})
}, listSource(instancegroup.InstanceGroupService_List_FullMethodName, func(m *instancegroup.InstanceGroup) instanceGroup {
	scaling := fmt.Sprint("fixed ", m.GetScalePolicy().GetFixedScale().GetSize())
	if auto := m.GetScalePolicy().GetAutoScale(); auto != nil {
		cpu := auto.GetCpuUtilizationRule().GetUtilizationTarget()
		scaling = fmt.Sprintf("auto from %d per zone to %d", auto.GetMinZoneSize(), auto.GetMaxSize()) + textIf(cpu > 0, fmt.Sprintf(" at %v%% CPU", cpu))
	}
	state, interfaces := m.GetManagedInstancesState(), m.GetInstanceTemplate().GetNetworkInterfaceSpecs()
	return instanceGroup{
		NetworkIDs:           lists.Map(interfaces, (*instancegroup.NetworkInterfaceSpec).GetNetworkId),
		SubnetIDs:            slices.Concat(lists.Map(interfaces, (*instancegroup.NetworkInterfaceSpec).GetSubnetIds)...),
		SecurityGroupIDs:     distinct(slices.Concat(lists.Map(interfaces, (*instancegroup.NetworkInterfaceSpec).GetSecurityGroupIds)...)),
		NetworkTargetGroupID: m.GetLoadBalancerState().GetTargetGroupId(), AppTargetGroupID: m.GetApplicationLoadBalancerState().GetTargetGroupId(),
		Shape: shapeOf(m.GetInstanceTemplate().GetResourcesSpec()), Scaling: scaling, ServiceAccountID: m.GetServiceAccountId(),
		Running: state.GetRunningActualCount() + state.GetRunningOutdatedCount(), Target: state.GetTargetSize(),
		Zones: lists.Map(m.GetAllocationPolicy().GetZones(), (*instancegroup.AllocationPolicy_Zone).GetZoneId),
		ImageIDs: lists.Map(append(m.GetInstanceTemplate().GetSecondaryDiskSpecs(), m.GetInstanceTemplate().GetBootDiskSpec()),
			func(d *instancegroup.AttachedDiskSpec) string { return d.GetDiskSpec().GetImageId() }),
	}
}))

type zone struct{ Resource }

var zones = declare(kindSpec{
	noun: "zone", op: "compute_zones", scope: inAnyScope,
	list: listOperation[globalArgs]("List availability zones and whether each is up."),
}, func(*zone) fields {
	return nil
}, listSource(compute.ZoneService_List_FullMethodName, func(*compute.Zone) zone { return zone{} }))

type groupMembership struct {
	Resource
	InstanceIDs []string
}

var groupMemberships = declare(kindSpec{noun: "group_instances", op: "compute_instance_groups", parent: instanceGroups.kind},
	func(*groupMembership) fields { return nil },
	summarySource(instancegroup.InstanceGroupService_ListInstances_FullMethodName, func(vms []*instancegroup.ManagedInstance) groupMembership {
		return groupMembership{InstanceIDs: lists.Map(vms, (*instancegroup.ManagedInstance).GetInstanceId)}
	}))

// GroupInstances returns the ids of the VMs that instance groups manage.
func (r *Reader) GroupInstances() (ids []string, complete bool) {
	groups, complete := groupMemberships.All(r)
	return slices.Concat(lists.Map(groups, func(g *groupMembership) []string { return g.InstanceIDs })...), complete
}

// GroupImages returns the ids of the images that instance groups start VMs from.
func (r *Reader) GroupImages() (ids []string, complete bool) {
	groups, complete := instanceGroups.All(r)
	return slices.Concat(lists.Map(groups, func(g *instanceGroup) []string { return g.ImageIDs })...), complete
}
