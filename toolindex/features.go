package toolindex

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"yclens/internal/words"
)

var (
	//go:embed weak.txt
	weakFile string
	//go:embed subjects.txt
	subjectsFile string

	subjects  = sync.OnceValue(func() words.Vocabulary { return words.NewVocabulary(subjectsFile) })
	weakTerms = sync.OnceValue(func() map[string]bool {
		weak := map[string]bool{}
		for line := range words.Lines(weakFile) {
			for _, term := range words.Terms(line) {
				weak[term] = true
			}
		}
		return weak
	})
)

// What a match on each kind of feature is worth, next to 1 for a word.
const (
	stemWeight       = 0.5 // a word of the vocabulary splits its worth between its stem and its concepts
	conceptWeight    = 0.6
	subjectWeight    = 0.5
	pairWeight       = 0.3
	turnWeight       = 0.6
	howToWeight      = 1.6
	gistWeight       = 0.6
	headWeight       = 0.3
	shapeWeight      = 0.7
	weakWeight       = 0.6
	numberWeight     = 0.3
	labelWeight      = 0.5 // a part of something's name, such as billing-db-2
	addressWeight    = 0.2
	mendedWeight     = 0.8
	resemblingWeight = 0.35
)

// feature is something that a query and a tool's text can share.
type feature struct {
	term   string
	weight float64 // counts in a query only
}

// weigh returns the worth of one of a query's tokens.
func weigh(query string, t words.Token) float64 {
	switch {
	case weakTerms()[t.Term]:
		return weakWeight
	case isNumber(t):
		return numberWeight
	case inEmailAddress(query, t):
		return addressWeight
	case !words.IsCyrillic(t.Word) && (strings.HasSuffix(query[:t.Start], "-") || strings.HasPrefix(query[t.End:], "-")):
		return labelWeight
	}
	return 1
}

func inEmailAddress(query string, t words.Token) bool {
	word, _, _ := strings.Cut(query[strings.LastIndexByte(query[:t.Start], ' ')+1:], " ")
	return strings.IndexByte(word, '@') > 0
}

func isNumber(t words.Token) bool  { return unicode.IsDigit(rune(t.Word[0])) }
func isTopical(t words.Token) bool { return !isNumber(t) && !weakTerms()[t.Term] }

func evenly(int) float64 { return 1 }

// meanings returns the stems, concepts and subjects of tokens, and their neighbouring pairs in any order.
func meanings(tokens []words.Token, weight func(position int) float64) []feature {
	var features []feature
	named := make([][]string, len(tokens)) // the concepts that each token names alone
	for _, c := range words.Concepts(tokens) {
		if c.To-c.From == 1 {
			named[c.From] = append(named[c.From], c.Term)
		} else {
			features = append(features, feature{c.Term, conceptWeight * weight(c.To-1)})
		}
	}
	for _, c := range subjects().Concepts(tokens) {
		features = append(features, feature{words.ConceptMark + c.Term, subjectWeight * weight(c.From)})
	}
	var previous string
	for i, t := range tokens {
		sense, w := t.Term, weight(i)
		for _, concept := range named[i] {
			features = append(features, feature{concept, w * conceptWeight / float64(len(named[i]))})
			sense = named[i][0]
		}
		if len(named[i]) > 0 {
			w *= stemWeight
		}
		features = append(features, feature{t.Term, w})
		if i > 0 {
			features = append(features, feature{min(previous, sense) + " " + max(previous, sense), pairWeight * min(weight(i-1), weight(i))})
		}
		previous = sense
	}
	return features
}

// gist returns the first thing that a text is about and, for a very short one, all of them as one feature.
// It lets "list VMs" find the tool for which VMs are the subject, ahead of the many that mention them.
func gist(tokens []words.Token) []feature {
	const longest = 2
	var senses []string
	concepts := words.Concepts(tokens) // at each position, the longest comes first
	for i := 0; i < len(tokens) && len(senses) <= longest; i++ {
		if !isTopical(tokens[i]) {
			continue
		}
		sense := tokens[i].Term
		if at := slices.IndexFunc(concepts, func(c words.Concept) bool { return c.From == i }); at >= 0 {
			sense, i = concepts[at].Term, concepts[at].To-1
		}
		senses = append(senses, sense)
	}
	if len(senses) == 0 {
		return nil
	}
	head := feature{"^" + senses[0], headWeight}
	if len(senses) > longest {
		return []feature{head}
	}
	slices.Sort(senses)
	return []feature{head, {"=" + strings.Join(senses, " "), gistWeight}}
}

var questionWords = strings.Fields(`how what who why when which where whose can is are do does did
	как что кто почему когда какие какой где куда откуда сколько ли`)

// turns returns the ways a text asks, which stop words would hide: "how do", "как настроить".
func turns(text string) []feature {
	var features []feature
	all := words.Split(text)
	for i := 1; i < len(all); i++ {
		if slices.Contains(questionWords, all[i-1]) {
			features = append(features, feature{all[i-1] + "_" + all[i], turnWeight})
		}
	}
	return features
}

// shapes are values that tell what a request is about without a word for it.
var shapes = []struct {
	pattern *regexp.Regexp
	means   string
}{
	{regexp.MustCompile(`\b\d{1,3}(\.\d{1,3}){3}/\d`), "cidr"},
	{regexp.MustCompile(`\b\d{1,3}(\.\d{1,3}){3}($|[^/\d])`), "ip address"},
	{regexp.MustCompile(`\w@\w+\.\w`), "user email"},
	{regexp.MustCompile(`https?://`), "url"},
	{regexp.MustCompile(`\d-\d\d-\d\d|\d(st|nd|rd|th)\b| \d\d?, 20\d\d`), "date"},
	{regexp.MustCompile(`( on| по| на|:) ?(22|80|443|3306|3389|5432|6379|6432|8080|8123|8443|9000|9092|9440|27017)\b`), "port"},
	{regexp.MustCompile(`\b[a-f][a-z0-9]{2}[a-v0-9]{17}\b`), "resource id"},
	{regexp.MustCompile(`\b[a-z]+=[a-z]`), "label"},
}

// implied returns what a query says without a word for it: by its values, or by asking how.
func implied(query string) []feature {
	var features []feature
	if asksHow.MatchString(query) {
		features = append(features, feature{howTo, howToWeight})
	}
	if !strings.ContainsAny(query, "0123456789@/=") { // every shape has one
		return features
	}
	for _, shape := range shapes {
		if shape.pattern.MatchString(query) {
			features = append(features, meanings(words.Tokens(shape.means), func(int) float64 { return shapeWeight })...)
		}
	}
	return features
}
