package fakemcp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type asset struct {
	URN         string   `json:"urn"`
	Type        string   `json:"type"`
	Description string   `json:"description"`
	Owner       string   `json:"owner,omitempty"`
	Columns     []column `json:"columns,omitempty"`
}

type column struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Tag  string `json:"tag,omitempty"`
}

type edge struct {
	From string `json:"from"`
	To   string `json:"to"`
}

const (
	orders    = "urn:table:shop.orders"
	customers = "urn:table:shop.customers"
	sales     = "urn:table:warehouse.sales"
	revenue   = "urn:view:warehouse.daily_revenue"
	retention = "urn:query:warehouse.retention"
)

var assets = []asset{
	{orders, "table", "Orders and their payments; заказы и платежи", "shop-team@example.com",
		[]column{{"id", "bigint", ""}, {"customer_id", "bigint", ""}, {"amount", "numeric", ""}, {"paid_at", "timestamptz", ""}}},
	{customers, "table", "Registered customers; клиенты", "shop-team@example.com",
		[]column{{"id", "bigint", ""}, {"email", "text", "personal data"}, {"city", "text", ""}}},
	{sales, "table", "Paid orders joined with customers, loaded nightly; продажи", "analytics@example.com",
		[]column{{"day", "Date", ""}, {"city", "String", ""}, {"amount", "Decimal(18, 2)", ""}}},
	{revenue, "view", "Revenue by day; выручка по дням", "analytics@example.com", []column{{"day", "Date", ""}, {"revenue", "Decimal(38, 2)", ""}}},
	{retention, "query", "Monthly retention of customers by cohort", "analytics@example.com", nil},
	{"urn:term:revenue", "term", "Revenue is paid orders less refunds, without VAT", "finance@example.com", nil},
}

var edges = []edge{{orders, sales}, {customers, sales}, {sales, revenue}, {sales, retention}}

// DataCatalog returns a stand-in for Yandex Cloud's hosted server, with the same assets in any catalog.
// The tools' names are the real ones. Their arguments and answers are guesses, as the real ones are unpublished.
func DataCatalog(iamToken string) *Server {
	s := newServer("datacatalog-consumer", iamToken, &mcp.StreamableHTTPOptions{Stateless: true})
	addTool(s, "search", "Search a data catalog.", true, searchAssets)
	addTool(s, "get_assets_by_urns", "Get assets by their URNs.", true, getAssets)
	addTool(s, "get_lineage", "Get an asset's lineage.", true, getLineage)
	return s
}

func searchAssets(in struct {
	CatalogID string `json:"catalog_id"`
	Query     string `json:"query"`
	Type      string `json:"resource_type,omitempty"`
	PageSize  int    `json:"page_size,omitempty"`
},
) (any, error) {
	found := []asset{}
	for _, a := range assets {
		if mentions(a.URN+" "+a.Description, in.Query) && (in.Type == "" || strings.EqualFold(in.Type, a.Type)) {
			found = append(found, asset{URN: a.URN, Type: a.Type, Description: a.Description})
		}
	}
	total := len(found)
	if in.PageSize > 0 {
		found = found[:min(total, in.PageSize)]
	}
	return map[string]any{"assets": found, "total": total}, nil
}

func getAssets(in struct {
	CatalogID string   `json:"catalog_id"`
	URNs      []string `json:"urns"`
},
) (any, error) {
	var found []asset
	for _, urn := range in.URNs {
		a, err := assetAt(urn)
		if err != nil {
			return nil, err
		}
		found = append(found, a)
	}
	return map[string][]asset{"assets": found}, nil
}

func getLineage(in struct {
	CatalogID string `json:"catalog_id"`
	URN       string `json:"urn"`
	Direction string `json:"direction,omitempty"`
},
) (any, error) {
	if _, err := assetAt(in.URN); err != nil {
		return nil, err
	}
	lineage := map[string][]edge{}
	if in.Direction != "downstream" {
		lineage["upstream"] = lineageEdges(in.URN, func(e edge) (string, string) { return e.To, e.From })
	}
	if in.Direction != "upstream" {
		lineage["downstream"] = lineageEdges(in.URN, func(e edge) (string, string) { return e.From, e.To })
	}
	return lineage, nil
}

func lineageEdges(urn string, ends func(edge) (near, far string)) []edge {
	found := []edge{}
	for _, e := range edges {
		if near, far := ends(e); near == urn {
			found = append(append(found, e), lineageEdges(far, ends)...)
		}
	}
	return found
}

func assetAt(urn string) (asset, error) {
	at := slices.IndexFunc(assets, func(a asset) bool { return a.URN == urn })
	if at < 0 {
		return asset{}, fmt.Errorf("there is no asset %s", urn)
	}
	return assets[at], nil
}
