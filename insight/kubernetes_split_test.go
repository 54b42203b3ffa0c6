package insight

import (
	"fmt"
	"testing"

	"yclens/finops"
	"yclens/infra/monitoring"
)

func TestADayOfAClusterIsSplit(t *testing.T) {
	bill := func(cpuHours string) finops.ClusterBill {
		return finops.ClusterBill{Lines: []finops.Line{
			{Component: finops.CPUComponent, Amount: amountOf("100"), Quantity: amountOf(cpuHours), Unit: "core*hour"},
			{Component: finops.GPUComponent, Amount: amountOf("7")},
		}}
	}
	day := func(nodeCPU, allocated float64) *monitoring.ClusterDay {
		return &monitoring.ClusterDay{Hours: 24, NodeCPU: nodeCPU, Groups: []monitoring.Group{{Namespace: "shop", CPU: monitoring.Demand{Allocated: allocated}}}}
	}
	for name, c := range map[string]struct {
		bill  finops.ClusterBill
		usage *monitoring.ClusterDay
		want  string // shop, idle, no metrics and overhead
	}{
		"a whole day":                       {bill("200"), day(200, 50), "25 75 0 7"},
		"half of the nodes' hours reported": {bill("200"), day(100, 50), "25 25 50 7"},
		"no node reported":                  {bill("200"), day(0, 50), "25 0 75 7"},
		"a role sees half of the nodes":     {bill("100"), day(200, 50), "25 75 0 7"},
		"more is allocated than there is":   {bill("200"), day(200, 300), "100 0 0 7"},
		"the export has no hours of a vCPU": {bill("0"), day(200, 50), "25 75 0 7"},
	} {
		s := newSplit(false)
		s.add(c.bill, c.usage, nil)
		if got := fmt.Sprint(s.tenants[tenant{namespace: "shop"}].amount, s.idle, s.unmeasured, s.overhead[finops.GPUComponent]); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
