package finops

import (
	"strconv"

	"yclens/finops/store"
	"yclens/internal/op"
)

// rankArgs choose the rows of a ranking. All others are summed in one row, on every page.
type rankArgs struct {
	Top    int    `json:"top" default:"10" min:"1" max:"10000"`
	Cursor string `json:"cursor"`
}

// ranked answers with the top rows of rankings, the longest of which has so many. If they do not
// all fit, it answers with a page of them. build makes a new reply for the ranks [from, to).
func (v *view) ranked(args rankArgs, longest int, by []store.Dimension, build func(from, to int) *op.Reply) (*op.Reply, error) {
	from, end := 0, min(args.Top, longest)
	if args.Cursor != "" {
		var err error
		if from, err = strconv.Atoi(args.Cursor); err != nil || from < 0 || from > 0 && from >= end {
			return nil, op.Invalid("the cursor %q is not a rank within the top %d", op.Shorten(args.Cursor, 40), end).
				WithHint("Pass the next cursor of the previous reply with the same arguments, or leave it out.")
		}
	}
	return v.fit(end-from, by, func(n int) *op.Reply {
		reply := build(from, from+n)
		if from+n < end {
			reply.Next = strconv.Itoa(from + n)
		}
		if from > 0 || reply.Next != "" {
			reply.Note("Ranks %d to %d of %d fit this reply; other holds all the rest.", from+1, from+n, end)
		}
		return reply
	}), nil
}

// ranks returns the items of the ranks [from, to) that exist.
func ranks[T any](items []T, from, to int) []T {
	return items[min(from, len(items)):min(to, len(items))]
}
