package docsearch

import (
	"context"
	"runtime"

	index "github.com/blevesearch/bleve_index_api"

	"yclens/internal/parallel"
)

// fieldParams holds BM25F's parameters for each field: its weight, its average length and the length normalisation b.
var fieldParams = [fieldCount]struct{ weight, averageLength, lengthNorm float64 }{
	inTitle:        {4, 5, 0.5},
	inSummary:      {1.2, 20, 0.5},
	inLocation:     {2.8, 14, 0.3},
	inHeadings:     {1.3, 20, 0.6},
	inLinkTexts:    {1.2, 20, 0.6},
	inProse:        {0.4, 400, 0.8},
	inCode:         {0.2, 200, 0.7},
	inLinkContexts: {0.7, 100, 0.7},
}

// postings is where one term occurs, by position in version.pages. Bleve's own scorers
// cannot add up fields before saturating them, so ranking reads its postings directly.
type postings struct {
	count  []float32 // over all fields, weighted
	fields []uint8   // a bit for each field
	pages  int       // in the query's language
}

// loadPostings reads the postings of the query's variants that have none yet.
func (v *version) loadPostings(ctx context.Context, q *query) error {
	var terms []string
	byTerm := map[string]*postings{}
	for _, w := range q.words {
		for i, r := range w.variants {
			if r.postings != nil {
				continue
			}
			if byTerm[r.term] == nil {
				byTerm[r.term] = &postings{count: make([]float32, len(v.pages)), fields: make([]uint8, len(v.pages))}
				terms = append(terms, r.term)
			}
			w.variants[i].postings = byTerm[r.term]
		}
	}
	return parallel.Run(ctx, len(terms), runtime.GOMAXPROCS(0), func(ctx context.Context, i int) error {
		return v.readPostings(ctx, byTerm[terms[i]], terms[i], q.lang)
	})
}

func (v *version) readPostings(ctx context.Context, list *postings, term, lang string) error {
	for f := range fieldCount {
		if err := v.addPostings(ctx, list, term, f); err != nil {
			return err
		}
	}
	for _, at := range v.byLanguage[lang] {
		if list.fields[at] != 0 {
			list.pages++
		}
	}
	return ctx.Err()
}

func (v *version) addPostings(ctx context.Context, to *postings, term string, f field) error {
	reader, err := v.reader.TermFieldReader(ctx, []byte(term), fieldNames[f], true, true, false)
	if err != nil {
		return err
	}
	defer reader.Close()
	params := fieldParams[f]
	var buffer index.TermFieldDoc
	for {
		doc, err := reader.Next(buffer.Reset())
		if err != nil || doc == nil {
			return err
		}
		at, length := v.byDoc[doc.ID.Value()], 1/(doc.Norm*doc.Norm)
		to.count[at] += float32(params.weight * float64(doc.Freq) / (1 - params.lengthNorm + params.lengthNorm*length/params.averageLength))
		to.fields[at] |= 1 << f
	}
}
