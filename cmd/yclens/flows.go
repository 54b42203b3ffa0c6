package main

import "yclens/policy"

// dataFlows says what leaves this server as it is configured. Any caller may read it, so it names no host or service.
func (a *app) dataFlows() (flows []policy.DataFlow) {
	add := func(applies bool, to, what string) {
		if applies {
			flows = append(flows, policy.DataFlow{To: to, What: what})
		}
	}
	add(true, "The assistant and its model provider", "Tool definitions, and the replies to its calls.")
	add(a.cloud.Configured() && a.demo == nil, "Yandex Cloud", "Read requests: ids, filters and Data Catalog queries.")
	add(len(a.Connected) > 0 || a.demo != nil, "Connected services", "The arguments of calls to their own tools.")
	add(true, "The data directory", "Generated tokens, the documentation index, and the audit on its way to ClickHouse.")
	clickHouse := "The ClickHouse server"
	if a.db.Embedded() {
		clickHouse = "ClickHouse, embedded on this machine"
	}
	add(true, clickHouse, "Billing rows, hashes of issued tokens, and the audit with each call's arguments.")
	add(a.redis != nil, "Redis", "Cached listings and replies, call counters, and confirmations with their arguments.")
	return flows
}
