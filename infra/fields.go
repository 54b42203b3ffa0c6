package infra

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// A field is one column of a list and one line of infra_get.
type field struct {
	name   string
	values []value
	// detailOnly keeps it out of lists, where it can still filter.
	detailOnly bool
	// identifies marks values that name the resource as its name does: addresses, domains, tags.
	identifies bool
	// bytes is summed into a list's total.
	bytes int64
}

type fields []field

// A value is a text, optionally followed by the name of another resource or by an age.
// Both of those depend on the call, so they are filled in when the value is shown.
type value struct {
	text, id  string
	kind      *kind
	timestamp time.Time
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

func list(name string, values ...value) field {
	return field{name: name, values: filtered(values, func(v value) bool { return v != value{} })}
}

func text(name string, texts ...string) field {
	return list(name, mapped(texts, func(t string) value { return value{text: t} })...)
}

// ref shows resources of another kind by name.
func ref(name string, k *kind, ids ...string) field {
	return list(name, mapped(ids, func(id string) value { return refValue("", k, id) })...)
}

// refValue is a text followed by a resource's name, or nothing if there is no id.
func refValue(prefix string, k *kind, id string) value {
	if id == "" {
		return value{}
	}
	return value{text: prefix, kind: k, id: id}
}

func flag(name string, set bool) field { return text(name, textIf(set, "yes")) }

func number(name string, n int64) field { return text(name, textIf(n != 0, strconv.FormatInt(n, 10))) }

func size(name string, bytes int64) field {
	f := text(name, textIf(bytes != 0, SizeText(bytes)))
	f.bytes = bytes
	return f
}

// age shows a time relative to now: "12d ago", "in 3h".
func age(name string, timestamp time.Time) field { return list(name, value{timestamp: timestamp}) }

// createdAgeField repeats the creation date, so infra_get leaves it out.
const createdAgeField = "made"

func createdAge(r Resource) field { return age(createdAgeField, r.Created) }

func period(name string, d time.Duration) field { return text(name, textIf(d != 0, durationText(d))) }

func textIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// SizeText counts in powers of 1024 and writes GB, as the cloud does.
func SizeText(bytes int64) string {
	amount, units := float64(bytes), []string{"B", "KB", "MB", "GB", "TB", "PB"}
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

// valueText shows a value of a resource in the given folder.
func (r *Reader) valueText(v value, folderID string) string {
	switch {
	case v.id != "":
		if found := r.lookup(v.kind, v.id, folderID); found != nil {
			return v.text + found.Title()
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
	case len(values) == 1 && first.id == "" && first.timestamp.IsZero():
		return first.text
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
