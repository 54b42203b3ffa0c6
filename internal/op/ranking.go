package op

import "strconv"

// Ranking is the arguments that choose the top rows of a table; embed it in the input.
// The table sums all other rows in one, on every page.
type Ranking struct {
	Top    int    `json:"top" default:"10" min:"1" max:"10000"`
	Cursor string `json:"cursor"`
}

// MaxTop is the most rows that a Ranking gives.
const MaxTop = 10_000

// Ranks are the rows [From, End) that are still to be shown. A reply holds as many of them as fit.
type Ranks struct{ From, End int }

// Ranks returns the rows that are asked for, given the length of the reply's longest table.
func (r Ranking) Ranks(longest int) (ranks Ranks, err error) {
	if ranks.End = min(r.Top, longest); r.Cursor == "" {
		return ranks, nil
	}
	if ranks.From, err = strconv.Atoi(r.Cursor); err != nil || ranks.From < 0 || ranks.From > 0 && ranks.From >= ranks.End {
		return ranks, Invalid("the cursor %q is not a rank within the top %d", Shorten(r.Cursor, 40), ranks.End).
			WithHint("Pass the next cursor of the previous reply with the same arguments, or leave it out.")
	}
	return ranks, nil
}

// Len returns the number of rows.
func (r Ranks) Len() int { return r.End - r.From }

// WithCursor completes a reply that shows the first n of the rows.
func (r Ranks) WithCursor(reply *Reply, n int) *Reply {
	if n < r.Len() {
		reply.Next = strconv.Itoa(r.From + n)
	}
	if r.From > 0 || reply.Next != "" {
		reply.Note("Ranks %d to %d of %d fit this reply; other holds all the rest.", r.From+1, r.From+n, r.End)
	}
	return reply
}
