// Package lists has the few slice functions that the standard library lacks.
package lists

import "slices"

// Map returns a new slice with each value converted. It is never nil, so it is [] in JSON.
func Map[A, B any](values []A, convert func(A) B) []B {
	converted := make([]B, len(values))
	for i, value := range values {
		converted[i] = convert(value)
	}
	return converted
}

// Filter returns a new slice of the values to keep.
func Filter[T any](values []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(values), func(value T) bool { return !keep(value) })
}

// Unique returns the first of each group of equal values, in their order.
func Unique[T comparable](values []T) []T {
	seen := make(map[T]bool, len(values))
	return Filter(values, func(value T) bool {
		first := !seen[value]
		seen[value] = true
		return first
	})
}

// Sum adds up values.
func Sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}
