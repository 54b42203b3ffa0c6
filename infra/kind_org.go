package infra

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/quotamanager/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/resourcemanager/v1"

	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/parallel"
	"yclens/internal/yc"
)

type folderItem struct {
	Resource
	CloudID string
}

func convertFolder(m *resourcemanager.Folder) folderItem {
	return folderItem{Resource{FolderID: m.GetId()}, m.GetCloudId()}
}

// folders has a source for a connected folder and one for a connected cloud; resolveFolders picks between them.
var folders = declare(kindSpec{
	noun: "folder", op: "org_folders", idPrefixes: []string{"b1g"}, readOrder: workloadOrder + 1,
	list: listOperation[struct {
		globalArgs
		Label op.List `json:"label" desc:"key or key=value"`
	}]("List the connected folders, with ids and cloud."),
}, func(f *folderItem) fields {
	return fields{ref("cloud", clouds.kind, f.CloudID)}
}, customSource(resourcemanager.FolderService_Get_FullMethodName, func(ctx context.Context, cloud Cloud, parent *record) ([]folderItem, error) {
	m, err := resourcemanager.NewFolderServiceClient(cloud).Get(ctx, &resourcemanager.GetFolderRequest{FolderId: parent.ID})
	return convertAll([]*resourcemanager.Folder{m}, convertFolder), err
}),
	listSource(resourcemanager.FolderService_List_FullMethodName, convertFolder))

type cloudItem struct {
	Resource
	OrganizationID string
}

var clouds = declare(kindSpec{
	noun: "cloud", op: "org_clouds", scope: inCloud,
	list: listOperation[globalArgs]("List the connected clouds, with ids and organization."),
}, func(c *cloudItem) fields {
	return fields{text("organization", c.OrganizationID)}
}, customSource(resourcemanager.CloudService_Get_FullMethodName, func(ctx context.Context, cloud Cloud, parent *record) ([]cloudItem, error) {
	m, err := resourcemanager.NewCloudServiceClient(cloud).Get(ctx, &resourcemanager.GetCloudRequest{CloudId: parent.ID})
	return convertAll([]*resourcemanager.Cloud{m}, func(m *resourcemanager.Cloud) cloudItem {
		return cloudItem{OrganizationID: m.GetOrganizationId()}
	}), err
}))

type quota struct {
	Resource
	CloudID, Service string
	Limit, Usage     float64
}

func (q *quota) percent() float64 {
	if q.Limit == 0 {
		return 0
	}
	return 100 * q.Usage / q.Limit
}

func (q *quota) amount(name string, amount float64) field {
	if strings.HasSuffix(q.Name, ".size") {
		return text(name, SizeText(int64(amount))).sized(numberScale, amount)
	}
	return text(name, strconv.FormatFloat(amount, 'f', -1, 64)).sized(numberScale, amount)
}

const cloudResourceType = "resource-manager.cloud"

var _ = declare(kindSpec{
	noun: "quota", op: "org_quotas", scope: inCloud,
	order: func(a, b *record) int {
		return cmp.Compare(b.item.(*quota).percent(), a.item.(*quota).percent())
	},
	list: listOperation[quotasInput]("Cloud quota limits and their use, fullest first. Not spending budgets."),
}, func(q *quota) fields {
	return fields{
		q.amount("used", q.Usage), q.amount("limit", q.Limit), q.amount("remaining", max(q.Limit-q.Usage, 0)), measured("percent", math.Floor(q.percent()), true),
		ref("cloud", clouds.kind, q.CloudID), text("service", q.Service).detail(),
	}
}, customSource(quotamanager.QuotaLimitService_List_FullMethodName, func(ctx context.Context, cloud Cloud, parent *record) ([]quota, error) {
	services, err := yc.ListOf[*quotamanager.Service](ctx, cloud, quotamanager.QuotaLimitService_ListServices_FullMethodName, cloudResourceType)
	found, errs := make([][]quota, len(services)), make([]error, len(services))
	parallel.Each(len(services), func(i int) {
		var limits []*quotamanager.QuotaLimit
		limits, errs[i] = yc.List[*quotamanager.QuotaLimit](ctx, cloud, quotamanager.QuotaLimitService_List_FullMethodName,
			&quotamanager.ListQuotaLimitsRequest{Resource: &quotamanager.Resource{Id: parent.ID, Type: cloudResourceType}, Service: services[i].GetId()})
		found[i] = lists.Map(limits, func(m *quotamanager.QuotaLimit) quota {
			return quota{Resource{Name: m.GetQuotaId()}, parent.ID, services[i].GetId(), m.GetLimit().GetValue(), m.GetUsage().GetValue()}
		})
	})
	return slices.Concat(found...), cmp.Or(err, cmp.Or(errs...))
}))

type quotasInput struct {
	globalArgs
	Service    op.List `json:"service" desc:"compute, vpc…"`
	MinPercent float64 `json:"min_percent" role:"custom"`
}

func (in quotasInput) filter(_ *Reader, records []*record, _ *op.Reply) ([]*record, error) {
	return lists.Filter(records, func(rec *record) bool { return rec.item.(*quota).percent() >= in.MinPercent }), nil
}
