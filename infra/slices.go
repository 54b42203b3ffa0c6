package infra

import (
	"slices"

	"yclens/internal/lists"
)

// distinct sorts texts and drops repeated and empty ones.
func distinct(texts []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(lists.Filter(texts, func(t string) bool { return t != "" }))))
}

// appendNew appends a value that is not there yet.
func appendNew[T comparable](values []T, value T) []T {
	if slices.Contains(values, value) {
		return values
	}
	return append(values, value)
}
