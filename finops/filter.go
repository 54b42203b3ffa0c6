package finops

import (
	"slices"

	"yclens/finops/store"
	"yclens/internal/filter"
	"yclens/internal/op"
)

// parseFilter reads the part of the grammar that costs support. To them, a * is an ordinary character.
func parseFilter(text string) ([]filter.Term, error) {
	terms, err := filter.Parse(text)
	if slices.ContainsFunc(terms, func(t filter.Term) bool { return t.Exclude }) {
		return nil, op.Invalid("a cost filter cannot exclude with !=").WithHint(`Name the values to keep, repeating the key for "or".`)
	}
	return terms, err
}

// FilterFolders returns the values of a filter's folder terms, and whether it has terms with any other key.
func FilterFolders(text string) (folders []string, others bool, err error) {
	terms, err := parseFilter(text)
	for _, t := range terms {
		if d, _ := fixedDimension(t.Key); d == store.Folder {
			folders = append(folders, t.Value)
		}
	}
	return folders, len(folders) < len(terms), err
}
