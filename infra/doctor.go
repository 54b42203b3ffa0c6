package infra

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/billing/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/logging/v1"
	"google.golang.org/protobuf/types/known/timestamppb"

	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/parallel"
	"yclens/internal/yc"
)

// MissingRole is a role that the server's account lacks.
type MissingRole struct {
	Role string
	// On names the folders, clouds or organizations where the cloud denied a read.
	On []string
	// Operations are those that fail or are incomplete without it.
	Operations []string
}

// MissingRoles reads every kind without the cache, and child kinds for one sample parent in each folder. It also tries metrics, logs and billing,
// and names the role behind each denial. The error is for what could not be checked; the roles found until then come with it.
func (e *Estate) MissingRoles(ctx context.Context) ([]MissingRole, error) {
	r, err := e.Read(ctx, unrestrictedCall(), nil)
	if err != nil {
		return nil, err
	}
	found := r.readKinds(lists.Filter(findableKinds(), func(k *kind) bool { return k.scope == inFolder || k.isCloudWide() }))
	r.plannedWork(lists.Filter(found, func(rec *record) bool { return slices.Contains(maintainedKinds(), rec.kind) }))
	r.probeChildren(found)
	r.probeOtherReads()
	byRole := map[string]MissingRole{}
	for _, g := range r.gaps {
		missing, denied := errors.AsType[yc.MissingRole](g.err)
		if _, off := errors.AsType[yc.ServiceOff](g.err); off {
			continue
		}
		if !denied {
			err = g.err
			continue
		}
		role := string(missing)
		operation := g.what
		if k := kinds[g.what]; k != nil {
			operation = k.op
		}
		byRole[role] = MissingRole{role, distinct(append(byRole[role].On, g.where)), distinct(append(byRole[role].Operations, operation))}
	}
	return lists.Map(slices.Sorted(maps.Keys(byRole)), func(role string) MissingRole { return byRole[role] }), err
}

// probeChildren reads the child kinds of one resource from each listing, which can need a wider role than the listing did.
func (r *Reader) probeChildren(records []*record) {
	samples := slices.CompactFunc(records, func(a, b *record) bool { return a.method == b.method && a.FolderID == b.FolderID })
	// One resource's failure, such as a stopped cluster's, does not mean that a role is missing.
	defer func(before int) {
		r.gaps = append(r.gaps[:before], lists.Filter(r.gaps[before:], func(g gap) bool { return op.CodeOf(g.err) == op.UpstreamDenied })...)
	}(len(r.gaps))
	parallel.Each(len(samples), func(i int) {
		// A failure must name the folder, where a role is granted, and not the resource.
		sample := *samples[i]
		sample.Resource = &Resource{ID: sample.ID, Name: r.FolderName(sample.FolderID), FolderID: sample.FolderID}
		for _, k := range kinds {
			if k.parent == sample.kind {
				r.recordsIn(k, []*record{&sample})
			}
		}
	})
}

// probeOtherReads makes the smallest request that needs each role beyond the inventory's, and keeps only its error.
func (r *Reader) probeOtherReads() {
	cloud := r.estate.cloud
	note := func(operation, where string, err error) {
		if err != nil {
			r.addGap(gap{what: operation, where: where, err: err})
		}
	}
	const metricNames = "/monitoring/v2/metrics" // names are free to read, unlike values
	parallel.Each(len(r.chosen), func(i int) {
		folder := r.chosen[i]
		query := url.Values{"folderId": {folder.ID}, "pageSize": {"1"}}
		note("monitoring_metrics", folder.Name, cloud.Monitoring(r.ctx, http.MethodGet, metricNames, query, nil, &struct{}{}))
		if groups, _ := LogGroups.under(r, folder); len(groups) > 0 {
			criteria := &logging.Criteria{LogGroupId: groups[0].ID, PageSize: 1, Since: timestamppb.New(r.call.Started.Add(-time.Second)), Until: timestamppb.New(r.call.Started)}
			_, err := logging.NewLogReadingServiceClient(cloud).Read(r.ctx, &logging.ReadRequest{Selector: &logging.ReadRequest_Criteria{Criteria: criteria}})
			note("monitoring_logs", folder.Name, err)
		}
	})
	accounts, err := billing.NewBillingAccountServiceClient(cloud).List(r.ctx, &billing.ListBillingAccountsRequest{PageSize: 1})
	if err == nil && len(accounts.GetBillingAccounts()) == 0 { // without the role, the list is empty rather than denied
		err = yc.Denial(billing.BillingAccountService_List_FullMethodName)
	}
	note("cost_budgets", "the billing account", err)
}
