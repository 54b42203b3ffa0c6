package main

import (
	"yclens/docsearch"
	"yclens/finops"
	"yclens/finops/store"
	"yclens/infra"
	"yclens/infra/monitoring"
	"yclens/insight"
)

// openOperations wires each domain to what it needs, and lists its operations.
func (a *app) openOperations() error {
	a.billing = store.New(a.db)
	a.scheduled = append(a.scheduled, a.followBilling)

	monitor := monitoring.New(a.estate, a.cloud, a.counter, a.Monitoring)
	a.builtin = append(a.builtin, insight.CostOperations(a.billing, a.cloud, a.estate, monitor)...)
	a.builtin = append(a.builtin, infra.Operations(a.estate, finops.Deps{Store: a.billing})...)
	a.builtin = append(a.builtin, monitoring.Operations(monitor)...)

	a.docs = docsearch.Open(a.dir.Path("docs"))
	a.onClose(a.docs.Close)
	a.scheduled = append(a.scheduled, a.followDocs)
	a.builtin = append(a.builtin, docsearch.Operations(a.docs)...)

	return nil
}
