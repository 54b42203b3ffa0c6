package finops

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/shopspring/decimal"

	"yclens/finops/store"
	"yclens/internal/lists"
	"yclens/internal/op"
)

// sideRows is the length of the tables of what is not priced and what is untouched.
const sideRows = 4

// The reply is not cached, because it depends on prices and the inventory too.
func (d Deps) whatIfOperation() *op.Operation {
	return op.Define(Service, op.Def[whatIfInput]{
		Name: "cost_whatif", Risk: op.RiskRead, Run: d.whatIf,
		Description: "What a change would save: reprices our billed usage, by resource.",
		ExtraArgs: op.ExtraArgs{
			"basis": {Ignored: []string{string(store.BeforeGrants)}, Hint: "Savings are always before grants."},
			"by":    {Ignored: []string{string(store.Resource)}, Hint: "Savings are by resource; narrow by anything else with filter."},
		},
	})
}

type whatIfInput struct {
	Change op.List `json:"change" required:"true" desc:"preemptible, platform:standard-v3, hours:N (a week), disk:hdd, storage:cold"`
	Filter string  `json:"filter" desc:"e.g. folder=dev"`
	Period string  `json:"period" default:"30d"`
	Top    int     `json:"top" default:"10" min:"1" max:"100"`
}

// An outcome is a scenario's result in one currency. Every selected charge is in one of its three parts.
type outcome struct {
	changed, unpriced []*repricing
	untouched         map[string]decimal.Decimal // by SKU id
	committed         decimal.Decimal            // the part of untouched that is billed at committed prices
}

func (d Deps) whatIf(ctx context.Context, call *op.Call, in whatIfInput) (*op.Reply, error) {
	changes, err := parseScenario(in.Change)
	if err != nil {
		return nil, err
	}
	v, err := d.openView(ctx, call, mentionsIn(in))
	if err != nil {
		return nil, err
	}
	s, err := v.selection(ctx, selectionArgs{in.Period, rowArgs{in.Filter, string(store.BeforeGrants)}})
	if err != nil {
		return nil, err
	}
	bySKU, err := v.sum(ctx, s.query(s.days, store.SKU))
	if err != nil {
		return nil, err
	}
	w := &whatIf{scenario: changes, v: v, s: s, newPrices: map[billedSKU]decimal.Decimal{}, localDisks: map[string]bool{}}
	outcomes, err := w.outcomes(ctx, call, d, bySKU)
	if err != nil {
		return nil, err
	}
	head, longest := w.summary(bySKU, outcomes), 0
	for _, o := range outcomes {
		longest = max(longest, len(o.changed))
	}
	render := v.fitRows(min(in.Top, longest), []store.Dimension{store.Resource}, func(n int, names resourceNames) *op.Reply {
		reply := head.Clone()
		for _, currency := range currencies(outcomes) {
			outcomes[currency].addTables(reply, v, currency, n, names)
		}
		return reply
	})
	reply := render(nil)
	if v.inventory == nil {
		return reply, nil
	}
	if names := v.lookUpNames(ctx, call, reply, false); len(names) > 0 && call.Fits(render(names)) {
		return render(names), nil
	}
	return reply, nil
}

func (w *whatIf) outcomes(ctx context.Context, call *op.Call, d Deps, bySKU *store.Result) (map[string]*outcome, error) {
	outcomes := map[string]*outcome{}
	for currency := range bySKU.Totals {
		outcomes[currency] = &outcome{untouched: map[string]decimal.Decimal{}}
	}
	var touched, localDisks []string
	for _, row := range bySKU.Rows {
		id, o, amount := row.Keys[0], outcomes[row.Currency], row.On(store.BeforeGrants)
		p, known := productOf[id]
		if w.limitsHours && p.variant == "local-ssd" {
			localDisks = append(localDisks, id)
		}
		switch name := w.v.dictionary.Name(store.SKU, id); {
		case known && w.touches(p):
			touched = append(touched, id)
		case !known && w.mayTouch(name):
			o.unpriced = append(o.unpriced, &repricing{billed: amount, obstacle: "unknown SKU", obstacleSKU: id})
		case isCommittedName(name):
			o.committed = o.committed.Add(amount)
			fallthrough
		default:
			o.untouched[id] = amount
		}
	}
	var all []*repricing
	if len(touched) > 0 {
		var err error
		if all, err = w.reprice(ctx, call, d, slices.Compact(slices.Sorted(slices.Values(touched))), localDisks); err != nil {
			return nil, err
		}
	}
	for _, r := range all {
		switch o := outcomes[r.currency]; {
		case r.obstacle != "":
			o.unpriced = append(o.unpriced, r)
		case r.unchanged:
			for _, use := range r.uses {
				o.untouched[use.sku] = o.untouched[use.sku].Add(use.On(store.BeforeGrants))
			}
		default:
			o.changed = append(o.changed, r)
		}
	}
	for _, o := range outcomes {
		slices.SortStableFunc(o.changed, func(a, b *repricing) int { return b.saving().Abs().Cmp(a.saving().Abs()) })
		slices.SortStableFunc(o.unpriced, func(a, b *repricing) int { return b.billed.Cmp(a.billed) })
	}
	return outcomes, nil
}

func (r *repricing) saving() decimal.Decimal { return r.billed.Sub(r.repriced) }

func sumOver(all []*repricing, amount func(*repricing) decimal.Decimal) decimal.Decimal {
	return decimal.Sum(decimal.Zero, lists.Map(all, amount)...)
}

func billedOf(all []*repricing) decimal.Decimal {
	return sumOver(all, func(r *repricing) decimal.Decimal { return r.billed })
}

func (o *outcome) saving() decimal.Decimal { return sumOver(o.changed, (*repricing).saving) }

func (o *outcome) freed() decimal.Decimal {
	return sumOver(o.changed, func(r *repricing) decimal.Decimal { return r.freed })
}

func (o *outcome) untouchedTotal() decimal.Decimal {
	return decimal.Sum(decimal.Zero, slices.Collect(maps.Values(o.untouched))...)
}

// summary is the reply without its tables.
func (w *whatIf) summary(bySKU *store.Result, outcomes map[string]*outcome) *op.Reply {
	v, s := w.v, w.s
	reply := v.newReply(s.days, s.basis)
	reply.Fact("billed", totals(bySKU, s.basis))
	v.noteDays(reply, s, s.days)
	noteUnfinished(reply, s.coverage, s.days)
	s.noteResourceGaps(reply, s.days, []store.Dimension{store.Resource})

	changed, unpriced := false, false
	for _, o := range outcomes {
		changed, unpriced = changed || len(o.changed) > 0, unpriced || len(o.unpriced) > 0
	}
	reply.Fact("affected", moneyOf(outcomes, func(o *outcome) decimal.Decimal { return billedOf(o.changed) }))
	reply.Fact("untouched", nonZero(moneyOf(outcomes, (*outcome).untouchedTotal)))
	if unpriced {
		reply.Fact("not_priced", moneyOf(outcomes, func(o *outcome) decimal.Decimal { return billedOf(o.unpriced) }))
		reply.Fact("complete", op.Flag(false))
	}
	if changed || !unpriced {
		reply.Estimate("total", moneyOf(outcomes, (*outcome).saving))
	}
	switch {
	case changed:
		reply.Note("total is the saving over the period, negative if it costs more, at those days' prices and discount rates.")
		reply.Notes = append(reply.Notes, w.risks()...)
	case !unpriced && s.count(s.days) > 0:
		reply.Note("The change applies to nothing that was selected, or is already made.")
	}
	if freed := nonZero(moneyOf(outcomes, (*outcome).freed)); len(freed) > 0 {
		reply.Estimate("high", moneyOf(outcomes, func(o *outcome) decimal.Decimal { return o.saving().Add(o.freed()) }))
		reply.Note("A commitment covered %s of this use and is charged even if unused, so that is not saved. high is for other machines taking it up.", freed)
	}
	if committed := nonZero(moneyOf(outcomes, func(o *outcome) decimal.Decimal { return o.committed })); len(committed) > 0 && w.disk+w.storage == "" {
		reply.Note("%s is billed as a commitment, which cannot be changed and could be left unused.", committed)
	}
	if changed && w.guessedHours > 0 {
		reply.Note("The size of %s is not known, so present hours are judged by the bill alone and may be overstated.", english.Plural(w.guessedHours, "VM", ""))
	}
	if len(w.localDisks) > 0 {
		reply.Note("Database hosts with local disks are billed while stopped, so they are untouched.")
	}
	reply.Notes = slices.Concat(reply.Notes, w.notes, v.warnings())
	return reply
}

func (o *outcome) addTables(reply *op.Reply, v *view, currency string, n int, names resourceNames) {
	keys, skuName := v.keyColumns([]store.Dimension{store.Resource}, names), v.namer(store.SKU)

	var rows [][]string
	billed, saved := NewAmountColumn(billedOf(o.changed)), NewAmountColumn(o.saving())
	for _, r := range RankRange(o.changed, 0, n) {
		rows = append(rows, keys.row([]string{r.resource}, r.variant, billed.Cell(r.billed), saved.Cell(r.saving())))
	}
	if name := RemainderRow(len(o.changed)-len(rows), billed, saved); name != "" {
		rows = append(rows, keys.remainderRow(name, "", FormatAmount(billed.Remainder), FormatAmount(saved.Remainder)))
	}
	reply.Table(currency, keys.header("now", "billed", "amount"), rows)

	rows, billed = nil, NewAmountColumn(billedOf(o.unpriced))
	for _, r := range RankRange(o.unpriced, 0, sideRows) {
		cells := []string{skuName(r.obstacleSKU), r.obstacle, billed.Cell(r.billed)}
		if len(r.uses) == 0 { // a whole SKU, not read by resource
			rows = append(rows, keys.remainderRow("", cells...))
		} else {
			rows = append(rows, keys.row([]string{r.resource}, cells...))
		}
	}
	if name := RemainderRow(len(o.unpriced)-len(rows), billed); name != "" {
		rows = append(rows, keys.remainderRow(name, "", "", FormatAmount(billed.Remainder)))
	}
	reply.Table("not_priced "+currency, keys.header("sku", "why", "billed"), rows)

	rows, billed = nil, NewAmountColumn(o.untouchedTotal())
	skus := slices.SortedFunc(maps.Keys(o.untouched), func(a, b string) int { return cmp.Or(o.untouched[b].Cmp(o.untouched[a]), strings.Compare(a, b)) })
	for _, id := range RankRange(skus, 0, sideRows) {
		rows = append(rows, []string{skuName(id), billed.Cell(o.untouched[id])})
	}
	if name := RemainderRow(len(skus)-len(rows), billed); name != "" {
		rows = append(rows, []string{name, FormatAmount(billed.Remainder)})
	}
	reply.Table("untouched "+currency, []string{"sku", "billed"}, rows)
}
