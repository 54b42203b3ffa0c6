package finops

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"yclens/finops/commitment"
	"yclens/internal/op"
)

// stubInventory maps ids to names, and shows each request to onNames.
type stubInventory struct {
	names, creators map[string]string
	links           []Link
	sizes           map[string]commitment.Size
	gaps            []string
	onNames         func(ctx context.Context, folderByID map[string]string)
}

func (stubInventory) NeedsName(id string) bool { return strings.ContainsAny(id, "0123456789") }

func (i stubInventory) Names(ctx context.Context, _ *op.Call, folderByID map[string]string) map[string]string {
	if i.onNames != nil {
		i.onNames(ctx, folderByID)
	}
	return i.names
}

func (i stubInventory) Creators(context.Context, *op.Call, []string) map[string]string {
	return i.creators
}

func (i stubInventory) Sizes(context.Context, *op.Call) map[string]commitment.Size { return i.sizes }

func (i stubInventory) Directory(context.Context, *op.Call) Directory {
	d := Directory{Links: i.links, Gaps: i.gaps, LinkGaps: i.gaps}
	for _, id := range slices.Sorted(maps.Keys(i.names)) {
		d.Resources = append(d.Resources, Resource{ID: id, Name: i.names[id]})
	}
	return d
}

func (f fixture) naming(names map[string]string) fixture {
	f.deps.Inventory = stubInventory{names: names}
	return f
}

func TestResourceNames(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "2026-10-20", daily("2026-09-01..2026-10-20", charge{folder: "dev", resource: "epd2", cost: "1"}),
		daily("2026-10-01..2026-10-20", charge{folder: "prod", resource: "epd1", cost: "30"}))
	f.cache = newCache(t)
	named := f.naming(map[string]string{"epd1": "trainer"})
	named.want("cost_resource; id=trainer", "resource: epd1\nname: trainer", "total: 600.00 RUB")
	named.want("cost_summary; by=resource", "[movers RUB] resource|name|change|pct\nepd1|trainer|570.00|new")
	named.want("cost_compare; by=resource,folder", "epd1|trainer|prod|570.00|570.00|new", "other (1)|||19.00|0.00")
	named.want("cost_anomalies", "prod|vCPU|epd1|trainer|100%")

	const byResource = "cost_breakdown; by=resource"
	named.want(byResource, "[RUB] resource|name|amount|share\nepd1|trainer|600.00|96.8\nepd2||20.00|3.2")
	if got := named.mustCall(byResource).Meta.Cache; got != op.CacheHit {
		t.Errorf("the second call is a %s", got)
	}
	// Callers with other rights share the cache.
	f.naming(nil).want(byResource, "epd1|600.00", "!trainer")
	f.naming(map[string]string{"epd2": "sandbox"}).want(byResource, "epd1||600.00", "epd2|sandbox|20.00", "!trainer")
	f.naming(map[string]string{"epd1": strings.Repeat("long ", 4000)}).want(byResource, "epd2||20.00|3.2", "Long values were cut")

	twins := f.naming(map[string]string{"epd1": "twin", "epd2": "twin"})
	twins.want("cost_resource; id=twin", "error: invalid_argument", "matches 2 things", "Use one of: epd1, epd2.")
	twins.want("cost_breakdown; by=workload", "twin (epd1)|600.00")
	twins.want("cost_summary; filter=workload=twin (epd2)", "total: 20.00 RUB")

	asked := ""
	f.deps.Inventory = stubInventory{onNames: func(ctx context.Context, folderByID map[string]string) {
		asked = fmt.Sprint(folderByID)
		if deadline, ok := ctx.Deadline(); !ok || time.Until(deadline) > 2*time.Second {
			t.Errorf("a slow cloud may take until %v", deadline)
		}
	}}
	if f.mustCall(byResource); asked != "map[epd1:id-prod epd2:id-dev]" {
		t.Errorf("the inventory was asked for %q", asked)
	}
}
