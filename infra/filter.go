package infra

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"yclens/internal/filter"
	"yclens/internal/lists"
	"yclens/internal/op"
)

// A condition keeps the resources whose column has one of some values or, if it excludes, none of them.
type condition struct {
	// argument names it in errors.
	argument string
	column   *column
	values   []wanted
	exclude  bool
	// lenient makes a value that matches nothing only a note, if another value does match.
	lenient bool
}

// holds is false for a resource whose column could not be read, since that is neither set nor empty.
func (c *condition) holds(rec *record) bool {
	f := c.column.of(rec)
	return f != nil && c.exclude != slices.ContainsFunc(c.values, func(w wanted) bool { return w.matches(rec, f) })
}

// isOpen reports whether the resources that pass can differ in the column, which is then worth showing.
func (c *condition) isOpen() bool {
	return !c.lenient && (c.exclude || len(c.values) > 1 || c.values[0].term.Pattern)
}

func (q *query) addShortcuts(given shortcuts) error {
	add := func(argument string, c *column, values []wanted) {
		q.conditions = append(q.conditions, &condition{argument: argument, column: c, values: values, lenient: true})
	}
	if len(given.names) > 0 {
		add("name", q.all[0], lists.Map(given.names, wantName))
	}
	byKey := map[string][]wanted{}
	for _, label := range given.labels {
		key, _, _ := splitLabel(label)
		byKey[key] = append(byKey[key], wantLabel(label))
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		add("label", q.label(key), byKey[key])
	}
	for _, f := range append(given.fields, fieldShortcut{name: "status", values: given.status}) {
		for _, text := range f.values {
			if err := q.addTerm(f.name, filter.Term{Key: f.name, Value: text}, true); err != nil {
				return err
			}
		}
	}
	return nil
}

func (q *query) addFilter(text string) error {
	terms, err := filter.Parse(text)
	if err != nil {
		return err
	}
	for _, t := range terms {
		if err := q.addTerm("filter", t, false); err != nil {
			return err
		}
	}
	return nil
}

func (q *query) addTerm(argument string, t filter.Term, lenient bool) error {
	c, err := q.named(argument, t.Key)
	if err != nil {
		return err
	}
	w, err := q.want(c, t)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(q.conditions, func(other *condition) bool {
		return other.column == c && other.exclude == t.Exclude && other.lenient == lenient
	})
	if at < 0 {
		at = len(q.conditions)
		q.conditions = append(q.conditions, &condition{argument: c.name + textIf(!lenient, " in filter"), column: c, exclude: t.Exclude, lenient: lenient})
	}
	q.conditions[at].values = append(q.conditions[at].values, w)
	return nil
}

// narrowFolders applies the conditions on the folder before anything is read, so that other folders are not read at all.
func (q *query) narrowFolders() error {
	isOnFolder := func(c *condition) bool { return c.column.name == "folder" }
	for _, c := range lists.Filter(q.conditions, isOnFolder) {
		var named []*record
		for _, w := range c.values {
			found, err := q.r.foldersMatching(c.argument, w.term)
			if err != nil {
				return err
			}
			named = append(named, found...)
		}
		q.r.chosen = lists.Filter(q.r.chosen, func(folder *record) bool { return slices.Contains(named, folder) != c.exclude })
	}
	q.conditions = slices.DeleteFunc(q.conditions, isOnFolder)
	return nil
}

func (r *Reader) foldersMatching(argument string, t filter.Term) ([]*record, error) {
	if !t.Pattern {
		return r.resolveEach(argument, "folder", op.List{t.Value}, r.visible)
	}
	matches := t.Matcher()
	found := lists.Filter(r.visible, func(folder *record) bool { return matches(folder.Name) || matches(folder.ID) })
	if len(found) == 0 {
		return nil, r.notFound(argument, "folder", t.Value, lists.Map(r.visible, (*record).Title))
	}
	return found, nil
}

// keep returns the records that pass the conditions on joined columns, or else those on the other columns.
// If the records are all that there are, it also checks the conditions' values against them.
func (q *query) keep(records []*record, joined, complete bool, reply *op.Reply) ([]*record, error) {
	kept := records
	for _, c := range lists.Filter(q.conditions, func(c *condition) bool { return (c.column.join != nil) == joined }) {
		if complete && len(records) > 0 {
			if err := q.checkValues(c, records, reply); err != nil {
				return nil, err
			}
		}
		kept = lists.Filter(kept, c.holds)
	}
	return kept, nil
}

// checkValues refuses a value that means nothing, since it would give too few resources or, when it excludes, too many.
func (q *query) checkValues(c *condition, records []*record, reply *op.Reply) error {
	var unknown []wanted
	for i, w := range c.values {
		if !w.wellFormed && !isUsed(c.column, w, records) && !q.isValid(c, w) {
			unknown = append(unknown, w)
			reply.Note("Value %d of %s matches no %s here.", i+1, c.argument, q.kind.noun)
		}
	}
	if len(unknown) == 0 || c.lenient && len(unknown) < len(c.values) {
		return nil
	}
	var inUse []string
	for _, rec := range records {
		for _, v := range cmp.Or(c.column.of(rec), &field{}).values {
			inUse = append(inUse, q.r.valueText(v, rec.FolderID))
		}
	}
	inUse = lists.Filter(inUse, func(text string) bool {
		return !strings.HasSuffix(text, notVisible) && !strings.HasSuffix(text, notRead)
	})
	given := unknown[0].term.Value
	hint := nearestHint(c.argument, given, inUse)
	if isName := c.column.onlyReferences || c.column.name == "name" || c.column.name == "id"; !isName && len(op.Near(given, inUse)) == 0 {
		hint = "Check " + c.argument + ". In use: " + op.Candidates(given, inUse) + "."
	}
	return op.Errorf(op.NotFound, "no %s here has that %s", q.kind.noun, c.column.name).WithHint("%s", hint)
}

func isUsed(c *column, w wanted, records []*record) bool {
	return slices.ContainsFunc(records, func(rec *record) bool { f := c.of(rec); return f != nil && w.matches(rec, f) })
}

// isValid reports whether a value that no listed resource has is one that a resource could have. It then gives an empty list.
func (q *query) isValid(c *condition, w wanted) bool {
	matches := w.term.Matcher()
	if slices.ContainsFunc(q.kind.values[c.column.name], matches) {
		return true
	}
	for _, k := range c.column.kinds {
		if k.scope != inAnyScope && !q.r.may(k) {
			continue
		}
		if others, _ := q.r.Everywhere().recordsUnchecked(k); slices.ContainsFunc(others, func(other *record) bool { return matches(other.Name) || matches(other.ID) }) {
			return true
		}
	}
	if q.kind.scope != inFolder || len(q.r.chosen) == len(q.r.visible) || c.column.name == "name" || c.column.name == "id" {
		return false
	}
	elsewhere, _ := q.r.Everywhere().recordsUnchecked(q.kind)
	return isUsed(c.column, w, elsewhere)
}
