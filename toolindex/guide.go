package toolindex

import (
	"regexp"
	"slices"
)

// howTo is the turn of the phrases that ask for instructions.
const howTo = "how_to"

var (
	asksHow     = regexp.MustCompile(`(?i)\bhow (to|(do|can|should|would) (i|we|you)) |(^|[ ,])как (\S+ ){0,2}\S+(ть|ться|ти)($|[ ,?])`)
	asksToLearn = regexp.MustCompile(`(?i)\b(docs|documentation|manual|guide|tutorial|explained|steps to|what(.s| is) an? |differences? between|` +
		`how does|is it possible|and how\W*$)|документаци|инструкци|в док[еа]|что такое|чем .*отлича|разница между|как (работа|устроен)|и как\PL*$`)
)

// wantsGuide reports whether instructions or an explanation may be what a request is after. Its subject alone
// would find only the tools that list such things. For an order, instructions are the best that a read-only service has.
func wantsGuide(query string, order bool) bool {
	return order || asksHow.MatchString(query) || asksToLearn.MatchString(query)
}

// guide returns the tool that best answers "how to", if there is one.
func (r *ranker) guide(may func(tool int) bool) (guide hit, found bool) {
	r.postings.each(howTo, func(tool int, impact float64) {
		if impact > guide.score && may(tool) {
			guide = hit{tool, impact}
		}
	})
	return guide, guide.score > 0
}

// including gives the last of the places to a hit, unless it has one. With fewer places, the best hits keep them.
func including(hits []hit, extra hit, places int) []hit {
	if places < MaxFound || slices.ContainsFunc(hits, func(h hit) bool { return h.tool == extra.tool }) {
		return hits
	}
	return append(hits[:min(len(hits), places-1)], extra)
}
