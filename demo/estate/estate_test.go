package estate

import (
	"strings"
	"testing"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"
	"google.golang.org/protobuf/encoding/protojson"
)

var now = time.Date(2026, 10, 8, 9, 0, 0, 0, time.UTC)

func TestForeignThingsAreNamedSoAndNothingElseIs(t *testing.T) {
	e := New(Options{Now: now})
	for kind, items := range e.byType {
		for _, it := range items {
			name := Field(it.Message, "name")
			if name != "" && strings.Contains(name, Foreign) != it.Foreign {
				t.Errorf("%s %s: foreign is %v", kind, name, it.Foreign)
			}
			if folder := Field(it.Message, "folder_id"); folder != "" && (folder == ForeignFolderID) != it.Foreign {
				t.Errorf("%s %s lies in folder %s", kind, name, folder)
			}
			if text := protojson.Format(it.Message); placeholder.MatchString(text) {
				t.Errorf("%s keeps a placeholder: %s", kind, text)
			}
		}
	}
}

func TestDisksAndVMsAgree(t *testing.T) {
	e := New(Options{Now: now})
	for _, vm := range Own[*compute.Instance](e) {
		for _, attached := range append(vm.SecondaryDisks, vm.BootDisk) {
			if disks := Own[*compute.Disk](e, attached.DiskId); len(disks) != 1 || disks[0].InstanceIds[0] != vm.Id {
				t.Errorf("%s: disk %s is %v", vm.Name, attached.DiskId, disks)
			}
		}
		nic := vm.NetworkInterfaces[0]
		for _, id := range append(nic.SecurityGroupIds, nic.SubnetId) {
			if e.Get(id) == nil {
				t.Errorf("%s refers to %s, which does not exist", vm.Name, id)
			}
		}
	}
}

func TestSizes(t *testing.T) {
	base := len(Own[*compute.Instance](New(Options{Now: now})))
	e := New(Options{Now: now, Scale: 3, FleetVMs: 101, FleetFolders: 4})
	if got := len(Own[*compute.Instance](e)); got != 3*base+101 || len(e.Connected) != 9 {
		t.Errorf("%d VMs in %d folders, want %d in 9", got, len(e.Connected), 3*base+101)
	}
}
