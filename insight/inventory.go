package insight

import (
	"context"
	"strings"

	"yclens/finops"
	"yclens/finops/commitment"
	"yclens/infra"
	"yclens/internal/lists"
	"yclens/internal/op"
)

// inventory implements finops.Inventory.
type inventory struct{ estate *infra.Estate }

func (inventory) NeedsName(id string) bool { return infra.NeedsName(id) }

func (i inventory) Names(ctx context.Context, call *op.Call, folderByID map[string]string) map[string]string {
	r, err := i.estate.Read(ctx, call, nil)
	if err != nil {
		return nil
	}
	return r.BilledNames(folderByID)
}

func (i inventory) Creators(ctx context.Context, call *op.Call, ids []string) map[string]string {
	r, err := i.estate.Read(ctx, call, nil)
	if err != nil {
		return nil
	}
	return r.Creators(ids)
}

func (i inventory) Directory(ctx context.Context, call *op.Call) (d finops.Directory) {
	r, err := i.estate.Read(ctx, call, nil)
	if err != nil {
		call.InputFailed()
		d.LinkGaps = []string{"The inventory was not read: " + op.AsError(err).Message + "."}
		d.Gaps = d.LinkGaps
		return d
	}
	d.Links = asLinks(r.Links())
	d.LinkGaps, _ = r.Gaps()
	d.Resources = lists.Map(r.AllBilled(), func(b infra.Billed) finops.Resource { return finops.Resource(b) })
	d.Gaps, _ = r.Gaps()
	return d
}

func (i inventory) Sizes(ctx context.Context, call *op.Call) map[string]commitment.Size {
	r, err := i.estate.Read(ctx, call, nil)
	if err != nil {
		call.InputFailed()
		return nil
	}
	vms, _ := infra.Instances.All(r)
	sizes := map[string]commitment.Size{}
	for _, vm := range vms {
		sizes[vm.ID] = commitment.Size{Cores: float64(vm.Cores), Stopped: strings.EqualFold(vm.Status, "stopped")}
	}
	return sizes
}

func asLinks(links []infra.Link) []finops.Link {
	return lists.Map(links, func(l infra.Link) finops.Link { return finops.Link(l) })
}
