package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"yclens/finops/period"
	"yclens/internal/lists"
)

// Workloads define a dimension whose value is the whole that a row's resource is a part of, or else the resource itself.
type Workloads struct {
	// Labels name a row's workload, and take precedence over Parts.
	Labels []WorkloadLabel
	// Parts has, by resource id, the workloads that it was in, in order. The first holds from the beginning, whatever its From.
	Parts map[string][]Stay
}

// A WorkloadLabel is a label whose value, if it matches a regular expression, is the id of a workload.
type WorkloadLabel struct{ Key, Values string }

// A Stay is the workload that a resource was in, from a day until the next stay.
type Stay struct {
	From     Day
	Workload string
}

func (w *Workloads) expression(defs definitions) string {
	var cases []string
	for _, label := range w.labelled() {
		cases = append(cases, label+" != ''", label)
	}
	settled, moved := w.split()
	own := "CAST(resource AS String)"
	if len(settled) > 0 {
		own = fmt.Sprintf("transform(%s, %s, %s)", own, array(settled), array(lists.Map(settled, func(part string) string { return w.Parts[part][0].Workload })))
	}
	if len(moved) > 0 {
		cases = append(cases, in("resource", moved, literal), w.onItsDay(moved))
	}
	if len(cases) == 0 {
		return own
	}
	return "CAST(multiIf(" + commas(cases) + ", " + own + ") AS String)"
}

// labelled returns the expression of the workload that each label names, which is empty if it names none.
func (w *Workloads) labelled() []string {
	return lists.Map(w.Labels, func(label WorkloadLabel) string {
		return fmt.Sprintf("extract(%s, %s)", definitions{}.expression(Label(label.Key)), literal(label.Values))
	})
}

// split returns the parts that were always in one workload, and the others.
func (w *Workloads) split() (settled, moved []string) {
	for _, part := range slices.Sorted(maps.Keys(w.Parts)) {
		if len(w.Parts[part]) == 1 {
			settled = append(settled, part)
		} else {
			moved = append(moved, part)
		}
	}
	return settled, moved
}

// onItsDay is the workload of a part that moved. The stays of all parts lie on one scale, a stretch of it for each part,
// and a row is rounded down to the start of its stay.
func (w *Workloads) onItsDay(moved []string) string {
	const stretch = 1 << 20 // more than any day's number
	var (
		offsets, starts []uint64
		workloads       []string
	)
	for i, part := range moved {
		offsets = append(offsets, uint64(i)*stretch)
		for n, stay := range w.Parts[part] {
			if n == 0 {
				stay.From = 0
			}
			starts, workloads = append(starts, offsets[i]+uint64(stay.From)), append(workloads, stay.Workload)
		}
	}
	position := fmt.Sprintf("transform(CAST(resource AS String), %s, [%s]::Array(UInt64), toUInt64(0)) + toUInt64(toInt32(day))", array(moved), list(offsets, formatID))
	return fmt.Sprintf("transform(roundDown(%s, [%[2]s]::Array(UInt64)), [%[2]s]::Array(UInt64), %s, '')", position, list(starts, formatID), array(workloads))
}

// isOneOf is the condition that a row is in one of some workloads. It spells out only their parts, and lets the tables' order find them.
func (w *Workloads) isOneOf(ids []string) string {
	wanted := map[string]bool{}
	for _, id := range ids {
		wanted[id] = true
	}
	near, resources := &Workloads{Labels: w.Labels, Parts: map[string][]Stay{}}, slices.Clone(ids)
	for part, stays := range w.Parts {
		if wanted[part] || slices.ContainsFunc(stays, func(s Stay) bool { return wanted[s.Workload] }) {
			near.Parts[part], resources = stays, append(resources, part)
		}
	}
	candidates := []string{isResource(slices.Sorted(slices.Values(resources)))}
	for _, label := range w.labelled() {
		candidates = append(candidates, label+" != ''")
	}
	return "(" + strings.Join(candidates, " OR ") + ") AND " + in(near.expression(nil), ids, literal)
}

func (w *Workloads) inputs() []Dimension {
	labels := lists.Map(w.Labels, func(label WorkloadLabel) Dimension { return Label(label.Key) })
	return append(labels, Resource, "resource_key", CalendarMonth)
}

func (w *Workloads) changesDuring(days period.Period) bool {
	for _, stays := range w.Parts {
		if slices.ContainsFunc(stays[1:], func(s Stay) bool { return days.From < s.From && s.From <= days.To }) {
			return true
		}
	}
	return false
}

// array is an array of texts, written as one literal. The engine reads that much faster than thousands of them.
func array(texts []string) string {
	return fmt.Sprintf("splitByChar(%s, %s)", literal(textSeparator), literal(strings.Join(texts, textSeparator)))
}
