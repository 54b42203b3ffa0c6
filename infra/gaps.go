package infra

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/yc"
)

// A gap is data that the reply needed and that could not be read.
type gap struct {
	what, where string
	err         error
	// timedOut means that it failed because the call ran out of time, so the next call will get further.
	timedOut bool
}

var (
	errNotAllowed = op.Errorf(op.Denied, "that needs data that this role may not see")
	errNotVisible = op.Errorf(op.NotFound, "a resource refers to one that is not visible").WithHint("It is deleted, or outside the folders that this role may see.")
)

// timeoutFraction is the fraction of a call's time after which a failed request counts as timed out.
const timeoutFraction = 0.85

// hasUsedTime reports whether the given fraction of the call's time has passed.
func (s *callState) hasUsedTime(part float64) bool {
	deadline, limited := s.ctx.Deadline()
	return limited && float64(time.Since(s.began)) > part*float64(deadline.Sub(s.began))
}

func (s *callState) addGap(g gap) {
	code := op.CodeOf(g.err)
	g.timedOut = (code == op.RateLimited || code == op.Unavailable) && s.hasUsedTime(timeoutFraction)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gaps = append(s.gaps, g)
}

// isFailure is false for data that the caller may not see, which is treated as if it did not exist, and for a service that is off.
func (g gap) isFailure() bool {
	return op.CodeOf(g.err) != op.Denied && !errors.Is(g.err, errNotVisible) && g.offService() == ""
}

// offService names the API if the gap is the list of a service that is turned off. No call could read it, so it leaves an answer complete.
func (g gap) offService() string {
	off, _ := errors.AsType[yc.ServiceOff](g.err)
	k := kinds[g.what]
	return textIf(k != nil && (k.scope == inFolder || k.scope == inCloud), string(off))
}

// hasFailed reports whether some listing of a kind could not be read.
func (s *callState) hasFailed(noun string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.gaps, func(g gap) bool { return g.what == noun && g.isFailure() })
}

// isOnlyOff reports whether every listing of a kind that failed did so because its service is off.
func (s *callState) isOnlyOff(k *kind) bool {
	s.mu.Lock()
	isOff := slices.ContainsFunc(s.gaps, func(g gap) bool { return g.what == k.noun && g.offService() != "" })
	s.mu.Unlock()
	return isOff && !s.hasFailed(k.noun)
}

// firstFailure returns why something could not be read, or nil.
func (s *callState) firstFailure() *op.Error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range s.gaps {
		if g.timedOut {
			return op.Errorf(op.Unavailable, "time ran out").WithHint(retryHint)
		}
		if g.isFailure() {
			return op.AsError(g.err)
		}
	}
	return nil
}

// requireReadsIn makes Err fail unless one of the next reads, those in these parents, succeeds. Having listed the parents is not enough.
func (r *Reader) requireReadsIn(parents []*record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.readAny = len(parents) == 0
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

const retryHint = "Call again to go on from what was read, or name a folder."

func (g gap) reason() string {
	switch {
	case g.timedOut:
		return "out of time"
	case errors.Is(g.err, errStoppedAtMatch):
		return "an exact match came first"
	}
	return cmp.Or(gapReasons[op.CodeOf(g.err)], "no answer")
}

// Gaps says what could not be read and why, so that it is not taken for absent. What the role may not see leaves an answer complete.
func (r *Reader) Gaps() (notes []string, complete bool) {
	notes = distinct([]string{r.notAllowedText()})
	r.mu.Lock()
	defer r.mu.Unlock()
	if off := distinct(lists.Map(r.gaps, gap.offService)); len(off) > 0 {
		notes = append(notes, "Not read, as turned off or not offered here: "+strings.Join(off, ", ")+".")
	}
	unread := lists.Filter(r.gaps, func(g gap) bool { return op.CodeOf(g.err) != op.Denied && g.offService() == "" })
	for _, reason := range distinct(lists.Map(unread, gap.reason)) {
		gaps := lists.Filter(unread, func(g gap) bool { return g.reason() == reason })
		what := distinct(lists.Map(gaps, func(g gap) string { return g.what }))
		notes = append(notes, "Not read ("+reason+"): "+strings.Join(what, ", ")+whereText(gaps)+". "+hintFor(gaps))
	}
	return notes, len(unread) == 0
}

func whereText(gaps []gap) string {
	where := distinct(lists.Map(gaps, func(g gap) string { return g.where }))
	if gaps[0].timedOut && len(where) > maxLocationsShown {
		return ", wholly or in part"
	}
	return textIf(len(where) > 0, " in "+joinFirst(where, maxLocationsShown))
}

const maxLocationsShown = 10

// hintFor returns one hint for gaps that share a reason.
func hintFor(gaps []gap) string {
	hints := distinct(lists.Map(gaps, func(g gap) string { return op.AsError(g.err).Hint }))
	switch {
	case gaps[0].timedOut:
		return retryHint
	case len(hints) > 1:
		return op.AsError(op.Errorf(op.CodeOf(gaps[0].err), "")).Hint
	}
	return hints[0]
}

// notAllowedText names what the call would have read if the role allowed it, or is empty.
func (s *callState) notAllowedText() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	notAllowed := distinct(lists.Map(s.gaps, func(g gap) string { return textIf(op.CodeOf(g.err) == op.Denied, g.what) }))
	if len(notAllowed) == 0 {
		return ""
	}
	return "Not checked, as this role may not see all of it: " + strings.Join(notAllowed, ", ") + "."
}
