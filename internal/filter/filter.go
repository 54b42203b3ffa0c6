// Package filter is the grammar of the filter argument, which cost operations and lists share.
package filter

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"yclens/internal/op"
)

const maxTerms = 100

// A Term is one key=value or key!=value, as it was written.
type Term struct {
	Key, Value string
	Exclude    bool
	// Pattern is set if the value is unquoted and has a *, which stands for any run of characters.
	Pattern bool
}

// spaces are those that strings.TrimSpace removes, for use in a character class.
const spaces = `\s\v\x{85}\pZ`

// termPattern matches the first term and the comma after it. Within quotes, a quote is doubled.
var termPattern = regexp.MustCompile(`^\s*([^=,]*[^=,!\s])\s*(!?)=[` + spaces + `]*` +
	`(?:"((?:[^"]|"")*)"|'((?:[^']|'')*)'|([^,"'` + spaces + `][^,]*))\s*(?:,|$)`)

// Parse reads comma-separated terms, and returns them sorted and without repeats.
func Parse(text string) ([]Term, error) {
	var terms []Term
	for rest := text; strings.TrimSpace(rest) != ""; {
		match := termPattern.FindStringSubmatch(rest)
		if match == nil {
			return nil, op.Invalid("the filter cannot be read at %q", op.Shorten(rest, 60)).
				WithHint(`Write key=value,key=value. Repeat a key for "or", and quote a value that has a comma or is empty: sku="A, B".`)
		}
		if len(terms) == maxTerms {
			return nil, op.Errorf(op.TooLarge, "a filter has at most %d terms", maxTerms)
		}
		quoted, bare := strings.ReplaceAll(match[3], `""`, `"`)+strings.ReplaceAll(match[4], `''`, `'`), strings.TrimSpace(match[5])
		terms = append(terms, Term{Key: match[1], Value: quoted + bare, Exclude: match[2] != "", Pattern: strings.Contains(bare, "*")})
		rest = rest[len(match[0]):]
	}
	slices.SortFunc(terms, func(a, b Term) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value), cmp.Compare(a.String(), b.String()))
	})
	return slices.Compact(terms), nil
}

// String gives the term in a form that Parse reads back.
func (t Term) String() string {
	operator := "="
	if t.Exclude {
		operator = "!="
	}
	if t.Pattern {
		return t.Key + operator + t.Value
	}
	return t.Key + operator + `"` + strings.ReplaceAll(t.Value, `"`, `""`) + `"`
}

// Format is the inverse of Parse.
func Format(terms []Term) string {
	formatted := make([]string, len(terms))
	for i, t := range terms {
		formatted[i] = t.String()
	}
	return strings.Join(formatted, ",")
}

// Matcher returns the test of whether a text is the term's value, in any letter case. It ignores Exclude.
func (t Term) Matcher() func(text string) bool {
	if !t.Pattern {
		return func(text string) bool { return strings.EqualFold(text, t.Value) }
	}
	parts := strings.Split(strings.ToLower(t.Value), "*")
	first, last := parts[0], parts[len(parts)-1]
	middle := slices.DeleteFunc(parts[1:len(parts)-1], func(part string) bool { return part == "" })
	return func(text string) bool {
		rest, found := strings.CutPrefix(strings.ToLower(text), first)
		for i := 0; found && i < len(middle); i++ {
			_, rest, found = strings.Cut(rest, middle[i])
		}
		return found && strings.HasSuffix(rest, last)
	}
}
