package finops

import (
	"encoding/json"
	"slices"
	"strings"

	"yclens/internal/filter"
	"yclens/internal/op"
)

// mentions are what a question names. The view defines only that, since workloads and some rules need the inventory.
type mentions struct {
	// terms are those of its filters, and one without a value for each thing that it splits by.
	terms []filter.Term
	// allDimensions stands for every dimension of the config.
	allDimensions bool
	budgets       bool
	unit          string
}

// mentionsIn finds them in an operation's input. All operations give these arguments the same names.
func mentionsIn(input any) (m mentions) {
	var args struct {
		By                                   op.List
		Filter, Shared, Label, List, ID, Per string
	}
	encoded, _ := json.Marshal(input) // it was read from JSON
	_ = json.Unmarshal(encoded, &args)
	m.terms, m.unit = termsOf(args.Filter, args.Shared), args.Per
	for _, key := range append(args.By, args.List, strings.TrimPrefix(args.Label, "label.")) {
		m.terms = append(m.terms, filter.Term{Key: key})
	}
	if args.ID != "" {
		m.terms = append(m.terms, filter.Term{Key: string(workload), Value: args.ID})
	}
	_, m.allDimensions = input.(scopeInput)
	return m
}

// dimensionsOf returns the names of the config's dimensions that are mentioned.
func (m mentions) dimensionsOf(c Config) []string {
	return slices.DeleteFunc(c.DimensionNames(), func(name string) bool {
		return !m.allDimensions && !slices.ContainsFunc(m.terms, func(t filter.Term) bool { return strings.EqualFold(t.Key, name) })
	})
}
