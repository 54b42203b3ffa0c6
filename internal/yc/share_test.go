package yc

import (
	"testing"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"
)

func TestAShareKeepsToItsPartOfEachRate(t *testing.T) {
	for _, rates := range [][2]float64{{200, 100_000}, {100_000, 200}} {
		config := LoopbackConfig("127.0.0.1:1", "http://127.0.0.1:1", "") // with no credential, nothing is dialled
		config.Rate, config.ServiceRate = rates[0], rates[1]
		client, err := New(config, nil)
		if err != nil {
			t.Fatal(err)
		}
		disks, began := compute.NewDiskServiceClient(client.Share(0.1)), time.Now()
		for range 4 {
			_, _ = disks.List(t.Context(), &compute.ListDisksRequest{})
		}
		if took := time.Since(began); took < 140*time.Millisecond {
			t.Errorf("at a tenth of %v, four requests took %s", rates, took)
		}
	}
}
