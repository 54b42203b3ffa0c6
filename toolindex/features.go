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

// The weight of each kind of feature. A plain word has 1.
const (
	stemWeight         = 0.5 // a word of the vocabulary divides its weight between its stem and its concepts
	conceptWeight      = 0.6
	subjectWeight      = 0.5
	pairWeight         = 0.3
	questionPairWeight = 0.6
	howToWeight        = 1.6
	topicWeight        = 0.6
	headWeight         = 0.3
	valueWeight        = 0.7
	weakWeight         = 0.6
	numberWeight       = 0.3
	namePartWeight     = 0.5 // a part of a resource's name, such as billing-db-2
	addressWeight      = 0.2
	correctedWeight    = 0.8
	similarWeight      = 0.35
)

// feature is something that a query and a tool's text can share.
type feature struct {
	term   string
	weight float64 // counts in a query only
}

// tokenWeight returns the weight of one of a query's tokens.
func tokenWeight(query string, t words.Token) float64 {
	switch {
	case weakTerms()[t.Term]:
		return weakWeight
	case isNumber(t):
		return numberWeight
	case inEmailAddress(query, t):
		return addressWeight
	case !words.IsCyrillic(t.Word) && (strings.HasSuffix(query[:t.Start], "-") || strings.HasPrefix(query[t.End:], "-")):
		return namePartWeight
	}
	return 1
}

func inEmailAddress(query string, t words.Token) bool {
	word, _, _ := strings.Cut(query[strings.LastIndexByte(query[:t.Start], ' ')+1:], " ")
	return strings.IndexByte(word, '@') > 0
}

func isNumber(t words.Token) bool  { return unicode.IsDigit(rune(t.Word[0])) }
func isTopical(t words.Token) bool { return !isNumber(t) && !weakTerms()[t.Term] }

func unitWeight(int) float64 { return 1 }

// wordFeatures returns the stems, concepts and subjects of tokens, and each pair of adjacent words regardless of their order.
func wordFeatures(tokens []words.Token, weight func(position int) float64) []feature {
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
		key, w := t.Term, weight(i)
		for _, concept := range named[i] {
			features = append(features, feature{concept, w * conceptWeight / float64(len(named[i]))})
			key = named[i][0]
		}
		if len(named[i]) > 0 {
			w *= stemWeight
		}
		features = append(features, feature{t.Term, w})
		if i > 0 {
			features = append(features, feature{min(previous, key) + " " + max(previous, key), pairWeight * min(weight(i-1), weight(i))})
		}
		previous = key
	}
	return features
}

// topicFeatures returns a feature for a text's first topical word and, if it has at most two, one for all of them together.
// With these, "list VMs" ranks the tool that is about VMs above the many tools that mention them.
func topicFeatures(tokens []words.Token) []feature {
	const maxKeys = 2
	var keys []string
	concepts := words.Concepts(tokens) // at each position, the longest comes first
	for i := 0; i < len(tokens) && len(keys) <= maxKeys; i++ {
		if !isTopical(tokens[i]) {
			continue
		}
		key := tokens[i].Term
		if at := slices.IndexFunc(concepts, func(c words.Concept) bool { return c.From == i }); at >= 0 {
			key, i = concepts[at].Term, concepts[at].To-1
		}
		keys = append(keys, key)
	}
	if len(keys) == 0 {
		return nil
	}
	head := feature{"^" + keys[0], headWeight}
	if len(keys) > maxKeys {
		return []feature{head}
	}
	slices.Sort(keys)
	return []feature{head, {"=" + strings.Join(keys, " "), topicWeight}}
}

var questionWords = strings.Fields(`how what who why when which where whose can is are do does did
	как что кто почему когда какие какой где куда откуда сколько ли`)

// questionPairs returns each question word with the word after it ("how do", "как настроить"). Tokens would drop them as stop words.
func questionPairs(text string) []feature {
	var features []feature
	all := words.Split(text)
	for i := 1; i < len(all); i++ {
		if slices.Contains(questionWords, all[i-1]) {
			features = append(features, feature{all[i-1] + "_" + all[i], questionPairWeight})
		}
	}
	return features
}

// valuePatterns match values that imply a topic: 10.0.0.1 implies "ip address".
var valuePatterns = []struct {
	pattern *regexp.Regexp
	topic   string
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

// impliedFeatures returns the features that a query implies by its values, or by asking how to do something.
func impliedFeatures(query string) []feature {
	var features []feature
	if asksHow.MatchString(query) {
		features = append(features, feature{howTo, howToWeight})
	}
	if !strings.ContainsAny(query, "0123456789@/=") { // every pattern needs one of these
		return features
	}
	for _, value := range valuePatterns {
		if value.pattern.MatchString(query) {
			features = append(features, wordFeatures(words.Tokens(value.topic), func(int) float64 { return valueWeight })...)
		}
	}
	return features
}
