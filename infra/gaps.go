package infra

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"yclens/internal/op"
)

// A gap is something that an answer should rest on and does not.
type gap struct {
	what, where string
	// method is the one that failed, if any did.
	method string
	err    error
}

var (
	errClosed     = op.Errorf(op.Denied, "that needs data that this role may not see")
	errOutOfSight = op.Errorf(op.NotFound, "a resource refers to one that is not visible").WithHint("It is deleted, or outside the folders that this role may see.")
)

func (s *session) addGap(g gap) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gaps = append(s.gaps, g)
}

// firstFailure returns why something could not be read, or nil. What is closed to the caller does not count: for them it does not exist.
func (s *session) firstFailure() *op.Error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range s.gaps {
		if op.CodeOf(g.err) != op.Denied && !errors.Is(g.err, errOutOfSight) {
			return op.AsError(g.err)
		}
	}
	return nil
}

// Err returns the error to answer with when nothing at all could be read, and otherwise nil.
func (r *Reader) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.readAny || len(r.gaps) == 0 {
		return nil
	}
	return r.gaps[len(r.gaps)-1].err
}

var gapReasons = map[op.Code]string{
	op.UpstreamDenied: "denied by the cloud",
	op.RateLimited:    "rate limit",
	op.NotFound:       "not found",
	op.TooLarge:       "too many to read",
}

// NoteGaps says in a reply what could not be read and why, so that it is not taken for absent.
func (r *Reader) NoteGaps(reply *op.Reply) {
	closed := r.closedText()
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.gaps) == 0 {
		return
	}
	byCode := map[op.Code][]gap{}
	for _, g := range r.gaps {
		byCode[op.CodeOf(g.err)] = append(byCode[op.CodeOf(g.err)], g)
	}
	for _, code := range slices.Sorted(maps.Keys(byCode)) {
		gaps := byCode[code]
		if code == op.Denied {
			reply.Note("%s", closed)
			continue
		}
		what := distinct(mapped(gaps, func(g gap) string { return g.what }))
		reply.Fact("complete", op.Flag(false))
		reason, known := gapReasons[code]
		if !known {
			reason = "no answer"
		}
		where := distinct(mapped(gaps, func(g gap) string { return g.where }))
		hints := distinct(mapped(gaps, func(g gap) string { return op.AsError(g.err).Hint }))
		if len(hints) > 1 {
			hints = []string{op.AsError(op.Errorf(code, "")).Hint}
		}
		reply.Note("Not read (%s): %s%s. %s", reason, someOf(what, 8), when(len(where) > 0, " in "+someOf(where, 10)), hints[0])
	}
}

// closedText names what the call would have read if the role allowed it, or is empty.
func (s *session) closedText() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	closed := distinct(mapped(s.gaps, func(g gap) string { return when(op.CodeOf(g.err) == op.Denied, g.what) }))
	if len(closed) == 0 {
		return ""
	}
	return "Not checked, as this role may not see all of it: " + strings.Join(closed, ", ") + "."
}

// distinct sorts texts and drops repeated and empty ones.
func distinct(texts []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(filtered(texts, func(t string) bool { return t != "" }))))
}
