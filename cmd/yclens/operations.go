package main

import (
	"yclens/docsearch"
	"yclens/finops"
	"yclens/finops/store"
	"yclens/infra"
)

// openOperations wires each domain to what it needs, and lists its operations.
func (a *app) openOperations() error {
	a.billing = store.New(a.db)
	a.scheduled = append(a.scheduled, a.followBilling)
	a.builtin = append(a.builtin, finops.Operations(finops.Deps{Store: a.billing})...)

	a.builtin = append(a.builtin, infra.Operations(a.estate)...)

	a.docs = docsearch.Open(a.dir.Path("docs"))
	a.onClose(a.docs.Close)
	a.builtin = append(a.builtin, docsearch.Operations(a.docs)...)

	return nil
}
