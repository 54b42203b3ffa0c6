package insight_test

import (
	"fmt"
	"testing"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"
	"google.golang.org/protobuf/encoding/protojson"

	"yclens/demo/estate"
	"yclens/internal/yc/protos"
)

// addManaged gives the company two unattached Kubernetes volumes, and a Data Processing cluster on the oversized VM.
func addManaged(t *testing.T, company *estate.Estate) {
	for _, folder := range []string{"prod", "ml"} { // only prod has a cluster
		company.Add(&compute.Disk{Id: "volume-" + folder, Name: "k8s-csi-" + folder, FolderId: estate.ID("folder", folder), TypeId: "network-hdd", Size: 1 << 30, Status: compute.Disk_READY})
	}
	for name, text := range map[string]string{
		"Cluster": fmt.Sprintf(`{"id": "hadoop", "folder_id": %q}`, estate.ID("folder", "data")),
		"Host":    fmt.Sprintf(`{"compute_instance_id": %q}`, estate.ID("vm", "reports")),
	} {
		described, err := protos.Message("yandex.cloud.dataproc.v1." + name)
		if err != nil {
			t.Fatal(err)
		}
		message := protos.New(described)
		if err := protojson.Unmarshal([]byte(text), message); err != nil {
			t.Fatal(err)
		}
		company.Add(message, "hadoop")
	}
}

func TestWhatAServiceManagesIsNotWaste(t *testing.T) {
	t.Parallel()
	c := unbilledCompany(t)
	addManaged(t, c.estate)
	c.serve(t).want("cost_savings", `{"kind": "disk,oversized_vm"}`, "disk|k8s-csi-ml", "!disk|k8s-csi-prod", "Not judged: 1 unattached volume of Kubernetes", "!reports")
}
