package infra

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"yclens/internal/op"
)

// A gap is something that an answer should rest on and does not.
type gap struct {
	what, where string
	err         error
	// late means that it failed as the call's time ran out, so the next call will get further.
	late bool
}

var (
	errClosed     = op.Errorf(op.Denied, "that needs data that this role may not see")
	errOutOfSight = op.Errorf(op.NotFound, "a resource refers to one that is not visible").WithHint("It is deleted, or outside the folders that this role may see.")
)

// lastOfTime is the part of a call's time in which requests no longer get their turn.
const lastOfTime = 0.85

// hasUsed reports whether a part of the time that the call had at its start has passed.
func (s *session) hasUsed(part float64) bool {
	deadline, limited := s.ctx.Deadline()
	return limited && float64(time.Since(s.began)) > part*float64(deadline.Sub(s.began))
}

func (s *session) addGap(g gap) {
	code := op.CodeOf(g.err)
	g.late = (code == op.RateLimited || code == op.Unavailable) && s.hasUsed(lastOfTime)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gaps = append(s.gaps, g)
}

// isFailure leaves out what is closed to the caller: for them it does not exist.
func (g gap) isFailure() bool {
	return op.CodeOf(g.err) != op.Denied && !errors.Is(g.err, errOutOfSight)
}

// hasFailed reports whether some listing of a kind could not be read.
func (s *session) hasFailed(noun string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.gaps, func(g gap) bool { return g.what == noun && g.isFailure() })
}

// firstFailure returns why something could not be read, or nil.
func (s *session) firstFailure() *op.Error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range s.gaps {
		if g.late {
			return op.Errorf(op.Unavailable, "time ran out").WithHint(goOn)
		}
		if g.isFailure() {
			return op.AsError(g.err)
		}
	}
	return nil
}

// restOn says that the answer rests on what is read next, in these places, so that Err forgets the reads that only found them.
func (r *Reader) restOn(places []*record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.readAny = len(places) == 0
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
	op.UpstreamDenied:  "denied by the cloud",
	op.RateLimited:     "rate limit",
	op.InvalidArgument: "refused by the cloud",
	op.NotFound:        "not found",
	op.TooLarge:        "too many to read",
}

const goOn = "Call again to go on from what was read, or name a folder."

func (g gap) reason() string {
	switch {
	case g.late:
		return "out of time"
	case errors.Is(g.err, errFoundEarly):
		return "an exact match came first"
	}
	return cmp.Or(gapReasons[op.CodeOf(g.err)], "no answer")
}

// NoteGaps says in a reply what could not be read and why, so that it is not taken for absent.
func (r *Reader) NoteGaps(reply *op.Reply) {
	if closed := r.closedText(); closed != "" {
		reply.Note("%s", closed)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	unread := filtered(r.gaps, func(g gap) bool { return op.CodeOf(g.err) != op.Denied })
	for _, reason := range distinct(mapped(unread, gap.reason)) {
		gaps := filtered(unread, func(g gap) bool { return g.reason() == reason })
		what := distinct(mapped(gaps, func(g gap) string { return g.what }))
		reply.Fact("complete", op.Flag(false))
		reply.Note("Not read (%s): %s%s. %s", reason, strings.Join(what, ", "), whereText(gaps), hintFor(gaps))
	}
}

func whereText(gaps []gap) string {
	where := distinct(mapped(gaps, func(g gap) string { return g.where }))
	if gaps[0].late && len(where) > placesNamed {
		return ", wholly or in part"
	}
	return when(len(where) > 0, " in "+someOf(where, placesNamed))
}

const placesNamed = 10

// hintFor is the hint of gaps that have one reason.
func hintFor(gaps []gap) string {
	hints := distinct(mapped(gaps, func(g gap) string { return op.AsError(g.err).Hint }))
	switch {
	case gaps[0].late:
		return goOn
	case len(hints) > 1:
		return op.AsError(op.Errorf(op.CodeOf(gaps[0].err), "")).Hint
	}
	return hints[0]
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
