package infra

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/compute/v1"
	"google.golang.org/grpc/codes"

	"yclens/demo/estate"
	"yclens/demo/fakecloud"
	"yclens/internal/lists"
)

// servicesAsked names the gRPC services that were called, besides that of folders.
func (w fixture) servicesAsked() string {
	return strings.Join(distinct(lists.Map(w.cloud.Calls(""), func(c fakecloud.Call) string {
		service := c.Method[strings.LastIndexByte(c.Method, '.')+1 : strings.LastIndexByte(c.Method, '/')]
		return textIf(service != "FolderService", strings.TrimSuffix(service, "Service"))
	})), " ")
}

func TestASearchAsksOnlyWhatCanMatch(t *testing.T) {
	for _, c := range []struct {
		testCase
		asked string
	}{
		{expect("infra_find", `{"query": "10.10.1.21"}`, "total: 3"), "Address Cluster DnsZone Instance LoadBalancer NetworkLoadBalancer PrivateEndpoint Server Subnet"},
		{expect("infra_find", fmt.Sprintf(`{"query": %q}`, estate.ID("vm", "api-1")), "total: 1", "api-1"), "Instance"},
		{expect("infra_get", `{"id": "prod-nat", "kind": "gateway"}`, "route_table"), "Gateway RouteTable"},
	} {
		w := demoFixture(t)
		c.want = append(c.want, "!complete: false")
		if w.check(t, c.testCase); w.servicesAsked() != c.asked {
			t.Errorf("%s %s asked %s", c.op, c.args, w.servicesAsked())
		}
	}
}

func TestAnIDsLettersOnlyOrderTheSearch(t *testing.T) {
	company := newCompany()
	company.Add(&compute.Instance{Id: "c9q00000000000000000", Name: "odd-id", FolderId: estate.ID("folder", "ml")})
	company.Add(&compute.Instance{Id: "plain", Name: "fhm00000000000000000", FolderId: estate.ID("folder", "ml")})
	fixtureOf(t, company).check(t,
		expect("infra_get", `{"id": "c9q00000000000000000"}`, "name: odd-id"), expect("infra_get", `{"id": "fhm00000000000000000"}`, "id: plain"))
}

func TestTheShortcutsMissNothing(t *testing.T) {
	w := demoFixture(t)
	r, err := w.estate.Read(t.Context(), w.NewCall(), nil)
	if err != nil {
		t.Fatal(err)
	}
	all := r.readKinds(searchedKinds())
	for _, rec := range all {
		if name, _ := rec.identifier(func(text string) bool { return len(prefixesOf(text)) > 0 }); name != "" && !rec.kind.hasIP {
			t.Errorf("a search by address skips the %s of a %s", name, rec.kind.noun)
		}
		for _, user := range all {
			if user.fieldReferringTo(rec) != "" && !slices.Contains(rec.kind.referrers(), user.kind) {
				t.Errorf("infra_get of a %s misses the %s that refers to it", rec.kind.noun, user.kind.noun)
			}
		}
	}
}

// overdue is a call whose time is used up, so that it can read only what is cached.
type overdue struct{ context.Context }

func (overdue) Deadline() (time.Time, bool) { return time.Time{}, true }

func TestASlowSearchSaysWhatItLeftOut(t *testing.T) {
	w := demoFixture(t)
	late := func(name, args string, want ...string) {
		t.Helper()
		// The bubble's clock stands still, so the kinds are read one by one on any machine.
		synctest.Test(t, func(t *testing.T) {
			overdueCaller := w
			overdueCaller.context = overdue{t.Context()}
			overdueCaller.check(t, expect(name, args, want...))
		})
	}
	w.check(t, expect("infra_find", `{"query": "web", "kind": "vm,db_cluster,bucket,subnet,security_group"}`))
	late("infra_find", `{"query": "bastion"}`, "instance|bastion", "complete: false", "an exact match came first")
	late("infra_find", `{"query": "web-"}`, "instance|web-1", "complete: false", "Not read (out of time):", "kms_key", "!instance,", "Call again")
	late("infra_get", `{"id": "db-password"}`, "error: unavailable", "Call again")
	w.check(t, expect("infra_find", `{"query": "bastion"}`, "disk|bastion-boot", "!complete: false"))
}

func TestWhatWasNotReadIsNotCalledDeleted(t *testing.T) {
	w := demoFixture(t)
	w.cloud.Inject(fakecloud.Fault{Method: "SubnetService", Code: codes.Unavailable})
	w.cloud.Inject(fakecloud.Fault{Method: "HttpRouterService", Code: codes.Unavailable})
	w.check(t, expect("infra_get", `{"id": "api-1", "kind": "vm"}`, "subnet: (not read)"), expect("lb_targets", `{}`, "complete: false", "!deleted"))
}
