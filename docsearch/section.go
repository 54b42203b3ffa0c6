package docsearch

import (
	"regexp"
	"slices"

	"yclens/docsearch/yfm"
)

// The official pages give their standard sections fixed anchors, which are the same in both languages.
var (
	boilerplateAnchor = regexp.MustCompile(`^(see-also|whats?-(is-)?next|next-steps|before-(you-)?begin|clear-out|paid-resources|if-issue-still-persists|if-nothing-worked|global-flags)$`)
	problemAnchor     = regexp.MustCompile(`^(issue|case)-description$`)
	solutionAnchor    = regexp.MustCompile(`^(issue|case)-resolution$`)
)

// bestSection picks the section to quote. The title's words count for every section, so they have little effect on the choice.
func (q *query) bestSection(match pageMatch, sections []yfm.Section) int {
	const titleWeight, laterPenalty = 3, 0.03
	best, bestScore := 0, -1.0
	for at, section := range sections {
		score := q.sectionScore(match, at, titleWeight) + 0.15*match.sections[at].bestLine + 0.25*q.headingFit(match, at) -
			laterPenalty*float64(at)/float64(at+3)
		if score > bestScore && boilerplateAnchor.MatchString(section.ID) {
			score /= 2
		}
		if score > bestScore {
			best, bestScore = at, score
		}
	}
	if best == 0 || problemAnchor.MatchString(sections[best].ID) {
		if solution := slices.IndexFunc(sections, func(s yfm.Section) bool { return solutionAnchor.MatchString(s.ID) }); solution > 0 {
			return solution
		}
	}
	return best
}
