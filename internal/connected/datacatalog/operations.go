// Package datacatalog searches Yandex Data Catalog, which has no public API for
// that, through the MCP server that Yandex Cloud hosts.
package datacatalog

import (
	"context"
	"errors"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"yclens/internal/connected"
	"yclens/internal/op"
)

// HostedURL is Yandex Cloud's server. It is not a setting, because it gets the IAM token.
const HostedURL = "https://datacatalog-consumer.mcp.cloud.yandex.net/mcp"

// Cloud is the cloud client's part in a request.
type Cloud interface {
	// Identity stands for the credential in cache keys.
	Identity() string
	// DataCatalogTurn waits for a turn under the rate limits and returns the IAM token for one request.
	DataCatalogTurn(ctx context.Context) (token string, err error)
}

// Catalog is a data catalog.
type Catalog struct{ ID, Name string }

// Catalogs lists the catalogs in the caller's scope.
type Catalogs func(ctx context.Context, call *op.Call) ([]Catalog, error)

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

// Operations returns the three operations. The address is HostedURL, or a stand-in on this machine.
func Operations(address string, cloud Cloud, catalogs Catalogs) []*op.Operation {
	r := remote{cloud: cloud, catalogs: catalogs, client: connected.Client{
		Name: "Data Catalog", URL: address, Timeout: connected.DefaultTimeout, Token: cloud.DataCatalogTurn,
	}}
	return []*op.Operation{
		op.Define(op.Def[searchInput]{
			Name: "datacatalog_search", Risk: op.RiskRead,
			Description: "Find tables, views, queries and terms in Data Catalog by text. Metadata only, never rows.",
			Run: func(ctx context.Context, call *op.Call, in searchInput) (*op.Reply, error) {
				return r.ask(ctx, call, "datacatalog_search", "search", in.Catalog,
					queryArgument.is(in.Query), typeArgument.is(in.Type), limitArgument.prefers(strconv.Itoa(in.Limit)))
			},
		}),
		op.Define(op.Def[assetInput]{
			Name: "datacatalog_asset", Risk: op.RiskRead,
			Description: "One Data Catalog asset in detail: columns, description, owner, tags.",
			Run: func(ctx context.Context, call *op.Call, in assetInput) (*op.Reply, error) {
				return r.ask(ctx, call, "datacatalog_asset", "get_assets_by_urns", in.Catalog, urnArgument.is(in.URN))
			},
		}),
		op.Define(op.Def[lineageInput]{
			Name: "datacatalog_lineage", Risk: op.RiskRead,
			Description: "Where a Data Catalog asset's data comes from and what depends on it.",
			Run: func(ctx context.Context, call *op.Call, in lineageInput) (*op.Reply, error) {
				direction := directionArgument.is(in.Direction)
				if in.Direction == "" {
					direction = directionArgument.prefers("both")
				}
				return r.ask(ctx, call, "datacatalog_lineage", "get_lineage", in.Catalog, urnArgument.is(in.URN), direction)
			},
		}),
	}
}

type remote struct {
	client   connected.Client
	cloud    Cloud
	catalogs Catalogs
}

func (r remote) ask(ctx context.Context, call *op.Call, operation, tool, catalogName string, values ...value) (*op.Reply, error) {
	if !mayGetToken(r.client.URL) {
		return nil, errors.New("the IAM token may go only to Yandex Cloud's Data Catalog server")
	}
	inScope, err := r.catalogs(ctx, call)
	if err != nil {
		return nil, err
	}
	catalog, err := pick(inScope, catalogName)
	if err != nil {
		return nil, err
	}
	values = append(values, catalogArgument.is(catalog.ID))
	key := []string{r.cloud.Identity()}
	for _, v := range values {
		key = append(key, v.text)
	}
	answer, err := op.Cached(ctx, call, operation, op.Key(key...), func(ctx context.Context) (reply *op.Reply, err error) {
		err = r.client.With(ctx, func(ctx context.Context, session *connected.Session) error {
			args, err := mapOnto(session.Tools[tool], tool, values)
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
	reply := answer.Clone()
	reply.Fact("catalog", op.Text(catalog.Name))
	return reply, nil
}

func mayGetToken(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	host, err := netip.ParseAddr(u.Hostname())
	return address == HostedURL || err == nil && host.IsLoopback()
}

// pick treats a catalog outside the scope as one that does not exist.
func pick(inScope []Catalog, wanted string) (Catalog, error) {
	var (
		matches []Catalog
		names   []string
	)
	for _, catalog := range inScope {
		if catalog.ID == wanted {
			return catalog, nil
		}
		if wanted == "" || strings.EqualFold(catalog.Name, wanted) {
			matches = append(matches, catalog)
		}
		names = append(names, catalog.Name+" ("+catalog.ID+")")
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(inScope) == 0:
		return Catalog{}, op.Errorf(op.NotFound, "there is no data catalog in your folders").WithHint("Tell the user; there is nothing to search.")
	case len(matches) == 0:
		return Catalog{}, op.Errorf(op.NotFound, "there is no data catalog %q", op.Shorten(wanted, 60)).WithHint("Catalogs: %s.", op.Candidates(wanted, names))
	}
	return Catalog{}, op.Invalid("several data catalogs match").WithHint("Set catalog to one of: %s.", op.Candidates(wanted, names))
}
