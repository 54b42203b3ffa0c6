package finops

import (
	"context"
	"slices"
	"strings"

	"yclens/finops/store"
	"yclens/internal/filter"
	"yclens/internal/op"
)

// filter turns the names in a filter into the ids that the caller may see. Each term must mean something known.
func (v *view) filter(ctx context.Context, text string) (f store.Filter, err error) {
	terms, err := filter.Parse(text)
	if err != nil {
		return nil, err
	}
	for _, t := range terms {
		d, err := v.dimension(t.Key)
		if err != nil {
			return nil, err
		}
		condition := store.Condition{Dimension: d, Exclude: t.Exclude}
		if t.Pattern {
			condition = v.matching(d, t)
			err = v.checkPattern(ctx, condition, t.Value)
		} else {
			condition.Values, err = v.values(ctx, d, t.Value)
		}
		if err != nil {
			return nil, err
		}
		f = withTerm(f, condition)
	}
	return f, nil
}

// withTerm adds the condition of one term. Terms with the same key and sign are alternatives.
func withTerm(f store.Filter, term store.Condition) store.Filter {
	at := slices.IndexFunc(f, func(c store.Condition) bool { return c.Dimension == term.Dimension && c.Exclude == term.Exclude })
	if at < 0 {
		return append(f, term)
	}
	f[at].Values, f[at].Patterns = append(f[at].Values, term.Values...), append(f[at].Patterns, term.Patterns...)
	return f
}

// matching returns the condition for everything whose id or name fits a term, in any letter case.
func (v *view) matching(d store.Dimension, t filter.Term) store.Condition {
	c := store.Condition{Dimension: d, Exclude: t.Exclude}
	dimension, isDerived := v.derived[d]
	_, isFixed := fixedDimension(string(d))
	switch {
	case isNone(t.Value):
		c.Values = []string{""}
	case isDerived && !t.Pattern:
		c.Values = []string{dimension.canonical(t.Value)}
	case isFixed && d != store.Resource && !isDerived:
		t.Value = normaliseName(t.Value)
		fits := t.Matcher()
		for _, entry := range v.dictionary.Entries[d] {
			if fits(entry.ID) || entry.Name != "" && fits(normaliseName(entry.Name)) {
				c.Values = append(c.Values, entry.ID)
			}
		}
	default:
		c.Patterns = []store.Pattern{{t.Value}}
		if t.Pattern {
			c.Patterns[0] = strings.Split(t.Value, "*")
		}
		c.Values = v.directory.idsFitting(d, t.Matcher())
	}
	return c
}

// checkPattern refuses a pattern that nothing fits.
func (v *view) checkPattern(ctx context.Context, c store.Condition, text string) (err error) {
	if len(c.Values) > 0 {
		return nil
	}
	d, bare := c.Dimension, strings.ReplaceAll(text, "*", "")
	known := v.names(d)
	if len(c.Patterns) > 0 {
		if found, err := v.snapshot.Values(ctx, v.scope, d, c.Patterns[0], 1); err != nil || len(found) > 0 {
			return err
		}
		if d == store.Resource || d == workload {
			if found, err := v.resources(ctx, store.ResourceQuery{Fitting: c.Patterns[0], Limit: 1}); err != nil || d == store.Resource && len(found) > 0 {
				return err
			}
			known = v.directory.names(d)
		}
		if len(known) == 0 {
			if known, err = v.snapshot.ValuesNear(ctx, v.scope, d, bare); err != nil {
				return err
			}
		}
	}
	return withNearest(op.Invalid("no billed %s matches %q", d, op.Shorten(text, 60)), bare, known)
}
