package infra

import "slices"

func mapped[A, B any](values []A, convert func(A) B) []B {
	converted := make([]B, len(values))
	for i, value := range values {
		converted[i] = convert(value)
	}
	return converted
}

func filtered[T any](values []T, keep func(T) bool) []T {
	var kept []T
	for _, value := range values {
		if keep(value) {
			kept = append(kept, value)
		}
	}
	return kept
}

// distinct sorts texts and drops repeated and empty ones.
func distinct(texts []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(filtered(texts, func(t string) bool { return t != "" }))))
}

// appendNew appends a value that is not there yet.
func appendNew[T comparable](values []T, value T) []T {
	if slices.Contains(values, value) {
		return values
	}
	return append(values, value)
}
