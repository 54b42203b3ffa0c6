package infra

import (
	"fmt"
	"testing"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/mdb/redis/v1"

	"yclens/demo/estate"
)

func TestAReplyNamesTheServicesThatItWouldHaveCovered(t *testing.T) {
	demoFixture(t).check(t,
		expect("infra_overview", `{}`, "Message Queue", "Data Streams", "DataSphere"),
		expect("infra_find", `{"query": "nothing"}`, "total: 0", "Message Queue"),
		expect("infra_find", `{"query": "web-1"}`, "!Message Queue"),
		expect("infra_find", `{"kind": "datasphere"}`, "error: invalid_argument: DataSphere is not read"),
		expect("infra_get", `{"id": "nothing"}`, "error: not_found", "DataSphere"),
		expect("infra_get", `{"id": "prod-a"}`, "DataSphere", "!Message Queue"),
		expect("infra_get", `{"id": "api-1"}`, "!DataSphere"),
		expect("infra_exposure", `{}`, "Cloud Video", "!DataSphere"),
		expect("security_posture", `{"check": "exposure"}`, "Cloud Video"),
		expect("infra_history", `{}`, "DataSphere"),
		expect("iam_access", `{"subject": "oncall"}`, "DataSphere"),
	)
}

func TestOnlyFederatedUsersHaveALastSignIn(t *testing.T) {
	w := demoFixture(t)
	w.wantColumns(t, "iam_users", `{"filter": "signed_in=*"}`, "name type", "contractor@example.com|federated")
	w.check(t,
		expect("iam_users", `{}`, "only for federated users"), expect("infra_get", `{"id": "oncall@example.com"}`, "only for federated users"),
		expect("security_posture", `{"check": "roles"}`, "unknown|roles|cloud example-shop||user owner@example.com has resource-manager.clouds.owner, and the cloud does not tell when it last signed in"),
	)
}

func TestValkeysPortDependsOnTLS(t *testing.T) {
	company := newCompany()
	addJSON(t, company, &redis.Cluster{}, fmt.Sprintf(`{"id": "plain", "folder_id": %q, "network_id": %q}`, estate.ID("folder", "prod"), estate.ID("net", "prod-net")))
	fixtureOf(t, company).check(t, reach("api-1", "plain", 0, "port: 6379"), reach("api-1", "sessions-valkey", 0, "port: 6380"))
}

func TestTheCloudBlocksOutgoingMail(t *testing.T) {
	demoFixture(t).check(t,
		reach("web-1", "internet", 25, "verdict: blocked", "decided_by: provider", "support"),
		reach("dev-sandbox", "198.51.100.7", 25, "verdict: blocked", "decided_by: provider"),
		reach("dev-sandbox", "198.51.100.7", 587, "verdict: allowed"),
		reach("k8s-node-1", "k8s-node-2", 25, "verdict: allowed"),
		reach("internet", "dev-sandbox", 25, "verdict: allowed"),
	)
}
