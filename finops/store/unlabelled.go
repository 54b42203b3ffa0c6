package store

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
)

// needsUnlabelled reports whether the rollup by label can answer q but for the rows that lack the label.
func (q Query) needsUnlabelled() bool {
	labels, dimensions := q.labels(), q.dimensions()
	if len(labels) != 1 || slices.Contains(dimensions, SKU) || slices.Contains(dimensions, Resource) {
		return false
	}
	values, filtered := q.Filter[labels[0]]
	return !filtered || slices.Contains(values, "")
}

// groupsWithUnlabelled answers from the rollup by label, which has only labelled rows: the rest is the whole less those.
func (s *Snapshot) groupsWithUnlabelled(ctx context.Context, q Query) ([]Row, error) {
	label, wide := q.labels()[0], q
	wide.Filter = maps.Clone(q.Filter)
	delete(wide.Filter, label)
	if !slices.Contains(q.By, label) {
		wide.By = append(slices.Clone(q.By), label)
	}
	var labelled, rest []Row
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		labelled, err = s.groups(ctx, wide.labelTable(), wide, "1")
		return err
	})
	group.Go(func() (err error) {
		rest, err = s.wholes(ctx, wide)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, row := range labelled {
		rest = append(rest, row.takenFromUnlabelled(wide.By))
	}
	rows := append(labelled, rest...)
	if values, filtered := q.Filter[label]; filtered {
		at := slices.Index(wide.By, label)
		rows = slices.DeleteFunc(rows, func(row Row) bool { return !slices.Contains(values, row.Keys[at]) })
	}
	for i := range rows {
		rows[i].Keys = rows[i].Keys[:len(q.By)]
	}
	return merge(rows), nil
}

// wholes returns the groups of q as if no row had its label. Where the manifest has them, it needs no query.
func (s *Snapshot) wholes(ctx context.Context, q Query) ([]Row, error) {
	loads := s.Between(q.From, q.To)
	if !q.unfiltered() || len(q.By) > 1 || q.Grain != "" || slices.ContainsFunc(loads, func(l Load) bool { return len(l.Totals) > 1 }) {
		return s.groups(ctx, servicesTable, q, "1")
	}
	rows := make([]Row, 0, len(loads))
	for _, load := range loads {
		for currency, amounts := range load.Totals {
			rows = append(rows, Row{Currency: currency, Keys: []string{""}, Amounts: amounts, charges: load.Rows})
		}
	}
	return rows, nil
}

// takenFromUnlabelled returns what takes a labelled row out of its whole.
func (r Row) takenFromUnlabelled(by []Dimension) Row {
	r.Keys, r.charges = slices.Clone(r.Keys), -r.charges
	for i, dimension := range by {
		if dimension.isLabel() {
			r.Keys[i] = ""
		}
	}
	for _, field := range r.fields() {
		*field = field.Neg()
	}
	return r
}
