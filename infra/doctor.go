package infra

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/billing/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/logging/v1"
	"google.golang.org/protobuf/types/known/timestamppb"

	"yclens/internal/op"
	"yclens/internal/yc"
)

// MissingRole is a role that the server's account lacks.
type MissingRole struct {
	Role string
	// On names the folders, clouds or organizations where the cloud denied a read.
	On []string
	// Operations are those that go without.
	Operations []string
}

// MissingRoles reads every kind that is listed by folder, cloud or organization, past the cache, tries metrics, logs and billing,
// and names the role behind each denial. The error is for what could not be checked; the roles found until then come with it.
func (e *Estate) MissingRoles(ctx context.Context) ([]MissingRole, error) {
	r, err := e.Read(ctx, &op.Call{Started: time.Now(), May: func(string) bool { return true }}, nil)
	if err != nil {
		return nil, err
	}
	r.across(filtered(findableKinds(), func(k *kind) bool {
		return k.within == "" || k.within == inCloud || k.within == inOrganization
	}))
	r.probeOtherReads()
	byRole := map[string]MissingRole{}
	for _, g := range r.gaps {
		if op.CodeOf(g.err) != op.UpstreamDenied {
			err = g.err
			continue
		}
		role := yc.RoleFor(g.method)
		operation := g.what
		if k := kinds[g.what]; k != nil {
			operation = k.op
		}
		byRole[role] = MissingRole{role, distinct(append(byRole[role].On, g.where)), distinct(append(byRole[role].Operations, operation))}
	}
	return mapped(slices.Sorted(maps.Keys(byRole)), func(role string) MissingRole { return byRole[role] }), err
}

// probeOtherReads makes the smallest request that needs each role beyond the inventory's, and keeps only its error.
func (r *Reader) probeOtherReads() {
	cloud := r.estate.cloud
	note := func(operation, where, method string, err error) {
		if err != nil {
			r.addGap(gap{what: operation, where: where, method: method, err: err})
		}
	}
	const metricNames = "/monitoring/v2/metrics" // names are free to read, unlike values
	FanOut(len(r.chosen), func(i int) {
		folder := r.chosen[i]
		query := url.Values{"folderId": {folder.ID}, "pageSize": {"1"}}
		note("monitoring_metrics", folder.Name, http.MethodGet+" "+metricNames, cloud.Monitoring(r.ctx, http.MethodGet, metricNames, query, nil, &struct{}{}))
		if groups, _ := LogGroups.under(r, folder); len(groups) > 0 {
			criteria := &logging.Criteria{LogGroupId: groups[0].ID, PageSize: 1, Since: timestamppb.New(r.call.Started.Add(-time.Second)), Until: timestamppb.New(r.call.Started)}
			_, err := logging.NewLogReadingServiceClient(cloud).Read(r.ctx, &logging.ReadRequest{Selector: &logging.ReadRequest_Criteria{Criteria: criteria}})
			note("monitoring_logs", folder.Name, logging.LogReadingService_Read_FullMethodName, err)
		}
	})
	accounts, err := billing.NewBillingAccountServiceClient(cloud).List(r.ctx, &billing.ListBillingAccountsRequest{PageSize: 1})
	if err == nil && len(accounts.GetBillingAccounts()) == 0 { // without the role, the list is empty rather than denied
		err = op.Errorf(op.UpstreamDenied, "no billing account is visible")
	}
	note("cost_budgets", "the billing account", billing.BillingAccountService_List_FullMethodName, err)
}
