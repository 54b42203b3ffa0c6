package tools

import (
	"slices"
	"strings"

	"yclens/internal/lists"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"
	"github.com/blevesearch/bleve/v2/index/scorch"
	"github.com/blevesearch/bleve/v2/search"

	"yclens/toolindex"
)

// plainBleve is the search that Bleve gives out of the box: its English analyzer, BM25 and a match query.
type plainBleve struct{ index bleve.Index }

func newPlainBleve(tools []toolindex.Tool, withPhrases bool) (plainBleve, error) {
	text := bleve.NewTextFieldMapping()
	text.Store, text.IncludeTermVectors, text.IncludeInAll, text.DocValues = false, false, false, false
	mapping := bleve.NewIndexMapping()
	mapping.DefaultAnalyzer, mapping.DefaultField, mapping.ScoringModel = en.AnalyzerName, "text", "bm25"
	mapping.DefaultMapping.AddFieldMappingsAt("text", text)
	index, err := bleve.NewUsing("", mapping, scorch.Name, scorch.Name, nil)
	if err != nil {
		return plainBleve{}, err
	}
	batch := index.NewBatch()
	for _, t := range tools {
		texts := append(t.ParameterTexts(), t.Name, t.Description)
		if withPhrases {
			texts = append(texts, phrasesOf(t)...)
		}
		if err := batch.Index(t.Name, map[string]string{"text": strings.ReplaceAll(strings.Join(texts, "\n"), "_", " ")}); err != nil {
			return plainBleve{}, err
		}
	}
	return plainBleve{index}, index.Batch(batch)
}

func (p plainBleve) search(query string) ([]string, error) {
	result, err := p.index.Search(bleve.NewSearchRequestOptions(bleve.NewMatchQuery(query), toolindex.MaxFound, 0, false))
	if err != nil {
		return nil, err
	}
	return lists.Map(result.Hits, func(hit *search.DocumentMatch) string { return hit.ID }), nil
}

func phrasesOf(t toolindex.Tool) []string {
	return slices.Concat(toolindex.BuiltinPhrases(t.Name), t.Phrases)
}
