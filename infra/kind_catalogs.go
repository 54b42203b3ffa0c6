package infra

import (
	"context"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/datacatalog/v1"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/logging/v1"

	"yclens/internal/lists"
	"yclens/internal/op"
)

// LogGroup is a Cloud Logging group.
type LogGroup struct {
	Resource
	Retention time.Duration
}

// LogGroups are the log groups.
var LogGroups = declare(kindSpec{
	noun: "log_group", op: "monitoring_log_groups", spend: mediumSpend, idPrefixes: []string{"e23"},
	list: listOperation[statusArgs]("List log groups and their retention. For the entries, use monitoring_logs."),
}, func(g *LogGroup) fields {
	return fields{period("retention", g.Retention)}
}, listSource(logging.LogGroupService_List_FullMethodName, func(m *logging.LogGroup) LogGroup {
	return LogGroup{Retention: m.GetRetentionPeriod().AsDuration()}
}))

func logGroupField(id string) field { return ref("log_group", LogGroups.kind, id).detail() }

type dataCatalog struct{ Resource }

var dataCatalogs = declare(kindSpec{
	noun: "data_catalog", op: "datacatalog_catalogs",
	list: listOperation[labelArgs]("List data catalogs. To look inside one, use datacatalog_search."),
}, func(c *dataCatalog) fields {
	return fields{createdAge(c.Resource)}
}, listSource(datacatalog.CatalogService_ListCatalogs_FullMethodName, func(*datacatalog.Catalog) dataCatalog { return dataCatalog{} }))

// CatalogID returns the id of the data catalog that a name or id means among those in the caller's folders.
// An empty name means the only one.
func (e *Estate) CatalogID(ctx context.Context, call *op.Call, given string) (string, error) {
	r, err := e.Read(ctx, call, nil)
	if err != nil {
		return "", err
	}
	found, complete, err := r.candidates(dataCatalogs.kind, "", nil)
	switch {
	case err != nil:
		return "", err
	case given == "" && complete && len(found) == 1:
		return found[0].ID, nil
	case complete && len(found) == 0:
		return "", op.Errorf(op.NotFound, "there is no data catalog in the folders that this role may see").WithHint("Do not retry.")
	case given == "":
		return "", op.Invalid("say which catalog").WithHint("Catalogs: %s.", op.Candidates("", lists.Map(found, (*record).Title)))
	}
	catalog, err := r.resolveOne("catalog", "catalog", given, found)
	if err != nil {
		return "", err
	}
	return catalog.ID, nil
}
