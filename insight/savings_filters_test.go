package insight_test

import (
	"testing"

	"yclens/finops"
)

// checkSavingsFilters is a part of TestCostsWithTheCloud.
func checkSavingsFilters(t *testing.T, c company) {
	r := c.serve(t)
	r.config.Set(finops.Config{Dimensions: map[string]finops.DimensionConfig{"team": {
		From: []string{"label.team"}, Aliases: map[string][]string{"Research": {"ml"}},
	}}})
	r.want("cost_savings", `{"filter":"team=research"}`, "findings: 1", "idle_gpu|gpu-train|ml", "Research", "no load of its 1 GPU", "!Left out")
	r.want("cost_savings", `{"filter":"label.team!=ml,folder!=dev","kind":"idle_gpu,idle_vm,oversized_vm"}`, "findings: 1", "oversized_vm|reports|data|analytics|data")
	r.want("cost_savings", `{"filter":"workload=prod-k8s","kind":"oversized_namespace,disk"}`,
		"findings: 1", "requests 4 vCPU and 16 GB, peaks at 0.5 vCPU and 3 GB", "cut requests to 0.7 vCPU and 4 GB", "assumes that nodes are removed")
	// Only the charges that the filter keeps are saved: here the disks of a stopped VM, without its address.
	r.want("cost_savings", `{"filter":"service=Compute Cloud","folder":"prod","kind":"stopped_vm"}`, "estimated total: 2098.80 RUB")
	r.want("cost_savings", `{"filter":"folder=(none)"}`, "findings: 0", "leaves no connected folder")
}
