// Package datacatalog searches Yandex Data Catalog, which has no public API for
// that, through the MCP server that Yandex Cloud hosts.
package datacatalog

import (
	"context"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	"yclens/infra"
	"yclens/internal/op"
	"yclens/server/connected"
)

// HostedURL is Yandex Cloud's server. It is not a setting, because it gets the IAM token.
const HostedURL = "https://datacatalog-consumer.mcp.cloud.yandex.net/mcp"

// Cloud is what these operations need from the cloud client.
type Cloud interface {
	// Identity identifies the credential in cache keys.
	Identity() string
	// DataCatalogToken waits for the rate limits and returns the IAM token for one request.
	DataCatalogToken(ctx context.Context) (token string, err error)
}

// CatalogID returns the id of the catalog with a given name or id, among those in
// the caller's scope. An empty name means the only one.
type CatalogID func(ctx context.Context, call *op.Call, given string) (string, error)

type inCatalog struct {
	Catalog string `json:"catalog" desc:"Name or id, if there are several"`
}

type searchInput struct {
	Query string `json:"query" required:"true"`
	Type  string `json:"type" desc:"Such as table, view, query, term"`
	Limit int    `json:"limit" default:"10" min:"1" max:"100"`
	inCatalog
}

type assetInput struct {
	URN string `json:"urn" required:"true" desc:"From datacatalog_search"`
	inCatalog
}

type lineageInput struct {
	assetInput
	Direction string `json:"direction" enum:"upstream,downstream" desc:"Default: both"`
}

// Operations returns the three operations. The address is HostedURL, a stand-in on this machine, or "" for none.
func Operations(address string, cloud Cloud, catalogID CatalogID) []*op.Operation {
	r := remote{cloud: cloud, catalogID: catalogID, client: connected.Client{
		Name: "Data Catalog", URL: address, Timeout: connected.DefaultTimeout, Token: cloud.DataCatalogToken,
	}}
	return []*op.Operation{
		op.Define(infra.DataCatalogService, op.Def[searchInput]{
			InputsDeclared: true,

			Name: "datacatalog_search", Risk: op.RiskRead,
			Description: "Find tables, views, queries and terms in Data Catalog by text. Metadata only, never rows.",
			Run: func(ctx context.Context, call *op.Call, in searchInput) (*op.Reply, error) {
				return r.callTool(ctx, call, "datacatalog_search", "search", in.Catalog,
					queryArgument.exactly(in.Query), typeArgument.exactly(in.Type), limitArgument.ifAccepted(strconv.Itoa(in.Limit)))
			},
		}),
		op.Define(infra.DataCatalogService, op.Def[assetInput]{
			InputsDeclared: true,

			Name: "datacatalog_asset", Risk: op.RiskRead,
			Description: "One Data Catalog asset in detail: columns, description, owner, tags.",
			Run: func(ctx context.Context, call *op.Call, in assetInput) (*op.Reply, error) {
				return r.callTool(ctx, call, "datacatalog_asset", "get_assets_by_urns", in.Catalog, urnArgument.exactly(in.URN))
			},
		}),
		op.Define(infra.DataCatalogService, op.Def[lineageInput]{
			InputsDeclared: true,

			Name: "datacatalog_lineage", Risk: op.RiskRead,
			Description: "Where a Data Catalog asset's data comes from and what depends on it.",
			Run: func(ctx context.Context, call *op.Call, in lineageInput) (*op.Reply, error) {
				direction := directionArgument.exactly(in.Direction)
				if in.Direction == "" {
					direction = directionArgument.ifAccepted("both")
				}
				return r.callTool(ctx, call, "datacatalog_lineage", "get_lineage", in.Catalog, urnArgument.exactly(in.URN), direction)
			},
		}),
	}
}

type remote struct {
	client    connected.Client
	cloud     Cloud
	catalogID CatalogID
}

func (r remote) callTool(ctx context.Context, call *op.Call, operation, tool, catalogName string, values ...value) (*op.Reply, error) {
	catalog, err := r.catalogID(ctx, call, catalogName)
	if err != nil {
		return nil, err
	}
	if !mayReceiveToken(r.client.URL) {
		return nil, op.Errorf(op.Unavailable, "no Data Catalog server is known for this cloud endpoint").
			WithHint("Do not retry; catalogs can only be listed here.")
	}
	values = append(values, catalogArgument.exactly(catalog))
	key := []string{r.cloud.Identity()}
	for _, v := range values {
		key = append(key, v.text)
	}
	answer, err := op.Cached(ctx, call, operation, op.Key(key...), func(ctx context.Context) (reply *op.Reply, err error) {
		err = r.client.With(ctx, func(ctx context.Context, session *connected.Session) error {
			args, err := remoteArguments(session.Tools[tool], tool, values)
			if err == nil {
				reply, err = session.Call(ctx, tool, args)
			}
			return err
		})
		return reply, err
	})
	if err != nil {
		return nil, err
	}
	call.Saw("Data Catalog", time.Time{})
	return answer, nil
}

func mayReceiveToken(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	host, err := netip.ParseAddr(u.Hostname())
	return address == HostedURL || err == nil && host.IsLoopback()
}
