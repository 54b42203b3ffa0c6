package toolindex

import (
	"context"
	"errors"
	"math"
	"runtime"
	"strconv"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/document"
	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"
)

// postings is an in-memory Bleve index from features to tools. Bleve's scoring cannot weigh fields as BM25F does,
// so a feature's frequency in a document is set to its precomputed score (its impact), and a query adds those up.
type postings struct {
	reader index.IndexReader
	tools  []int // by Bleve's document number
}

const (
	featureField = "features"
	impactScale  = 256 // frequencies are whole numbers
)

// impactField is a Bleve field that comes already analysed.
type impactField struct {
	*document.TextField
	frequencies index.TokenFrequencies
}

func (f impactField) Analyze()                                         {}
func (f impactField) AnalyzedLength() int                              { return len(f.frequencies) }
func (f impactField) AnalyzedTokenFrequencies() index.TokenFrequencies { return f.frequencies }

func newPostings(impacts []map[string]float64) (*postings, error) {
	store, err := bleve.NewUsing("", bleve.NewIndexMapping(), scorch.Name, scorch.Name, nil)
	if err != nil {
		return nil, err
	}
	p := &postings{tools: make([]int, len(impacts))}
	if err := p.fill(store, impacts); err != nil {
		return nil, errors.Join(err, store.Close())
	}
	// Searches may still be running on an index that has been replaced, so no caller could close it safely.
	runtime.AddCleanup(p, func(store bleve.Index) { _ = store.Close() }, store)
	return p, nil
}

func (p *postings) fill(store bleve.Index, impacts []map[string]float64) error {
	batch := index.NewBatch()
	for tool, features := range impacts {
		frequencies := make(index.TokenFrequencies, len(features))
		for term, impact := range features {
			frequencies[term] = &index.TokenFreq{Term: []byte(term)}
			frequencies[term].SetFrequency(int(math.Ceil(impact * impactScale)))
		}
		text := document.NewTextFieldWithIndexingOptions(featureField, nil, nil, index.IndexField)
		batch.Update(document.NewDocument(strconv.Itoa(tool)).AddField(impactField{text, frequencies}))
	}
	advanced, err := store.Advanced()
	if err != nil {
		return err
	}
	if err := advanced.Batch(batch); err != nil {
		return err
	}
	if p.reader, err = advanced.Reader(); err != nil {
		return err
	}
	for tool := range impacts {
		id, err := p.reader.InternalID(strconv.Itoa(tool))
		if err != nil {
			return err
		}
		p.tools[id.Value()] = tool
	}
	return nil
}

// each calls visit for every tool that has term. The index is in memory, so a failure to read it is a bug.
func (p *postings) each(term string, visit func(tool int, impact float64)) {
	reader, err := p.reader.TermFieldReader(context.Background(), []byte(term), featureField, true, false, false)
	if err != nil {
		panic(err)
	}
	defer runtime.KeepAlive(p)
	defer reader.Close()
	var reused index.TermFieldDoc
	for {
		doc, err := reader.Next(reused.Reset())
		if err != nil {
			panic(err)
		}
		if doc == nil {
			return
		}
		visit(p.tools[doc.ID.Value()], float64(doc.Freq)/impactScale)
	}
}
