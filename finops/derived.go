package finops

import (
	"context"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"yclens/finops/store"
	"yclens/internal/filter"
	"yclens/internal/lists"
	"yclens/internal/op"
)

// ruleWorkload stands for workload in the config's filters. They see the whole inventory, so that a team's
// charges do not depend on who asks.
const ruleWorkload store.Dimension = "workload in rules"

// A derived dimension is one from the config, with the names in its filters turned into ids.
type derived struct {
	store.Rules
	shared []store.Filter
}

// foldValue puts a value in lower case as ClickHouse does, which strings.ToLower does not for İ and a final Σ.
func foldValue(text string) string { return cases.Lower(language.Und).String(strings.TrimSpace(text)) }

// spellings maps each value that the config mentions, folded, to the spelling that replies show.
func (d DimensionConfig) spellings() map[string]string {
	spellings := map[string]string{}
	for _, rule := range slices.Backward(d.Rules) {
		spellings[foldValue(rule.Value)] = strings.TrimSpace(rule.Value)
	}
	for value, aliases := range d.Aliases {
		for _, spelling := range append([]string{value}, aliases...) {
			spellings[foldValue(spelling)] = strings.TrimSpace(value)
		}
	}
	return spellings
}

// canonical returns the value that a text stands for.
func (d derived) canonical(text string) string {
	if value, ok := d.Spellings[foldValue(text)]; ok {
		return value
	}
	if isNone(text) {
		return ""
	}
	return foldValue(text)
}

// applyConfig gives the view the dimensions and budgets that a question mentions, and the dimensions that their filters use.
// The view must not be restricted yet.
func (v *view) applyConfig(ctx context.Context, call *op.Call, m mentions) error {
	var budgets []BudgetConfig
	if m.budgets {
		budgets = v.config.Budgets
	}
	filters := lists.Map(budgets, func(b BudgetConfig) string { return b.Filter })
	names := lists.Unique(append(m.dimensionsOf(v.config.Config), v.config.usedBy(filters)...))
	for i := 0; i < len(names); i++ {
		config := v.config.Dimensions[names[i]]
		own := slices.Concat(config.ruleFilters(), config.Shared)
		names, filters = lists.Unique(append(names, v.config.usedBy(own)...)), append(filters, own...)
		v.derived[store.Dimension(names[i])] = derived{Rules: store.Rules{Spellings: config.spellings()}}
	}
	everyone := *v
	if v.needsDirectory(termsOf(filters...)) {
		if err := v.openRuleDirectory(ctx, call, &everyone); err != nil {
			return err
		}
	}
	for _, name := range names {
		config, d := v.config.Dimensions[name], v.derived[store.Dimension(name)]
		for _, text := range config.From {
			label, _ := labelNamed(text)
			d.Labels = append(d.Labels, label)
		}
		for _, rule := range config.Rules {
			d.Rules.Rules = append(d.Rules.Rules, store.Rule{Filter: everyone.ruleFilter(rule.Filter), Value: d.canonical(rule.Value)})
		}
		d.shared = lists.Map(config.Shared, everyone.ruleFilter)
		v.derived[store.Dimension(name)], v.snapshot = d, v.snapshot.Defining(store.Dimension(name), &d.Rules)
	}
	v.budgetFilters = make(map[string]store.Filter, len(budgets))
	for _, b := range budgets {
		v.budgetFilters[b.Name] = everyone.ruleFilter(b.Filter)
	}
	return nil
}

// openRuleDirectory gives everyone, the view in which the config's filters are read, the whole inventory.
func (v *view) openRuleDirectory(ctx context.Context, call *op.Call, everyone *view) error {
	call.InputFailed() // what the server reads for itself is not among the call's inputs, so the reply must be built anew
	everyone.directory = v.readDirectory(ctx, &op.Call{
		ID: call.ID, Now: call.Now, Started: call.Started, Cache: call.Cache, May: func(string) bool { return true },
	})
	v.snapshot = v.snapshot.Defining(ruleWorkload, everyone.workloads())
	v.keyParts = append(v.keyParts, everyone.directory.key)
	if len(everyone.directory.Gaps) == 0 {
		return nil
	}
	// A rule that fails to match lets a later one give the charge to another team.
	if len(call.Scope.Dimensions) > 0 {
		return op.Errorf(op.Unavailable, "this role's costs are chosen by rules that name resources, and the inventory cannot be read whole").
			WithHint("Try again later. If it lasts, an administrator can see the cause with yclens doctor.")
	}
	v.caveats = append(v.caveats, "The inventory could not be read whole, so rules that name resources or workloads may have missed charges.")
	return nil
}

// ruleFilter reads a filter of the config. Unlike in a question, a name stands for everything that has it, which may be nothing.
func (v *view) ruleFilter(text string) (f store.Filter) {
	for _, t := range termsOf(text) {
		d, _ := v.config.dimensionNamed(t.Key)
		condition := v.matching(d, t)
		if d == workload {
			condition.Dimension = ruleWorkload
		}
		f = withTerm(f, condition)
	}
	return f
}

// limitToValues narrows the view to the values that a role may see.
func (v *view) limitToValues(limit op.DimensionLimit) error {
	name := store.Dimension(limit.Name)
	d, defined := v.derived[name]
	if !defined {
		return op.Errorf(op.Denied, "the role is limited by the dimension %s, which the config no longer has", name)
	}
	values := lists.Unique(lists.Map(limit.Values, d.canonical))
	// With two limits on one dimension, the reply names the values that both allow.
	values = lists.Filter(values, func(value string) bool { return v.scope.Filter.MayKeep(name, value) })
	v.scope = store.Scope{Filter: v.scope.Filter.And(store.Only(name, values...))}
	v.limits[name] = lists.Map(values, v.namer(name))
	return nil
}

// derivedValues returns values of a dimension of the config that a filter may name: all, or if they are many, those most like a text.
func (v *view) derivedValues(ctx context.Context, name store.Dimension, text string) ([]string, error) {
	values, err := v.snapshot.ValuesNear(ctx, v.scope, name, text)
	if v.scope.All {
		values = slices.Concat(values, slices.Collect(maps.Values(v.derived[name].Spellings)))
	}
	for _, c := range v.scope.Filter {
		if c.Dimension == name {
			values = slices.Concat(values, c.Values)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(values))), err
}

// termsOf returns the terms of those filters that can be read.
func termsOf(filters ...string) (all []filter.Term) {
	for _, text := range filters {
		terms, _ := filter.Parse(text)
		all = append(all, terms...)
	}
	return all
}
