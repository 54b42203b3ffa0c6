package optest

import (
	"regexp"
	"slices"
	"strings"
)

// Mismatches returns the wants that the text of a reply or an error does not meet. A want is one of:
//
//	total: 2       a fact, which must be the whole line
//	web-1|prod     whole cells that stand side by side in a row
//	no such role   whole words, where web-1 and 10.0.0.1 are one word each
//	!web-2         text that must be nowhere, not even inside a word
func Mismatches(text string, wants ...string) []string {
	return slices.DeleteFunc(slices.Clone(wants), func(want string) bool {
		if unwanted, ok := strings.CutPrefix(want, "!"); ok {
			return !strings.Contains(text, unwanted)
		}
		before, after := `(^|[^\w.@-])`, `($|[^\w.@-]|\.($|\s))`
		if strings.Contains(want, "|") {
			before, after = `(^|\||^\[\w+\] )`, `($|\|)`
		} else if key := factKey.FindString(want); key != "" && key != "error: " && strings.Contains("\n"+text, "\n"+key) {
			before, after = "^", "$"
		}
		return regexp.MustCompile("(?m)" + before + regexp.QuoteMeta(want) + after).MatchString(text)
	})
}

var factKey = regexp.MustCompile(`^(estimated )?\w+: `)
