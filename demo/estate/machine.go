package estate

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/operation"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/resourcemanager/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/vpc/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// NightlyHours is how long a nightly VM runs each day.
const NightlyHours = 4

// Machine is the short form of a VM, from which its instance, boot disk, address and first operations are made.
type Machine struct {
	Name, Description, Folder, Zone, Platform string
	Labels                                    map[string]string
	Created                                   time.Time
	// Stopped is when the VM was stopped, if it was.
	Stopped time.Time
	// Crashed VMs are billed like running ones.
	Crashed bool
	// Nightly VMs run for a few hours each night, whatever their state now.
	Nightly bool

	Cores, Fraction, Memory, GPUs int64
	Preemptible                   bool
	// Boot is the boot disk's size in GB.
	Boot           int64
	Image, Account string
	Disks          []string
	Filesystem     string
	Subnet, IP     string
	Groups         []string
	// Public is "static", "dynamic" or empty.
	Public string
	// Container marks a VM that runs a container with secrets in its environment.
	Container bool
	// CPU is the usual load and the daily peak, in percent.
	CPU [2]float64
}

func (e *Estate) addMachine(m Machine) {
	id, created := ID("vm", m.Name), timestamppb.New(m.Created)
	e.Machines[id] = m
	add := func(msg proto.Message, under ...string) {
		e.add(&Item{Message: msg, Under: under, Foreign: m.Folder == ForeignFolderID})
	}
	vm := m.instance()
	add(vm)
	add(&compute.Disk{
		Id: vm.BootDisk.DiskId, FolderId: m.Folder, CreatedAt: created, Name: m.Name + "-boot", Labels: m.Labels,
		TypeId: "network-ssd", ZoneId: m.Zone, Size: m.Boot << 30, BlockSize: 4096, ProductIds: []string{"f2e" + letters(m.Image)[:17]},
		Status: compute.Disk_READY, Source: &compute.Disk_SourceImageId{SourceImageId: m.Image}, InstanceIds: []string{id},
		DiskPlacementPolicy: &compute.DiskPlacementPolicy{}, HardwareGeneration: vm.HardwareGeneration,
	})
	if m.Public != "" {
		add(&vpc.Address{
			Id: ID("address", m.Name+"-ip"), FolderId: m.Folder, CreatedAt: created, Name: m.Name + "-ip", Labels: m.Labels,
			Address:  &vpc.Address_ExternalIpv4Address{ExternalIpv4Address: &vpc.ExternalIpv4Address{Address: PublicIP(m.Name), ZoneId: m.Zone}},
			Reserved: m.Public == "static", Used: true, Type: vpc.Address_EXTERNAL, IpVersion: vpc.Address_IPV4,
		})
	}
	if !m.Stopped.IsZero() {
		add(m.operation("Stop instance", m.Stopped, &compute.StopInstanceMetadata{InstanceId: id}, vm), id)
	}
	add(m.operation("Create instance", m.Created, &compute.CreateInstanceMetadata{InstanceId: id}, vm), id)
}

func (m Machine) instance() *compute.Instance {
	id, boot := ID("vm", m.Name), ID("disk", m.Name+"-boot")
	mac := uint32(Random(id) * (1 << 32))
	nic := &compute.NetworkInterface{
		Index: "0", SubnetId: m.Subnet, SecurityGroupIds: m.Groups, PrimaryV4Address: &compute.PrimaryAddress{Address: m.IP},
		MacAddress: fmt.Sprintf("d0:0d:%02x:%02x:%02x:%02x", byte(mac>>24), byte(mac>>16), byte(mac>>8), byte(mac)),
	}
	if m.Public != "" {
		nic.PrimaryV4Address.OneToOneNat = &compute.OneToOneNat{Address: PublicIP(m.Name), IpVersion: compute.IpVersion_IPV4}
	}
	vm := &compute.Instance{
		Id: id, FolderId: m.Folder, CreatedAt: timestamppb.New(m.Created), Name: m.Name, Description: m.Description, Labels: m.Labels,
		ZoneId: m.Zone, PlatformId: cmp.Or(m.Platform, "standard-v3"), Status: compute.Instance_RUNNING,
		Resources: &compute.Resources{Memory: m.Memory << 30, Cores: m.Cores, CoreFraction: cmp.Or(m.Fraction, 100), Gpus: m.GPUs},
		Metadata:  map[string]string{"user-data": "#cloud-config\npassword: " + Canary + "-user-data", "ssh-keys": "ops:ssh-ed25519 " + Canary + "-ssh"},
		MetadataOptions: &compute.MetadataOptions{
			GceHttpEndpoint: compute.MetadataOption_ENABLED, AwsV1HttpEndpoint: compute.MetadataOption_ENABLED,
			GceHttpToken: compute.MetadataOption_ENABLED, AwsV1HttpToken: compute.MetadataOption_DISABLED,
		},
		BootDisk:          &compute.AttachedDisk{Mode: compute.AttachedDisk_READ_WRITE, DeviceName: boot, AutoDelete: true, DiskId: boot},
		NetworkInterfaces: []*compute.NetworkInterface{nic}, Fqdn: m.Name + ".ru-central1.internal", ServiceAccountId: m.Account,
		SchedulingPolicy: &compute.SchedulingPolicy{Preemptible: m.Preemptible}, GpuSettings: &compute.GpuSettings{},
		NetworkSettings: &compute.NetworkSettings{Type: compute.NetworkSettings_STANDARD}, PlacementPolicy: &compute.PlacementPolicy{},
		SerialPortSettings: &compute.SerialPortSettings{SshAuthorization: compute.SerialPortSettings_OS_LOGIN},
		HardwareGeneration: &compute.HardwareGeneration{Features: &compute.HardwareGeneration_LegacyFeatures{
			LegacyFeatures: &compute.LegacyHardwareFeatures{PciTopology: compute.PCITopology_PCI_TOPOLOGY_V2},
		}},
	}
	for _, disk := range m.Disks {
		vm.SecondaryDisks = append(vm.SecondaryDisks, &compute.AttachedDisk{Mode: compute.AttachedDisk_READ_WRITE, DeviceName: disk, DiskId: disk})
	}
	if m.Filesystem != "" {
		vm.Filesystems = []*compute.AttachedFilesystem{{Mode: compute.AttachedFilesystem_READ_WRITE, DeviceName: "shared", FilesystemId: m.Filesystem}}
	}
	if m.Container {
		vm.Application = &compute.Application{Container: &compute.Application_ContainerSolution{ContainerSolution: &compute.ContainerSolutionSpec{
			ProductId: "f2e" + letters("container")[:17], Environment: map[string]string{"API_TOKEN": Canary + "-container-solution"},
		}}}
	}
	switch {
	case !m.Stopped.IsZero():
		vm.Status = compute.Instance_STOPPED
	case m.Crashed:
		vm.Status = compute.Instance_CRASHED
	}
	return vm
}

func (m Machine) operation(what string, at time.Time, metadata, response proto.Message) *operation.Operation {
	author := ID("user", "platform")
	if strings.HasSuffix(m.Labels["env"], "dev") {
		author = ID("user", "developer")
	}
	return &operation.Operation{
		Id: ID("operation", what+m.Name), Description: what, CreatedBy: author, Done: true,
		CreatedAt: timestamppb.New(at), ModifiedAt: timestamppb.New(at.Add(40 * time.Second)),
		Metadata: must(anypb.New(metadata)), Result: &operation.Operation_Response{Response: must(anypb.New(response))},
	}
}

// addFleet adds plain VMs named fleet-00001… in connected folders named team-01….
func (e *Estate) addFleet(vms, folders int) {
	created := e.Anchor.AddDate(0, 0, -200)
	for f := range folders {
		name := fmt.Sprintf("team-%02d", f+1)
		folder, network, subnet := ID("folder", name), ID("net", name), ID("subnet", name)
		at := timestamppb.New(created)
		e.Connected = append(e.Connected, folder)
		e.Add(&resourcemanager.Folder{Id: folder, CloudId: CloudID, Name: name, CreatedAt: at, Status: resourcemanager.Folder_ACTIVE})
		e.Add(&vpc.Network{Id: network, FolderId: folder, Name: name + "-net", CreatedAt: at})
		e.Add(&vpc.Subnet{
			Id: subnet, FolderId: folder, Name: name + "-a", CreatedAt: at, NetworkId: network, ZoneId: "ru-central1-a",
			V4CidrBlocks: []string{fmt.Sprintf("10.%d.0.0/16", 100+f%150)},
		})
		for n := f; n < vms; n += folders {
			vm := fmt.Sprintf("fleet-%05d", n+1)
			cores, load, host := int64(2)<<int(Random(vm, "cores")*3), 25+40*Random(vm, "load"), n/folders
			e.addMachine(Machine{
				Name: vm, Folder: folder, Zone: "ru-central1-a", Created: created, Labels: map[string]string{"team": name, "env": "prod"},
				Cores: cores, Memory: 2 * cores, Boot: 30, Image: ID("image", "ubuntu-2404-lts"), CPU: [2]float64{load, load + 25},
				Subnet: subnet, IP: fmt.Sprintf("10.%d.%d.%d", 100+f%150, host/250, 3+host%250),
			})
		}
	}
}
