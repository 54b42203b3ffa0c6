package finops

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"yclens/internal/op"
)

// A spare is a shared argument that an operation has no use for. A model sends it all the same, having seen it
// on the others, so it gets an answer; it stays out of the definition, where it would cost tokens in every conversation.
type spare struct {
	as      string   // the operation's own argument that means the same
	implied []string // values that ask for what the operation does anyway
	instead string   // the hint for any other value
}

var (
	ownOfBudget = spare{instead: "Each budget has its own period, scope and basis, so give no arguments. cost_forecast takes these."}
	noAmounts   = spare{instead: "cost_scope describes all that is loaded; narrow it with list and query. cost_breakdown gives amounts."}
	notOurSpend = spare{instead: "List prices are found by query, and are for a month. cost_breakdown with by=sku gives our own spend and unit prices."}
)

var spares = map[string]map[string]spare{
	"cost_anomalies": {"by": {
		implied: []string{"service", "folder", "sku", "resource"},
		instead: "Each anomaly names its service, folder, SKU and resource; narrow by anything else with filter.",
	}},
	"cost_allocation": {"by": {as: "label"}},
	"cost_statement":  {"basis": {implied: []string{"net"}, instead: "Leave it out: a statement has the gross amount, each credit and the net total."}},
	"cost_scope":      {"by": {as: "list"}, "top": {as: "limit"}, "period": noAmounts, "filter": noAmounts, "basis": noAmounts},
	"cost_budgets": {
		"period": {implied: []string{"mtd"}, instead: ownOfBudget.instead},
		"filter": ownOfBudget, "by": ownOfBudget, "top": ownOfBudget, "basis": ownOfBudget,
	},
	"cost_savings": {
		"period": {implied: []string{"mtd"}, instead: "Leave it out: savings are for a month at the present rate."},
		"basis":  {implied: []string{"before_grants"}, instead: "Leave it out: savings are before grants."},
		"by":     {implied: []string{"resource"}, instead: "Each finding names its kind, folder and owner; narrow with folder or kind."},
	},
	"cost_price": {"period": notOurSpend, "filter": notOurSpend, "by": notOurSpend, "basis": notOurSpend},
}

// withSpares makes the operations that have spare arguments answer to them.
func withSpares(operations []*op.Operation) []*op.Operation {
	for i, o := range operations {
		if spares[o.Name] != nil {
			operations[i] = o.Rewriting(func(args json.RawMessage) (json.RawMessage, error) { return settleSpares(o.Name, args) })
		}
	}
	return operations
}

// settleSpares renames, drops or refuses the spare arguments of a call.
func settleSpares(operation string, args json.RawMessage) (json.RawMessage, error) {
	var given map[string]json.RawMessage
	if json.Unmarshal(args, &given) != nil {
		return args, nil // the operation says what is wrong with them
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		s, isSpare := spares[operation][name]
		switch value := bare(given[name]); {
		case !isSpare:
			continue
		case value == "", slices.Contains(s.implied, value):
		case s.as == "":
			return nil, op.Invalid("%s does not take %s=%s", operation, name, op.Shorten(value, 60)).WithHint("%s", s.instead)
		case bare(given[s.as]) == "":
			given[s.as] = given[name]
		case strings.TrimPrefix(value, s.as+".") != bare(given[s.as]):
			return nil, op.Invalid("%s and %s differ", name, s.as).WithHint("Give only %s.", s.as)
		}
		delete(given, name)
	}
	return json.Marshal(given)
}

// bare returns a single value, or a list of one, as lower-case text.
func bare(value json.RawMessage) string {
	if string(value) == "null" {
		return ""
	}
	return strings.ToLower(strings.Trim(string(value), `[]" `))
}
