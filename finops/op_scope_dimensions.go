package finops

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"yclens/finops/period"
	"yclens/finops/store"
	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/words"
)

// coverageDays is how many of the latest days a dimension's coverage is measured on.
const coverageDays = 30

// addDimensions adds a table of the config's dimensions, and notes on what an administrator may want to mend.
func (v *view) addDimensions(ctx context.Context, reply *op.Reply, loaded period.Period) error {
	var rows [][]string
	recent := period.Period{From: max(loaded.From, loaded.To-coverageDays+1), To: loaded.To}
	for _, name := range v.config.DimensionNames() {
		d := store.Dimension(name)
		values, err := v.snapshot.Values(ctx, v.scope, d, store.Containing(""), maxListed)
		if err != nil {
			return err
		}
		all := store.Query{From: recent.From, To: recent.To}
		sums, err := v.sums(ctx, all, narrowed(all, store.Only(d, "")))
		if err != nil {
			return err
		}
		coverage := perCurrency(sums[0].Totals, func(currency string, total store.Total) string {
			return share(total.Cost.Sub(sums[1].Totals[currency].Cost), total.Cost)
		})
		rows = append(rows, []string{name, op.List(abbreviate(values, namesInOverview)).String(), coverage.String()})
		noteLookAlikes(reply, d, values)
		if err := v.noteIdleRules(ctx, reply, d); err != nil {
			return err
		}
	}
	if reply.Table("dimensions", []string{"dimension", "values", "coverage"}, rows); len(rows) > 0 {
		reply.Note("coverage is the percent of gross cost in %s that has a value.", recent)
	}
	return nil
}

// noteIdleRules names the labels, rules, shared filters and exclusions that match no charge, which is how a misspelt name shows.
func (v *view) noteIdleRules(ctx context.Context, reply *op.Reply, d store.Dimension) error {
	if !v.scope.All {
		return nil
	}
	config, dimension := v.config.Dimensions[string(d)], v.derived[d]
	texts := slices.Concat(config.ruleFilters(), config.Shared)
	filters := append(lists.Map(dimension.Rules.Rules, func(rule store.Rule) store.Filter { return rule.Filter }), dimension.shared...)
	for i, f := range slices.Clone(filters) { // a misspelt exclusion matches too much
		for _, c := range lists.Filter(f, func(c store.Condition) bool { return c.Exclude }) {
			c.Exclude = false
			texts, filters = append(texts, "what "+texts[i]+" excludes"), append(filters, store.Filter{c})
		}
	}
	for _, label := range dimension.Labels {
		texts, filters = append(texts, string(label)), append(filters, store.Filter{{Dimension: label, Values: []string{""}, Exclude: true}})
	}
	const firstMatch store.Dimension = "first match"
	// A query finds the filters that some charge matches first. Those that it hid get their turn in the next.
	for len(filters) > 0 {
		numbered := &store.Rules{}
		for i, f := range filters {
			numbered.Rules = append(numbered.Rules, store.Rule{Filter: f, Value: strconv.Itoa(i)})
		}
		matched, err := v.snapshot.Defining(firstMatch, numbered).Values(ctx, v.scope, firstMatch, store.Containing(""), len(filters))
		if err != nil {
			return err
		}
		if len(matched) == 0 {
			reply.Note("In the config of %s, no charge matches: %s.", d, strings.Join(abbreviate(texts, 5), "; "))
			break
		}
		for i := len(filters) - 1; i >= 0; i-- {
			if slices.Contains(matched, strconv.Itoa(i)) {
				texts, filters = slices.Delete(texts, i, i+1), slices.Delete(filters, i, i+1)
			}
		}
	}
	return nil
}

// noteLookAlikes points out values that may be spellings of one.
func noteLookAlikes(reply *op.Reply, d store.Dimension, values []string) {
	const mostCompared = 500 // each is compared with every other; so many values are not teams
	if len(values) > mostCompared {
		return
	}
	var groups []string
	for rest := slices.Clone(values); len(rest) > 0; {
		first := rest[0]
		alike := lists.Filter(rest, func(value string) bool { return looksLike(first, value) })
		if rest = slices.DeleteFunc(rest, func(value string) bool { return slices.Contains(alike, value) }); len(alike) > 1 {
			groups = append(groups, strings.Join(abbreviate(alike, 5), ", "))
		}
	}
	if len(groups) > 0 {
		reply.Note("Values of %s that look like one: %s. A dimension's aliases in the config join them.", d, strings.Join(abbreviate(groups, 5), "; "))
	}
}

// looksLike reports whether two names differ only in case, punctuation, alphabet or one typing error.
func looksLike(a, b string) bool {
	const shortestWithTypo = 6
	only := func(keep func(rune) bool, text string) string {
		return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !keep(r) }), "")
	}
	x, y := only(unicode.IsLetter, a), only(unicode.IsLetter, b)
	if only(unicode.IsDigit, a) != only(unicode.IsDigit, b) { // team-1 and team-2 are two teams
		return false
	}
	if words.IsCyrillic(x) != words.IsCyrillic(y) {
		return consonants(words.ToLatin(x)) == consonants(words.ToLatin(y))
	}
	// team-a and team-b differ in one letter too, but it stands alone.
	lettered := func(text string) bool {
		return slices.ContainsFunc(words.Split(text), func(word string) bool { return utf8.RuneCountInString(word) == 1 })
	}
	return x == y || min(utf8.RuneCountInString(x), utf8.RuneCountInString(y)) >= shortestWithTypo && !lettered(a) && levenshtein.ComputeDistance(x, y) == 1
}

// soundAlike drops what a Russian spelling of an English word does not keep.
var soundAlike = strings.NewReplacer("ck", "k", "c", "k", "x", "ks", "w", "v", "ph", "f", "a", "", "e", "", "i", "", "o", "", "u", "", "y", "")

func consonants(word string) string { return soundAlike.Replace(word) }
