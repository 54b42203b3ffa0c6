package finops

import (
	"slices"
	"strings"

	"yclens/finops/store"
	"yclens/internal/op"
)

// workload is the dimension of wholes: a VM with its disks, a cluster with its nodes or hosts.
const workload store.Dimension = "workload"

// dimensionNamed returns the dimension that a value of by or a filter's key names. It knows no data, so it takes any label key.
func (c Config) dimensionNamed(text string) (store.Dimension, bool) {
	if label, ok := labelNamed(text); ok {
		return label, true
	}
	if _, derived := c.Dimensions[strings.ToLower(text)]; derived {
		return store.Dimension(strings.ToLower(text)), true
	}
	return oneOf(text, append([]store.Dimension{workload, store.CalendarMonth}, store.FixedDimensions...))
}

func labelNamed(text string) (store.Dimension, bool) {
	prefix, key, _ := strings.Cut(text, ".")
	return store.Label(strings.ToLower(key)), strings.EqualFold(prefix, "label") && key != ""
}

func fixedDimension(text string) (store.Dimension, bool) { return oneOf(text, store.FixedDimensions) }

func oneOf(text string, dimensions []store.Dimension) (store.Dimension, bool) {
	for _, d := range dimensions {
		if rest, ok := strings.CutPrefix(strings.ToLower(text), string(d)); ok && slices.Contains([]string{"", "s", "_id", "_name"}, rest) {
			return d, true
		}
	}
	return "", false
}

func (c Config) filterKeys() string {
	return strings.Join(append(c.DimensionNames(), "account, cloud, folder, service, sku, resource, workload or label.KEY"), ", ")
}

// dimension returns the dimension that a value of by or a filter's key names.
func (v *view) dimension(text string) (store.Dimension, error) {
	d, known := v.config.dimensionNamed(text)
	if _, isLabel := d.LabelKey(); isLabel {
		return v.label(text[len("label."):])
	}
	if !known || d == store.CalendarMonth {
		hint := "For days or months, use period or cost_trend."
		if label, err := v.label(text); err == nil {
			hint = "That is a label: write " + string(label) + "."
		}
		return "", op.Invalid("%q is not something that spend is split or filtered by here", op.Shorten(text, 60)).
			WithHint("Use %s. %s", v.config.filterKeys(), hint)
	}
	return d, nil
}

func (v *view) label(key string) (store.Dimension, error) {
	found, err := pick("label key", key, v.dictionary.LabelKeys)
	return store.Label(found), err
}

// dimensions reads the argument by.
func (v *view) dimensions(by op.List) ([]store.Dimension, error) {
	var dimensions []store.Dimension
	for _, text := range by {
		d, err := v.dimension(text)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(dimensions, d) {
			dimensions = append(dimensions, d)
		}
	}
	if len(dimensions) > 2 {
		return nil, op.Invalid("by takes one or two values").WithHint("Put the others in filter.")
	}
	return dimensions, nil
}

// withoutMonth returns the values of by other than month, and the place where month stood, or -1.
func withoutMonth(by op.List) (others op.List, at int) {
	isMonth := func(text string) bool { _, ok := oneOf(text, []store.Dimension{store.CalendarMonth}); return ok }
	return slices.DeleteFunc(slices.Clone(by), isMonth), slices.IndexFunc(by, isMonth)
}

// dimensionsOrMonth reads the argument by of a table that can also have a row for each month.
func (v *view) dimensionsOrMonth(by op.List) ([]store.Dimension, error) {
	others, at := withoutMonth(by)
	dimensions, err := v.dimensions(others)
	if at < 0 || err != nil {
		return dimensions, err
	}
	return slices.Insert(dimensions, min(at, len(dimensions)), store.CalendarMonth), nil
}
