package docsearch

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sort"

	index "github.com/blevesearch/bleve_index_api"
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

// fieldSet has a bit for each field.
type fieldSet uint8

const allFields fieldSet = 1<<fieldCount - 1

// posting is a term's occurrences in one page, merged over the fields. Bleve's own
// scorers cannot add up fields before saturating them, so ranking reads its postings directly.
type posting struct {
	at     int32   // the position in version.pages
	count  float32 // weighted by fieldParams
	fields fieldSet
}

// postings is a term's postings in page order. They stay encoded, so that they can be read in place from the precomputed file.
type postings []byte

const postingSize = 8 // 24 bits of position, 8 of fields and 32 of count

func (l postings) with(p posting) postings {
	return binary.LittleEndian.AppendUint64(l, uint64(p.at)<<40|uint64(p.fields)<<32|uint64(math.Float32bits(p.count)))
}

func (l postings) len() int { return len(l) / postingSize }

func (l postings) get(i int) posting {
	bits := binary.LittleEndian.Uint64(l[i*postingSize:])
	return posting{at: int32(bits >> 40), fields: fieldSet(bits >> 32), count: math.Float32frombits(uint32(bits))}
}

// search returns the index of the first posting at or after a page.
func (l postings) search(at int32) int {
	return sort.Search(l.len(), func(i int) bool { return l.get(i).at >= at })
}

// fieldsOf returns the fields in which a page has the term.
func (l postings) fieldsOf(at int32) fieldSet {
	if i := l.search(at); i < l.len() && l.get(i).at == at {
		return l.get(i).fields
	}
	return 0
}

// mergePostings reads a term's postings from the given fields of the Bleve index.
func (v *version) mergePostings(ctx context.Context, term string, fields fieldSet) (merged postings, err error) {
	var all []posting
	for f := range fieldCount {
		if fields&(1<<f) != 0 {
			if all, err = v.appendPostings(ctx, all, term, f); err != nil {
				return nil, err
			}
		}
	}
	slices.SortFunc(all, func(a, b posting) int { return cmp.Or(int(a.at-b.at), int(a.fields)-int(b.fields)) })
	var sum posting
	for i, p := range all {
		sum = posting{p.at, sum.count + p.count, sum.fields | p.fields}
		if i+1 == len(all) || all[i+1].at != p.at {
			merged, sum = merged.with(sum), posting{}
		}
	}
	return merged, nil
}

func (v *version) appendPostings(ctx context.Context, to []posting, term string, f field) ([]posting, error) {
	reader, err := v.reader.TermFieldReader(ctx, []byte(term), fieldNames[f], true, true, false)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	params := fieldParams[f]
	var buffer index.TermFieldDoc
	for {
		doc, err := reader.Next(buffer.Reset())
		if err != nil || doc == nil {
			return to, err
		}
		length := 1 / (doc.Norm * doc.Norm)
		count := params.weight * float64(doc.Freq) / (1 - params.lengthNorm + params.lengthNorm*length/params.averageLength)
		to = append(to, posting{v.byDoc[doc.ID.Value()], float32(count), 1 << f})
	}
}

// fieldsByTerm lists all terms of the Bleve index, with the fields that have them.
func (v *version) fieldsByTerm() (map[string]fieldSet, error) {
	terms := map[string]fieldSet{}
	for f, name := range fieldNames {
		dictionary, err := v.reader.FieldDict(name)
		if err != nil {
			return nil, err
		}
		entry, err := dictionary.Next()
		for ; err == nil && entry != nil; entry, err = dictionary.Next() {
			terms[entry.Term] |= 1 << f
		}
		if err := errors.Join(err, dictionary.Close()); err != nil {
			return nil, err
		}
	}
	return terms, nil
}
