package finops

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/shopspring/decimal"

	"yclens/finops/store"
	"yclens/internal/lists"
	"yclens/internal/op"
)

// A billedUse is one resource's charges for one SKU that a scenario touches.
type billedUse struct {
	store.Row
	billedSKU
	resource string
	product  product
}

type billedSKU struct{ account, currency, sku string }

// A repricing is the charges of one resource in one variant, which can only change together.
type repricing struct {
	resource, variant, currency string
	uses                        []billedUse

	// These are before grants. freed is the part of the use that a commitment paid for and would no longer cover.
	billed, repriced, freed decimal.Decimal
	unchanged               bool
	obstacle, obstacleSKU   string // why it could not be priced, and in which of its SKUs
}

// A whatIf prices one scenario on one selection.
type whatIf struct {
	scenario
	v *view
	s selection

	// newPrices has, for a billed SKU, the mean price of its counterpart on the days of use.
	newPrices map[billedSKU]decimal.Decimal
	cores     map[string]float64 // of the VMs that the inventory knows
	runtimes  map[string]runtime
	// localDisks has the database hosts that are billed in full while they are stopped.
	localDisks map[string]bool
	// guessedHours counts the machines whose present hours could not be told for certain.
	guessedHours int
	notes        []string
}

// reprice reads the charges of some SKUs by resource, and prices them again.
func (w *whatIf) reprice(ctx context.Context, call *op.Call, d Deps, skus, localDiskSKUs []string) ([]*repricing, error) {
	result, err := w.v.sum(ctx, narrowed(w.s.query(w.s.days, store.Account, store.Resource, store.SKU), store.Only(store.SKU, slices.Concat(skus, localDiskSKUs)...)))
	if err != nil {
		return nil, err
	}
	type key struct{ account, currency, resource, variant, sku string }
	var all []*repricing
	groups, machines := map[key]*repricing{}, map[string]bool{}
	for _, row := range result.Rows {
		use := billedUse{row, billedSKU{row.Keys[0], row.Currency, row.Keys[2]}, row.Keys[1], productOf[row.Keys[2]]}
		if slices.Contains(localDiskSKUs, use.sku) && use.resource != "" {
			w.localDisks[use.resource] = true
		}
		if !w.touches(use.product) {
			continue
		}
		k := key{use.account, use.currency, use.resource, use.product.variant, ""}
		if use.resource == "" { // those charges are of many resources
			k.sku = use.sku
		} else if use.product.coreFraction() > 0 {
			machines[use.resource] = true
		}
		if groups[k] == nil {
			groups[k] = &repricing{resource: use.resource, variant: use.product.variant, currency: use.currency}
			all = append(all, groups[k])
		}
		groups[k].uses = append(groups[k].uses, use)
	}
	if err := w.readPrices(ctx, call, d, lists.Filter(skus, func(id string) bool { return w.instead(productOf[id]) != productOf[id] })); err != nil {
		return nil, err
	}
	if len(machines) > 0 && (w.limitsHours || w.platform != "") {
		cpuSKUs := lists.Filter(skus, func(id string) bool { return productOf[id].coreFraction() > 0 })
		if w.runtimes, err = w.v.runtimes(ctx, w.s, slices.Sorted(maps.Keys(machines)), cpuSKUs); err != nil {
			return nil, err
		}
		w.cores = d.coresOfVMs(ctx, call)
	}
	for _, r := range all {
		w.price(r)
	}
	return all, nil
}

func (d Deps) coresOfVMs(ctx context.Context, call *op.Call) map[string]float64 {
	cores := map[string]float64{}
	if d.Inventory == nil {
		return cores
	}
	ctx, cancel := context.WithTimeout(ctx, directoryTimeout)
	defer cancel()
	for id, size := range d.Inventory.Sizes(ctx, call) {
		cores[id] = size.Cores
	}
	return cores
}

// readPrices takes the prices of the days on which the SKUs were used, so that a later price rise is not counted against the change.
func (w *whatIf) readPrices(ctx context.Context, call *op.Call, d Deps, skus []string) error {
	if len(skus) == 0 {
		return nil
	}
	q := narrowed(w.s.query(w.s.days, store.Account, store.SKU), store.Only(store.SKU, skus...))
	q.Grain = store.Daily
	result, err := w.v.sum(ctx, q)
	if err != nil {
		return err
	}
	tariffs := map[billedSKU]map[string]Price{} // by account and currency
	costs, quantities, unpriced := map[billedSKU]decimal.Decimal{}, map[billedSKU]decimal.Decimal{}, map[billedSKU]bool{}
	for _, row := range result.Rows {
		payer, billed := billedSKU{row.Keys[0], row.Currency, ""}, billedSKU{row.Keys[0], row.Currency, row.Keys[1]}
		if tariffs[payer] == nil {
			t, err := d.tariff(ctx, call, payer.currency, payer.account)
			if err != nil {
				return err
			}
			if t.note != "" && !slices.Contains(w.notes, t.note) {
				w.notes = append(w.notes, t.note)
			}
			tariffs[payer] = map[string]Price{}
			for _, p := range t.prices {
				tariffs[payer][p.ID] = p
			}
		}
		target := tariffs[payer][w.instead(productOf[billed.sku]).sku()]
		version, _ := target.versionsAt(row.Day.Time())
		if version.unitPrice().IsZero() { // it was not yet sold
			version, _ = target.versionsAt(call.Now)
		}
		unpriced[billed] = unpriced[billed] || version.unitPrice().IsZero() || row.Unit != "" && row.Unit != target.Unit
		costs[billed], quantities[billed] = costs[billed].Add(row.Quantity.Mul(version.unitPrice())), quantities[billed].Add(row.Quantity)
	}
	for billed, quantity := range quantities {
		if !unpriced[billed] && quantity.IsPositive() {
			w.newPrices[billed] = Divide(costs[billed], quantity)
		}
	}
	return nil
}

func (w *whatIf) price(r *repricing) {
	kept, all := w.keptHours(r), decimalOf(1)
	r.unchanged = true
	if !w.fitsPlatform(r) {
		r.obstacle, r.obstacleSKU = "no such size", r.uses[0].sku
	}
	for _, use := range r.uses {
		billed, share := use.On(store.BeforeGrants), all
		if use.product.isCompute() {
			share = kept
		}
		// FOCUS shows what a commitment covered as amortization, and Yandex Cloud as a credit.
		covered := decimal.Max(use.CUD.Neg(), use.Amortization, decimal.Zero)
		r.billed = r.billed.Add(billed)
		target := w.instead(use.product)
		if target == use.product {
			r.repriced, r.freed = r.repriced.Add(billed.Mul(share)), r.freed.Add(covered.Mul(all.Sub(share)))
			r.unchanged = r.unchanged && share.Equal(all)
			continue
		}
		r.unchanged = false
		price, listed := w.newPrices[use.billedSKU]
		switch {
		case target.sku() == "":
			r.obstacle, r.obstacleSKU = "not offered", use.sku
		case r.obstacle != "":
		case use.Quantity.IsZero() && !use.Cost.IsZero():
			r.obstacle, r.obstacleSKU = "no quantity", use.sku
		case !listed:
			r.obstacle, r.obstacleSKU = "no price", use.sku
		}
		cost := use.Quantity.Mul(price).Add(use.Cost.Sub(use.MeteredCost))
		if use.Cost.IsPositive() { // other discounts keep their rate
			cost = Divide(cost.Mul(billed.Sub(use.CUD)), use.Cost)
		}
		r.repriced, r.freed = r.repriced.Add(cost.Mul(share)), r.freed.Add(covered)
	}
}

// keptHours is the share of its present hours that a machine would still run.
func (w *whatIf) keptHours(r *repricing) decimal.Decimal {
	if !w.limitsHours || w.localDisks[r.resource] || !slices.ContainsFunc(r.uses, func(u billedUse) bool { return u.product.isCompute() }) {
		return decimalOf(1)
	}
	used, cores := w.runtimes[r.resource], w.cores[r.resource]
	if cores == 0 {
		cores = used.fewestCores()
		if slices.ContainsFunc(r.uses, func(u billedUse) bool { return u.product.isVMCompute() }) {
			w.guessedHours++
		}
	}
	now := used.weeklyHours(cores, w.s.loaded.Within(w.s.days.Through(w.s.finished)))
	if now <= w.weeklyHours+0.01 { // quantities are rounded
		return decimalOf(1)
	}
	return Divide(decimal.NewFromFloat(w.weeklyHours), decimal.NewFromFloat(now).Round(2))
}

// fitsPlatform reports whether the new platform offers the VM's size, as far as the bill and the inventory tell it.
func (w *whatIf) fitsPlatform(r *repricing) bool {
	var cpu, ram, gpu float64
	vm := VM{Platform: w.platform}
	for _, use := range r.uses {
		switch quantity := use.Quantity.InexactFloat64(); {
		case !use.product.isVMCompute() || w.instead(use.product).variant == use.product.variant:
		case use.product.part == ramPart:
			ram += quantity
		case use.product.part == gpuPart:
			gpu += quantity
		default:
			cpu, vm.CoreFraction = cpu+quantity, use.product.coreFraction()
		}
	}
	if cpu <= 0 || ram <= 0 || r.resource == "" {
		return true
	}
	cores := w.cores[r.resource]
	if cores == 0 {
		cores = w.runtimes[r.resource].fewestCores()
	}
	vm.Cores, vm.MemoryGB, vm.GPUs = int64(cores), ram/cpu*cores, int64(math.Round(gpu/cpu*cores))
	vm.MemoryGB = math.Round(vm.MemoryGB*4) / 4
	// A VM that was resized in the period has no one size. Only one that existed on its own platform is judged.
	was := vm
	was.Platform = r.variant
	return vm.exists() || !was.exists()
}
