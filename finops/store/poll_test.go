package store

import (
	"testing"
	"time"

	"yclens/internal/testenv"
)

func TestAnotherProcessSeesAnImportOnceItHasReturned(t *testing.T) {
	config := testenv.HTTP(t)
	reader, writer := New(testenv.Open(t, config)), New(testenv.Open(t, config))
	// Longer than an import, so that one which did not wait would return within the reader's lease.
	reader.versionTTL, writer.versionTTL = time.Second, time.Second
	snap(t, writer)
	snap(t, reader)
	mustImport(t, writer, exportFile("a.csv", 0, charge{cost: "7"}))
	wantSum(t, reader, by(), "=7")
}

func TestCallsWithinALeaseShareOnePoll(t *testing.T) {
	s := newStore(t)
	snap(t, s)
	pollWithin := func(age time.Duration) *poll {
		one, err := s.polls.within(t.Context(), s.db, age)
		check(t, err)
		return one
	}
	if first := pollWithin(0); pollWithin(time.Hour) != first || pollWithin(0) == first {
		t.Error("a poll must be reused within its lease, and only then")
	}
}
