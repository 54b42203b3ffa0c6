package op

import (
	"bytes"
	"slices"
	"sort"
	"strconv"
	"sync"
	"unicode/utf8"
)

// reservedTokens is room for what is added after an operation: origin and notes.
const reservedTokens = 90

func (c *Call) contentBudget() int { return c.Budget - reservedTokens }

// Fits reports whether a reply is within the call's budget, if need be once Finish has shortened its overlong names.
func (c *Call) Fits(reply *Reply) bool {
	if reply.fits(c.contentBudget()) {
		c.fitted.Store(new(reply.shape()))
		return true
	}
	short := reply.withShortNames(shortestName)
	return short != nil && short.fits(c.contentBudget())
}

// replyShape shows whether a reply has grown since it was measured, so that Finish need not measure it again.
type replyShape struct {
	reply                           *Reply
	facts, estimates, tables, notes int
}

func (r *Reply) shape() replyShape {
	return replyShape{r, len(r.Facts), len(r.Estimates), len(r.Tables), len(r.Notes)}
}

var textBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (r *Reply) fits(room int) bool {
	text := textBuffers.Get().(*bytes.Buffer)
	defer textBuffers.Put(text)
	text.Reset()
	r.writeContent(text)
	return text.Len() <= room || EstimateTokens(text.String()) <= room
}

// Fit returns build(n) for the largest n up to most, and at least 1, that is
// within the budget. With fewer rows, build must keep the totals true (money
// goes into "other") and say how to get the rest.
func (c *Call) Fit(most int, build func(n int) *Reply) *Reply {
	// No row is shorter than a token, so more than Budget rows never fit.
	most = min(most, c.Budget)
	if reply := build(most); most <= 1 || c.Fits(reply) {
		return reply
	}
	fitting := sort.Search(most-1, func(i int) bool { return !c.Fits(build(i + 1)) })
	return build(max(fitting, 1))
}

// Page is the paging arguments of a list; embed it in the input.
type Page struct {
	Limit  int    `json:"limit" default:"30" min:"1"`
	Cursor string `json:"cursor"`
}

// Paginate answers with the page of total items that was asked for, or as much
// of it as fits, and sets the cursor. build makes a new reply for items [from, to).
func (c *Call) Paginate(page Page, total int, build func(from, to int) *Reply) (*Reply, error) {
	from := 0
	if page.Cursor != "" {
		var err error
		if from, err = strconv.Atoi(page.Cursor); err != nil || from < 0 || from > 0 && from >= total {
			return nil, Invalid("the cursor %q is not a position in these %d items", Shorten(page.Cursor, 40), total).
				WithHint("Pass the next cursor of the previous reply with the same arguments, or leave it out.")
		}
	}
	return c.Fit(min(page.Limit, total-from), func(n int) *Reply {
		reply := build(from, from+n)
		if from+n < total {
			reply.Next = strconv.Itoa(from + n)
		}
		return reply
	}), nil
}

// trim brings a reply within room. It shortens overlong names, then, as the last
// resort for a reply that its operation did not fit, other long values, and then drops rows.
func (r *Reply) trim(room int) {
	if r.fits(room) {
		return
	}
	if shortest := r.withShortNames(shortestName); shortest != nil && shortest.fits(room) {
		// An overlong text may be the answer itself, so it keeps as much as fits.
		for length := room * 4; length > shortestName; length = length * 3 / 4 {
			if short := r.withShortNames(length); short != nil && short.fits(room) {
				*r = *short
				return
			}
		}
		*r = *shortest
		return
	}
	const minValueLength = 120
	whole := *r
	rows := 0
	for _, table := range whole.Tables {
		rows = max(rows, len(table.Rows))
	}
	rows = min(rows, room)
	for length := room * 4; length > minValueLength; length = length * 3 / 4 {
		if *r = whole.cut(rows, length); r.fits(room) {
			return
		}
	}
	fitting := sort.Search(rows, func(i int) bool {
		cut := whole.cut(i+1, minValueLength)
		return !cut.fits(room)
	})
	*r = whole.cut(fitting, minValueLength)
}

// cut returns a copy with at most rows rows in a table and length characters in a value.
func (r *Reply) cut(rows, length int) Reply {
	cut := Reply{Op: r.Op, Next: r.Next, Facts: r.Facts.cut(length), Estimates: r.Estimates.cut(length)}
	dropped := 0
	for _, table := range r.Tables {
		kept := slices.Clone(table.Rows[:min(rows, len(table.Rows))])
		dropped += len(table.Rows) - len(kept)
		for i, row := range kept {
			kept[i] = shortenAll(row, length)
		}
		cut.Table(Shorten(table.Name, length), shortenAll(table.Columns, length), kept)
	}
	cut.Notes = shortenAll(r.Notes, length*2)
	if dropped == 0 {
		cut.Note("Long values were cut to fit the reply; ask for less to get them whole.")
		return cut
	}
	cut.Next = "" // it would skip the dropped rows
	cut.Note("Cut to fit: %d rows are not shown, though totals count them. Narrow the request to see them.", dropped)
	return cut
}

func (f Facts) cut(length int) (cut Facts) {
	for _, fact := range f {
		_, isMoney := fact.Value.(Money)
		if text := fact.Value.String(); !isMoney && utf8.RuneCountInString(text) > length {
			fact.Value = Text(Shorten(text, length))
		}
		cut = append(cut, Fact{Shorten(fact.Key, length), fact.Value})
	}
	return cut
}

func shortenAll(texts []string, length int) []string {
	short := make([]string, len(texts))
	for i, text := range texts {
		short[i] = Shorten(text, length)
	}
	return short
}
