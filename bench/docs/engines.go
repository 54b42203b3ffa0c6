package docs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/blevesearch/bleve/v2"
	_ "github.com/blevesearch/bleve/v2/analysis/lang/en" // the analyzer "en"
	_ "github.com/blevesearch/bleve/v2/analysis/lang/ru" // the analyzer "ru"

	"yclens/docsearch"
	"yclens/docsearch/yfm"
	"yclens/internal/o200k"
	"yclens/internal/op"
)

// docsSearch is docs_search as a model calls it, without the gateway.
type docsSearch struct {
	library   *docsearch.Library
	operation *op.Operation
	reply     string
}

func (p *docsSearch) build(ctx context.Context, tree, dir string) error {
	p.library = docsearch.Open(dir)
	p.operation = docsearch.Operations(p.library)[0]
	_, err := p.library.Index(ctx, tree, docsearch.Options{})
	return err
}

func (p *docsSearch) search(ctx context.Context, q Question) ([]string, error) {
	args, err := json.Marshal(map[string]string{"query": q.Query})
	if err != nil {
		return nil, err
	}
	request, err := p.operation.Bind(args)
	if err != nil {
		return nil, err
	}
	call := &op.Call{ID: "k3v7q2m9xa", Started: time.Now(), Budget: op.DefaultBudget}
	reply, err := request.Run(ctx, call)
	if err != nil {
		return nil, err
	}
	reply = call.Finish(p.operation.Name, reply)
	if p.reply = reply.Text(); len(reply.Tables) == 0 {
		return nil, nil
	}
	return reply.Tables[0].Column("page"), nil
}

func (p *docsSearch) lastTokens() (int, error) { return o200k.Count(p.reply), nil }
func (p *docsSearch) Close() error             { return p.library.Close() }

// plainBleve is Bleve with its default ranking, over the unrendered files.
type plainBleve struct {
	tree    string
	indexes map[string]bleve.Index
	files   []string       // found by the last search
	tokens  map[string]int // by file
}

func (p *plainBleve) build(ctx context.Context, tree, dir string) error {
	source, err := yfm.Open(tree)
	if err != nil {
		return err
	}
	defer source.Close()
	refs, _, err := source.Load()
	if err != nil {
		return err
	}
	p.tree, p.indexes, p.tokens = tree, map[string]bleve.Index{}, map[string]int{}
	for _, lang := range yfm.Languages {
		// One field, with nothing stored: the quickest that it can be built and searched.
		text := bleve.NewTextFieldMapping()
		text.Store, text.IncludeInAll, text.IncludeTermVectors, text.DocValues = false, false, false, false
		mapping := bleve.NewIndexMapping()
		mapping.DefaultAnalyzer, mapping.DefaultField = lang, "text"
		mapping.DefaultMapping.AddFieldMappingsAt("text", text)
		index, err := bleve.New(filepath.Join(dir, lang), mapping)
		if err != nil {
			return err
		}
		p.indexes[lang] = index
		if err := p.fill(ctx, index, lang, refs); err != nil {
			return err
		}
	}
	return nil
}

func (p *plainBleve) fill(ctx context.Context, index bleve.Index, lang string, refs []yfm.Ref) error {
	const batchPages = 500
	batch := index.NewBatch()
	for _, ref := range refs {
		if ref.Lang != lang && ref.Lang != "" {
			continue
		}
		text, err := os.ReadFile(filepath.Join(p.tree, ref.File))
		if err != nil {
			return err
		}
		if err := batch.Index(ref.Path+"\n"+ref.File, map[string]string{"text": string(text)}); err != nil {
			return err
		}
		if batch.Size() == batchPages {
			if err := errors.Join(ctx.Err(), index.Batch(batch)); err != nil {
				return err
			}
			batch.Reset()
		}
	}
	return index.Batch(batch)
}

func (p *plainBleve) search(ctx context.Context, q Question) ([]string, error) {
	index := p.indexes[q.Lang]
	if index == nil {
		return nil, fmt.Errorf("lang is %q, not ru or en", q.Lang)
	}
	result, err := index.SearchInContext(ctx, bleve.NewSearchRequestOptions(bleve.NewMatchQuery(q.Query), 3, 0, false))
	if err != nil {
		return nil, err
	}
	var pages []string
	p.files = p.files[:0]
	for _, hit := range result.Hits {
		page, file, _ := strings.Cut(hit.ID, "\n")
		pages, p.files = append(pages, page), append(p.files, file)
	}
	return pages, nil
}

func (p *plainBleve) lastTokens() (sum int, _ error) {
	for _, file := range p.files {
		if p.tokens[file] == 0 {
			text, err := os.ReadFile(filepath.Join(p.tree, file))
			if err != nil {
				return 0, err
			}
			p.tokens[file] = o200k.Count(string(text))
		}
		sum += p.tokens[file]
	}
	return sum, nil
}

func (p *plainBleve) Close() (err error) {
	for _, index := range p.indexes {
		err = errors.Join(err, index.Close())
	}
	return err
}
