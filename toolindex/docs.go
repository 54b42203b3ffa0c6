package toolindex

import (
	"regexp"
	"slices"
)

// howTo is the question-pair feature of the phrases that ask for instructions.
const howTo = "how_to"

var (
	asksHow     = regexp.MustCompile(`(?i)\bhow (to|(do|can|should|would) (i|we|you)) |(^|[ ,])как (\S+ ){0,2}\S+(ть|ться|ти)($|[ ,?])`)
	asksToLearn = regexp.MustCompile(`(?i)\b(docs|documentation|manual|guide|tutorial|explained|steps to|what(.s| is) an? |differences? between|` +
		`how does|is it possible|and how\W*$)|документаци|инструкци|в док[еа]|что такое|чем .*отлича|разница между|как (работа|устроен)|и как\PL*$`)
)

// wantsDocs reports whether a request may be for instructions or an explanation. Its topic alone would find only
// the tools that list such resources. A change request counts too, since a read-only service can only explain how to make it.
func wantsDocs(query string, isChange bool) bool {
	return isChange || asksHow.MatchString(query) || asksToLearn.MatchString(query)
}

// docsTool returns the tool that best matches "how to", which is the documentation search, if the caller may use one.
func (r *ranker) docsTool(permits func(tool int) bool) (best hit, found bool) {
	for _, h := range r.postings[howTo] {
		if h.score > best.score && permits(h.tool) {
			best = h
		}
	}
	return best, best.score > 0
}

// withHit makes extra the last of at most limit hits, unless it is among them already. A limit below MaxFound leaves no room for it.
func withHit(hits []hit, extra hit, limit int) []hit {
	if limit < MaxFound || slices.ContainsFunc(hits, func(h hit) bool { return h.tool == extra.tool }) {
		return hits
	}
	return append(hits[:min(len(hits), limit-1)], extra)
}
