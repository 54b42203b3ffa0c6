package infra

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"yclens/internal/lists"
	"yclens/internal/op"
)

// A column is a field of a kind that filter, by, sort or show can name.
type column struct {
	// field is its declaration, without values.
	field
	// of returns a record's field, or nil if that could not be read.
	of func(*record) *field
	// A column that is not in the kind's listing comes from its details or from a join.
	inDetails bool
	join      *join
}

// A columnSet holds the columns of one kind during one call.
type columnSet struct {
	r    *Reader
	kind *kind
	all  []*column
	// parentArgument is the list's own name for the parent's column.
	parentArgument string
}

const labelPrefix = "label."

// declaredFields returns the kind's fields as an empty resource has them.
func (k *kind) declaredFields() fields {
	return k.show(reflect.New(k.itemType.Elem()).Interface().(item))
}

func (r *Reader) columnsOf(k *kind, parentArgument string) *columnSet {
	s := &columnSet{r: r, kind: k, parentArgument: parentArgument}
	s.addCommon()
	s.addDeclared(k.declaredFields(), column{})
	if k.detailsKind != nil {
		s.addDeclared(k.detailsKind.declaredFields(), column{inDetails: true})
	}
	for _, j := range r.estate.sources.joinsOf(k) {
		s.addDeclared(j.fields, column{join: j})
	}
	return s
}

// addCommon adds the columns that come from Resource.
func (s *columnSet) addCommon() {
	add := func(declared field, valueOf func(*record) value) {
		s.all = append(s.all, &column{field: declared, of: func(rec *record) *field { return withValues(declared, valueOf(rec)) }})
	}
	k := s.kind
	add(text("name"), func(rec *record) value { return value{text: rec.Title()} })
	add(text("id"), func(rec *record) value { return value{text: rec.ID} })
	if k.isInFolders() {
		add(text("folder"), func(rec *record) value { return value{text: s.r.FolderName(rec.FolderID)} })
	}
	if k.parent != nil {
		add(text(k.parent.noun), func(rec *record) value { return value{record: rec.parent} })
	}
	if len(k.statuses()) > 0 {
		add(text("status"), func(rec *record) value { return value{text: cmp.Or(rec.Status, rec.Health)} })
	}
	if slices.Contains(k.statuses(), "alive") || slices.Contains(k.statuses(), "healthy") {
		add(text("health"), func(rec *record) value { return value{text: rec.Health} })
	}
	s.all = append(s.all, &column{field: date("created", Resource{}.Created), of: func(rec *record) *field { return new(date("created", rec.Created)) }})
	s.all = append(s.all, s.labelColumn("labels", labelTexts))
}

func withValues(declared field, values ...value) *field {
	declared.values = slices.DeleteFunc(values, func(v value) bool { return v == value{} })
	return &declared
}

func (s *columnSet) addDeclared(declared fields, origin column) {
	for _, f := range declared {
		c := origin
		c.field, c.of = f, func(rec *record) *field { return rec.field(f.name) }
		s.all = append(s.all, &c)
	}
}

func (s *columnSet) labelColumn(name string, textsOf func(labels map[string]string) []string) *column {
	inDetails := s.kind == Buckets.kind
	return &column{field: text(name), inDetails: inDetails, of: func(rec *record) *field {
		if inDetails && rec.fields.named(unreadDetailsField) != nil {
			return nil
		}
		return new(text(name, textsOf(rec.Labels)...))
	}}
}

// label returns the column of one label key, in any letter case.
func (s *columnSet) label(key string) *column {
	name := labelPrefix + strings.ToLower(key)
	if at := slices.IndexFunc(s.all, func(c *column) bool { return c.name == name }); at >= 0 {
		return s.all[at]
	}
	s.all = append(s.all, s.labelColumn(name, func(labels map[string]string) (values []string) {
		for other, value := range labels {
			if strings.EqualFold(other, key) {
				values = append(values, value)
			}
		}
		slices.Sort(values)
		return slices.Compact(values)
	}))
	return s.all[len(s.all)-1]
}

// named returns the column that an argument names, if the caller may see it.
func (s *columnSet) named(argument, given string) (*column, error) {
	if prefix, key, _ := strings.Cut(given, "."); key != "" && op.SameWord("label", prefix) {
		return s.label(key), nil
	}
	name := given
	if s.parentArgument != "" && op.SameWord(s.parentArgument, given) {
		name = s.kind.parent.noun
	}
	at := slices.IndexFunc(s.all, func(c *column) bool { return c.name == name })
	if at < 0 {
		at = slices.IndexFunc(s.all, func(c *column) bool { return op.SameWord(c.name, name) })
	}
	if at < 0 {
		return nil, op.Invalid("%s names the unknown field %q", argument, op.Shorten(given, 60)).WithHint("Fields: %s, label.KEY.", strings.Join(s.names(), ", "))
	}
	c := s.all[at]
	if closed := s.closedSource(c); closed != "" {
		return nil, op.Errorf(op.Denied, "the field %s comes from %s, which is closed to this role or needs confirmation", c.name, closed).
			WithHint("Leave it out of %s.", argument)
	}
	return c, nil
}

func (s *columnSet) names() (names []string) {
	for _, c := range s.all {
		if !strings.HasPrefix(c.name, labelPrefix) && !slices.Contains(names, c.name) {
			names = append(names, c.name)
		}
	}
	return names
}

// closedSource returns an operation that a column's values belong to and that the caller may not run, or nothing.
func (s *columnSet) closedSource(c *column) string {
	if c.join != nil {
		return cmp.Or(lists.Filter(c.join.operations, func(name string) bool { return !s.r.call.May(name) })...)
	}
	if c.onlyReferences && !s.r.may(c.kinds[0]) {
		return c.kinds[0].op
	}
	return ""
}

// cell shows a column that was asked for. Unlike a list's own columns, it spells out what is off or was not read.
func (r *Reader) cell(c *column, rec *record, limit int) string {
	f := c.of(rec)
	if f == nil {
		return notRead
	}
	return cmp.Or(r.valuesText(f.values, rec.FolderID, limit), f.off)
}
