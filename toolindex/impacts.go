package toolindex

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strings"

	"yclens/internal/words"
)

// The texts of a tool.
const (
	nameField = iota
	descriptionField
	parameterField
	phraseField
	fieldCount
)

var (
	fieldWeights = [fieldCount]float64{nameField: 2, descriptionField: 1, parameterField: 0.7, phraseField: 1}
	// BM25's b. It is low for phrases, so that adding some does not weaken the rest.
	lengthNorms = [fieldCount]float64{nameField: 0.55, descriptionField: 0.55, parameterField: 0.55, phraseField: 0.3}
)

// BM25's k1, and the IDF of a feature that all tools share.
const (
	saturation = 1.0
	idfFloor   = 1.0
)

// field counts the features of one kind of text.
type field struct {
	counts map[string]float64
	length float64
}

// postings maps a feature to the tools that have it, each with its impact: what the feature adds to that tool's score.
type postings map[string][]hit

// impactScale rounds impacts up to 1/256, so that the order in which their parts were summed cannot decide a tie.
const impactScale = 256

// newPostings computes the impacts by BM25F. It also returns the stems among the features.
func newPostings(tools []Tool) (p postings, stems map[string]int) {
	stems = map[string]int{}
	fields := make([][fieldCount]field, len(tools))
	var total, filled [fieldCount]float64
	for i, t := range tools {
		fields[i] = analyze(t, stems)
		for f, field := range fields[i] {
			total[f] += field.length
			filled[f] += min(field.length, 1)
		}
	}
	byTool := make([]map[string]float64, len(tools))
	distributions := map[string]distribution{}
	for i := range tools {
		frequencies := map[string]float64{}
		for f, field := range fields[i] {
			norm := 1 - lengthNorms[f] + lengthNorms[f]*field.length*filled[f]/max(total[f], 1)
			for term, count := range field.counts {
				frequencies[term] += fieldWeights[f] * count / norm
			}
		}
		for term, frequency := range frequencies {
			distributions[term] = distributions[term].with(frequency)
		}
		byTool[i] = frequencies
	}
	p = postings{}
	for tool, frequencies := range byTool {
		for term, frequency := range frequencies {
			idf := idfFloor + math.Log(float64(len(tools))) - distributions[term].entropy()
			impact := idf * frequency * (saturation + 1) / (frequency + saturation)
			p[term] = append(p[term], hit{tool, math.Ceil(impact*impactScale) / impactScale})
		}
	}
	return p, stems
}

// distribution measures how evenly a feature is spread over the tools. Its entropy replaces the logarithm of the document
// frequency in the IDF, so that a word which one tool is about stays rare even if others mention it in passing.
type distribution struct{ sum, sumOfLogs float64 }

func (s distribution) with(frequency float64) distribution {
	return distribution{s.sum + frequency, s.sumOfLogs + frequency*math.Log(frequency)}
}

func (s distribution) entropy() float64 { return math.Log(s.sum) - s.sumOfLogs/s.sum }

// analyze counts a tool's features, and adds its words to stems.
func analyze(t Tool, stems map[string]int) (fields [fieldCount]field) {
	for f, texts := range [fieldCount][]string{
		nameField:        {strings.Join(words.Split(t.Name), " ")},
		descriptionField: positiveSentences(t),
		parameterField:   t.ParameterTexts(),
		phraseField:      t.Phrases,
	} {
		fields[f].counts = map[string]float64{}
		for _, text := range texts {
			tokens := words.Tokens(text)
			for _, token := range tokens {
				stems[token.Term]++
			}
			features := wordFeatures(tokens, unitWeight)
			if f == phraseField {
				features = slices.Concat(features, questionPairs(text), topicFeatures(tokens))
			}
			for _, feature := range features {
				fields[f].counts[feature.term]++
			}
			fields[f].length += float64(len(tokens))
		}
	}
	return fields
}

var disclaimer = regexp.MustCompile(`^(Not|Knows nothing) |^(For|To) .* use \w+_\w+\.?$`)

// positiveSentences returns the sentences of a description, without those that say what the tool does not do:
// "Not Docker images" must not match a request for Docker images.
func positiveSentences(t Tool) []string {
	sentences := strings.Split(t.Description, ". ")
	return append(sentences[:1], slices.DeleteFunc(sentences[1:], disclaimer.MatchString)...)
}

// ParameterTexts returns the names, descriptions and allowed values of a tool's parameters.
func (t Tool) ParameterTexts() []string {
	var schema any
	_ = json.Unmarshal(t.schema(), &schema) // what is not JSON has no parameters
	return schemaTexts(schema)
}

func schemaTexts(schema any) []string {
	n := object(schema)
	if n == nil {
		return nil
	}
	texts := schemaTexts(n["items"])
	for _, value := range append([]any{n["description"]}, list(n["enum"])...) {
		if text, ok := value.(string); ok {
			texts = append(texts, text)
		}
	}
	for name, property := range object(n["properties"]) {
		texts = append(append(texts, name), schemaTexts(property)...)
	}
	return texts
}
