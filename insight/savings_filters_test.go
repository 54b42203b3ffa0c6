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
	r.want("cost_savings", `{"filter":"team=research"}`, "findings: 2", "idle_gpu|gpu-train|ml", "Research", "no load of its 1 GPU", "commitment|2 commitments")
	r.want("cost_savings", `{"filter":"label.team!=ml,folder!=dev","kind":"idle_gpu,idle_vm,oversized_vm"}`, "findings: 1", "oversized_vm|reports|data|analytics|data")
	r.want("cost_savings", `{"filter":"workload=prod-k8s","kind":"oversized_namespace,disk"}`,
		"findings: 1", "requests 4 vCPU and 16 GB, peaks at 0.5 vCPU and 3 GB", "cut requests to 0.7 vCPU and 4 GB", "assumes that nodes are removed")
	// Only the charges that the filter keeps are saved: here the disks of a stopped VM, without its address.
	r.want("cost_savings", `{"filter":"service=Compute Cloud","folder":"prod","kind":"stopped_vm"}`, "estimated total: 2098.80 RUB")
	// No rouble is counted twice: of 16 vCPUs, 12 are to be cut and 4 committed to, and a VM that is to be stopped gets no commitment.
	r.want("cost_savings", `{"filter":"workload=reports","kind":"commitment"}`, "findings: 2", "535.68|list|commit to 4 for 1 year", "1140.48|list|commit to 32 for 1 year")
	r.want("cost_savings", `{"filter":"workload=reports"}`, "estimated total: 12389.76 RUB", "cannot be undone")
	r.want("cost_savings", `{"filter":"workload=dev-sandbox"}`, "findings: 1", "idle_vm|dev-sandbox")
	r.want("cost_savings", `{"filter":"folder=(none)"}`, "findings: 0", "leaves no connected folder")
}
