package infra

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"yclens/internal/lists"
	"yclens/internal/op"
)

// A sum adds up one column.
type sum struct {
	amount float64
	costs  []Cost
	// unread is set if the column of some resource could not be read.
	unread bool
}

func (s *sum) add(f *field) {
	if f == nil {
		s.unread = true
		return
	}
	s.amount, s.costs = s.amount+f.amount, addCosts(s.costs, f.costs)
}

func (s sum) text(c *column, oneCurrency bool) string {
	const gigabyte = 1 << 30
	text := strconv.FormatFloat(s.amount, 'f', -1, 64)
	switch {
	case c.name == costField:
		text = costText(s.costs, oneCurrency)
	case c.scale == sizeScale && s.amount >= gigabyte: // in TB, the rounding would hide whole disks
		text = strconv.FormatFloat(math.Round(s.amount/gigabyte*10)/10, 'f', -1, 64) + "GB"
	case c.scale == sizeScale:
		text = SizeText(int64(s.amount))
	}
	switch {
	case s.unread && s.amount == 0:
		return notRead
	case s.unread:
		return text + " (in part)"
	}
	return text
}

// addTotals adds the sums over all matches, whatever part of them is shown.
func (q *query) addTotals(records []*record, reply *op.Reply) {
	for _, c := range q.sums() {
		var total sum
		for _, rec := range records {
			total.add(c.of(rec))
		}
		if c.name == costField {
			reply.Fact("total_"+c.name, moneyOf(total.costs))
		} else if total.amount > 0 && c.name != "size" { // every list has total_size
			reply.Fact("total_"+c.name, op.Text(total.text(c, true)))
		}
	}
}

// A groupKey is a value of a by column. id tells apart the resources that share a name.
type groupKey struct{ text, id string }

type group struct {
	keys  [maxGroupBy]groupKey
	first *record
	count int
	sums  []sum
}

// groupKeys appends the groups that a record belongs to under one column: one for each of its values.
func (q *query) groupKeys(keys []groupKey, c *column, rec *record) []groupKey {
	f := c.of(rec)
	switch {
	case f == nil:
		return append(keys, groupKey{text: notRead})
	case len(f.values) == 0:
		return append(keys, groupKey{text: cmp.Or(f.off, none)})
	}
	for _, v := range f.values {
		if other := q.r.referent(v, rec.FolderID); other != nil {
			keys = appendNew(keys, groupKey{v.text + other.Title(), other.ID})
		} else {
			keys = appendNew(keys, groupKey{text: q.r.valueText(v, rec.FolderID)})
		}
	}
	return keys
}

// groupsOf also reports whether some record is in several groups.
func (q *query) groupsOf(records []*record, sums []*column) (groups []*group, overlap bool) {
	byKeys := map[[maxGroupBy]groupKey]*group{}
	keys := [maxGroupBy][]groupKey{{{}}, {{}}}
	for _, rec := range records {
		for i, c := range q.by {
			keys[i] = q.groupKeys(keys[i][:0], c, rec)
			overlap = overlap || len(keys[i]) > 1
		}
		for _, first := range keys[0] {
			for _, second := range keys[1] {
				key := [maxGroupBy]groupKey{first, second}
				g := byKeys[key]
				if g == nil {
					g = &group{keys: key, first: rec, sums: make([]sum, len(sums))}
					byKeys[key], groups = g, append(groups, g)
				}
				g.count++
				for i, c := range sums {
					g.sums[i].add(c.of(rec))
				}
			}
		}
	}
	q.tellNamesakesApart(groups)
	return groups, overlap
}

func (q *query) tellNamesakesApart(groups []*group) {
	for i := range q.by {
		firstID, shared := map[string]string{}, map[string]bool{}
		for _, g := range groups {
			key := g.keys[i]
			firstID[key.text] = cmp.Or(firstID[key.text], key.id)
			shared[key.text] = shared[key.text] || firstID[key.text] != key.id
		}
		for _, g := range groups {
			if key := &g.keys[i]; shared[key.text] {
				key.text += " (" + key.id + ")"
			}
		}
	}
}

// sortedGroups orders groups as asked, then by falling count, then by their values.
func (q *query) sortedGroups(groups []*group, sums []*column) []*group {
	order := slices.Concat(q.order, []sortKey{{descending: true}}, lists.Map(q.by, func(c *column) sortKey { return sortKey{column: c} }))
	return sorted(groups, order, func(g *group, key sortKey) rank {
		if key.column == nil {
			return rank{amount: float64(g.count)}
		}
		if at := slices.Index(sums, key.column); at >= 0 {
			s := g.sums[at]
			if key.column.name == costField {
				return q.rankOf(new(costsField(s.costs, true)), "")
			}
			return rank{amount: s.amount}
		}
		found := q.rankOf(key.column.of(g.first), g.first.FolderID)
		found.text = g.keys[slices.Index(q.by, key.column)].text
		return found
	})
}

// groupedReply answers with a row for each group: its values, its count and its sums.
func (q *query) groupedReply(head *op.Reply, records []*record, page op.Page) (*op.Reply, error) {
	sums := q.sums()
	groups, overlap := q.groupsOf(records, sums)
	groups = q.sortedGroups(groups, sums)
	if overlap {
		head.Note("A resource with several values counts in the row of each, so the rows add up to more than the totals.")
	}
	totalCost, _ := head.Facts.Get("total_" + costField).(op.Money)
	var columns []tableColumn[*group]
	for i, c := range q.by {
		columns = append(columns, tableColumn[*group]{c.name, true, func(g *group) string { return g.keys[i].text }})
	}
	columns = append(columns, tableColumn[*group]{countColumn, true, func(g *group) string { return strconv.Itoa(g.count) }})
	for i, c := range sums {
		if slices.Contains(q.asked, c) || slices.ContainsFunc(groups, func(g *group) bool { return g.sums[i].amount != 0 }) {
			columns = append(columns, tableColumn[*group]{c.name, true, func(g *group) string { return g.sums[i].text(c, len(totalCost) == 1) }})
		}
	}
	return q.r.call.Paginate(page, len(groups), func(from, to int) *op.Reply {
		reply := head.Clone()
		if to-from < len(groups) {
			reply.Fact("groups", op.Count(len(groups)))
		}
		addColumns(reply, q.kind.noun, columns, groups[from:to])
		reply.NoteGaps(q.r.Gaps())
		return reply
	})
}
