package docsearch

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"yclens/docsearch/yfm"
	"yclens/internal/op"
	"yclens/internal/words"
)

type searchInput struct {
	Query   string `json:"query" required:"true"`
	Lang    string `json:"lang" enum:"ru,en" aka:"russian=ru,english=en" desc:"Default: the query's"`
	Service string `json:"service" desc:"Only this one, e.g. compute"`
	Limit   int    `json:"limit" default:"3" min:"1" max:"10"`
}

const (
	maxQueryLength = 2000 // characters; room for a pasted error
	// A reply's budget, in estimated tokens, is a fixed part and a part for each hit. The estimate
	// is high for paths and URLs, so three hits take fewer than 450 real tokens.
	tokensPerReply = 130
	tokensPerHit   = 130
)

// Passages get the greatest of these lengths, in characters, that fits the budget. The first hit's is twice as long.
const (
	minPassageLength, passageStep, passageSteps = 40, 10, 40

	maxPassageLength = 2 * (minPassageLength + passageSteps*passageStep)
)

// hit is a search result: a page, its best section and the passage to quote.
type hit struct {
	page     *page
	sections []yfm.Section
	section  int
	passage  passage
}

func (v *version) search(ctx context.Context, call *op.Call, in searchInput) (*op.Reply, error) {
	if utf8.RuneCountInString(in.Query) > maxQueryLength {
		return nil, op.Errorf(op.TooLarge, "the query is longer than %d characters", maxQueryLength).WithHint("Send the question or the error's key line.")
	}
	if len(words.Tokens(in.Query)) == 0 {
		return nil, op.Invalid("the query has no word to search for").WithHint("Name the subject, such as: resize a disk.")
	}
	inService, err := v.serviceFilter(in.Service)
	if err != nil {
		return nil, err
	}
	lang := cmp.Or(in.Lang, words.Language(in.Query))
	data, err := v.openSearchData()
	if err != nil {
		return nil, err
	}
	defer data.close()
	q, err := v.analyse(ctx, data, in.Query, lang)
	if err != nil {
		return nil, err
	}
	hits, err := v.hits(q, in.Limit, func(p *page) bool { return p.searchedIn(lang) && inService(p) })
	if err == nil && len(hits) == 0 && in.Lang == "" {
		hits, err = v.hits(q, in.Limit, inService) // a page that was never translated is better than none
	}
	if err != nil {
		return nil, err
	}
	if len(hits) == 0 {
		reply := v.newReply(call)
		reply.Note("No page has these words. Try other words, the other language or no service.")
		return reply, nil
	}
	fitting := op.Call{Budget: min(call.Budget, tokensPerReply+tokensPerHit*max(len(hits), 3))}
	return fitting.Fit(passageSteps, func(n int) *op.Reply { return v.searchReply(call, hits, minPassageLength+n*passageStep) }), nil
}

// hits returns the best pages, leaving out copies and pages whose best section is the same.
func (v *version) hits(q *query, limit int, eligible func(*page) bool) ([]hit, error) {
	candidates, err := v.rank(q, eligible)
	if err != nil {
		return nil, err
	}
	var hits []hit
	for _, c := range candidates {
		h := hit{page: &v.pages[c.at]}
		if len(hits) == limit {
			break
		}
		if slices.ContainsFunc(hits, func(earlier hit) bool { return earlier.page.BodyHash == h.page.BodyHash }) {
			continue
		}
		if h.sections, err = q.data.sections(h.page.id()); err != nil {
			return nil, err
		}
		match := q.scan(c.sequence, nil)
		h.section = q.bestSection(match, h.sections)
		if !slices.ContainsFunc(hits, h.repeats) {
			h.passage = q.passage(h.sections, h.section, match)
			hits = append(hits, h)
		}
	}
	return hits, nil
}

// repeats reports whether two hits have the same section, as a service's combined FAQ page and its topic pages do.
func (h hit) repeats(earlier hit) bool {
	const minLength = 80 // bytes; shorter equal texts are boilerplate, not duplicates
	a, b := h.sections[h.section], earlier.sections[earlier.section]
	return h.page.service == earlier.page.service && len(a.Text) >= minLength && a.Text == b.Text && a.Heading == b.Heading
}

func (v *version) searchReply(call *op.Call, hits []hit, passageLength int) *op.Reply {
	pages, rows := make([]*page, len(hits)), make([][]string, len(hits))
	pricesMissing := false
	for i, h := range hits {
		title := op.Shorten(h.sections[0].Heading, 90)
		if section := h.sections[h.section]; section.Heading != h.sections[0].Heading && !solutionAnchor.MatchString(section.ID) {
			title += titleSeparator + op.Shorten(section.Heading, 90)
		}
		url := v.catalog.source(h.page.Source).url(h.page.entry, h.sections, h.section)
		// The best hit is the likeliest to answer, so it gets the most room.
		length := passageLength
		if i == 0 {
			length *= 2
		}
		pages[i], rows[i] = h.page, []string{v.pageName(h.page), title, url, h.passage.cut(length)}
		pricesMissing = pricesMissing || strings.Contains(rows[i][3], yfm.MissingPrice)
	}
	reply := v.newReply(call, pages...)
	reply.Table("results", []string{"page", "title", "url", "passage"}, rows)
	if pricesMissing {
		reply.Note(noPrices)
	}
	return reply
}

const (
	titleSeparator = " › "
	noPrices       = "Prices are not in this copy; use cost_price or the URL."
)
