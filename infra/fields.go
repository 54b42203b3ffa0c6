package infra

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"yclens/internal/lists"
)

// A field is one column of a list and one line of infra_get.
type field struct {
	name   string
	values []value
	// detailOnly keeps it out of lists, where it can still filter.
	detailOnly bool
	// identifies marks values that name the resource as its name does: addresses, domains, tags.
	identifies bool
	// kinds holds the kinds of resource that its values can name. With onlyReferences there is one, and the values say nothing else.
	kinds          []*kind
	onlyReferences bool
	// On any scale but textScale, amount is what it sorts by and, if it is summed, what is added up.
	scale  scale
	amount float64
	summed bool
	costs  []Cost
	// off is what no value means, such as no or 0. It is shown where the field was asked for.
	off string
}

// A scale says how a field's values compare.
type scale uint8

const (
	textScale scale = iota
	flagScale
	numberScale
	sizeScale // bytes
	timeScale // Unix seconds
	rankScale // only for sorting
)

const (
	flagOff = "no"
	none    = "(none)"
)

type fields []field

// A value is a text, optionally followed by the name of another resource or by an age.
// Both of those depend on the call, so they are filled in when the value is shown.
type value struct {
	text, id  string
	kind      *kind
	timestamp time.Time
	// record is a resource that needs no lookup, in place of id and kind.
	record *record
}

func (f fields) named(name string) *field {
	for i := range f {
		if f[i].name == name {
			return &f[i]
		}
	}
	return nil
}

func (f fields) valuesOf(name string) []value { return cmp.Or(f.named(name), &field{}).values }

func (f field) detail() field { f.detailOnly = true; return f }

func (f field) identifying() field { f.identifies = true; return f }

// total makes a field add up in groups and totals.
func (f field) total() field { f.summed = true; return f }

// optional lets a field with values of its own be asked about as a flag.
func (f field) optional() field { f.off = flagOff; return f }

// naming declares the kinds of resource that a field's values can name.
func (f field) naming(kinds ...*kind) field { f.kinds = kinds; return f }

func (f field) sized(s scale, amount float64) field { f.scale, f.amount = s, amount; return f }

func (f *field) isEmpty() bool { return len(f.values) == 0 || f.values[0] == value{text: none} }

func (f *field) hasAmount() bool { return len(f.values) > 0 || f.off != "" }

func (f *field) time() time.Time { return time.Unix(int64(f.amount), 0) }

func list(name string, values ...value) field {
	return field{name: name, values: lists.Filter(values, func(v value) bool { return v != value{} })}
}

func text(name string, texts ...string) field {
	return list(name, lists.Map(texts, func(t string) value { return value{text: t} })...)
}

// ref shows resources of another kind by name.
func ref(name string, k *kind, ids ...string) field {
	f := list(name, lists.Map(ids, func(id string) value { return refValue("", k, id) })...).naming(k)
	f.onlyReferences = true
	return f
}

// refValue is a text followed by a resource's name, or nothing if there is no id.
func refValue(prefix string, k *kind, id string) value {
	if id == "" {
		return value{}
	}
	return value{text: prefix, kind: k, id: id}
}

// zonesField shows availability zones. Their ids are their names, and everyone may see them.
func zonesField(name string, ids ...string) field { return text(name, ids...).naming(zoneKind) }

func flag(name string, set bool) field {
	if set {
		return text(name, "yes").optional().sized(flagScale, 1)
	}
	return text(name).optional().sized(flagScale, 0)
}

func yesOrNo(set bool) string { return cmp.Or(textIf(set, "yes"), flagOff) }

func number(name string, n int64) field {
	f := text(name, textIf(n != 0, strconv.FormatInt(n, 10))).sized(numberScale, float64(n))
	f.off = "0"
	return f
}

func size(name string, bytes int64) field {
	return text(name, textIf(bytes != 0, SizeText(bytes))).sized(sizeScale, float64(bytes))
}

// age shows a time relative to now: "12d ago", "in 3h".
func age(name string, timestamp time.Time) field {
	return list(name, value{timestamp: timestamp}).at(timestamp)
}

// ageOrNever is age for something that may not have happened yet. Never sorts as the oldest.
func ageOrNever(name string, timestamp time.Time) field {
	return list(name, cmp.Or(value{timestamp: timestamp}, value{text: "never"})).at(timestamp)
}

func date(name string, timestamp time.Time) field {
	return text(name, dateText(timestamp)).at(timestamp)
}

func (f field) at(timestamp time.Time) field {
	return f.sized(timeScale, float64(max(timestamp.Unix(), 0)))
}

// createdAgeField repeats the creation date, so infra_get leaves it out.
const createdAgeField = "made"

func createdAge(r Resource) field { return age(createdAgeField, r.Created) }

func period(name string, d time.Duration) field {
	return text(name, textIf(d != 0, durationText(d))).sized(rankScale, d.Seconds())
}

func textIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

var sizeUnits = []string{"B", "KB", "MB", "GB", "TB", "PB"}

// SizeText counts in powers of 1024 and writes GB, as the cloud does.
func SizeText(bytes int64) string {
	amount, units := float64(bytes), sizeUnits
	for amount >= 1024 && len(units) > 1 {
		amount, units = amount/1024, units[1:]
	}
	return strconv.FormatFloat(math.Round(amount*10)/10, 'f', -1, 64) + units[0]
}

const oneDay = 24 * time.Hour

func durationText(d time.Duration) string {
	switch {
	case d >= 2*oneDay:
		return strconv.Itoa(int(d.Round(oneDay)/oneDay)) + "d"
	case d >= 2*time.Hour:
		return strconv.Itoa(int(d.Round(time.Hour)/time.Hour)) + "h"
	case d >= 2*time.Minute:
		return strconv.Itoa(int(d/time.Minute)) + "m"
	}
	return strconv.FormatFloat(d.Round(100*time.Millisecond).Seconds(), 'f', -1, 64) + "s"
}

func ageText(timestamp, now time.Time) string {
	if timestamp.After(now) {
		return "in " + durationText(timestamp.Sub(now))
	}
	return durationText(now.Sub(timestamp)) + " ago"
}

func dateText(timestamp time.Time) string {
	return textIf(!timestamp.IsZero(), timestamp.UTC().Format(time.DateOnly))
}

func minuteText(timestamp time.Time) string {
	return textIf(!timestamp.IsZero(), timestamp.UTC().Format("2006-01-02 15:04"))
}

// notVisible stands for a resource that is deleted, outside the caller's folders or of a service denied to the caller.
const notVisible = "(not visible)"

// notRead stands for one that may be in a listing that failed.
const notRead = "(not read)"

// referent returns the resource that a value names, if there is one that the caller may see.
func (r *Reader) referent(v value, folderID string) *record {
	if v.id == "" {
		return v.record
	}
	return r.lookup(v.kind, v.id, folderID)
}

// valueText shows a value of a resource in the given folder.
func (r *Reader) valueText(v value, folderID string) string {
	switch {
	case v.id != "" || v.record != nil:
		if found := r.referent(v, folderID); found != nil {
			return v.text + found.Title()
		}
		if name := r.deletedName(v.kind, v.id); name != "" {
			return v.text + name + deletedSuffix
		}
		if r.hasFailed(v.kind.noun) {
			return v.text + notRead
		}
		return v.text + notVisible
	case !v.timestamp.IsZero():
		return v.text + ageText(v.timestamp, r.call.Started)
	}
	return v.text
}

// valuesText shows at most limit values and counts the rest. It shows nothing for a kind that the caller may not see.
func (r *Reader) valuesText(values []value, folderID string, limit int) string {
	if len(values) == 0 {
		return ""
	}
	switch first := &values[0]; {
	case first.text == "" && first.id != "" && !r.may(first.kind):
		return ""
	case len(values) == 1:
		return r.valueText(*first, folderID)
	}
	return joinFirstFunc(len(values), limit, func(i int) string { return r.valueText(values[i], folderID) })
}

func joinFirstFunc(count, limit int, textAt func(int) string) string {
	var out strings.Builder
	for i := range min(count, limit) {
		if i > 0 {
			out.WriteString(", ")
		}
		out.WriteString(textAt(i))
	}
	if count > limit {
		fmt.Fprintf(&out, " and %d more", count-limit)
	}
	return out.String()
}

func joinFirst(texts []string, limit int) string {
	return joinFirstFunc(len(texts), limit, func(i int) string { return texts[i] })
}
