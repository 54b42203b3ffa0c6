package finops

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"yclens/finops/store"
	"yclens/internal/op"
)

const maxFilterTerms = 100

// A term is one key=value of a filter, as it was written.
type term struct{ key, value string }

// termPattern matches the first term and the comma after it. Within quotes, a quote is doubled.
var termPattern = regexp.MustCompile(`^\s*([^=,]*[^=,\s])\s*=\s*(?:"((?:[^"]|"")*)"|'((?:[^']|'')*)'|([^,"'\s][^,]*))\s*(?:,|$)`)

// parseFilter reads comma-separated terms, and returns them sorted and without repeats.
func parseFilter(text string) ([]term, error) {
	var terms []term
	for rest := text; strings.TrimSpace(rest) != ""; {
		match := termPattern.FindStringSubmatch(rest)
		if match == nil {
			return nil, op.Invalid("the filter cannot be read at %q", op.Shorten(rest, 60)).
				WithHint(`Write key=value,key=value. Repeat a key for "or", and quote a value that has a comma: sku="A, B".`)
		}
		if len(terms) == maxFilterTerms {
			return nil, op.Errorf(op.TooLarge, "a filter has at most %d terms", maxFilterTerms)
		}
		value := strings.ReplaceAll(match[2], `""`, `"`) + strings.ReplaceAll(match[3], `''`, `'`) + strings.TrimSpace(match[4])
		terms, rest = append(terms, term{match[1], value}), rest[len(match[0]):]
	}
	slices.SortFunc(terms, func(a, b term) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.value, b.value)) })
	return slices.Compact(terms), nil
}

// formatFilter is the inverse of parseFilter.
func formatFilter(terms []term) string {
	formatted := make([]string, len(terms))
	for i, t := range terms {
		formatted[i] = t.key + `="` + strings.ReplaceAll(t.value, `"`, `""`) + `"`
	}
	return strings.Join(formatted, ",")
}

// FilterFolders returns the values of a filter's folder terms, and whether it has terms with any other key.
func FilterFolders(text string) (folders []string, others bool, err error) {
	terms, err := parseFilter(text)
	for _, t := range terms {
		if d, _ := fixedDimension(t.key); d == store.Folder {
			folders = append(folders, t.value)
		}
	}
	return folders, len(folders) < len(terms), err
}
