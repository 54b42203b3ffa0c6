package monitoring

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"yclens/internal/op"
)

const day = 24 * time.Hour

// windowArgs choose a span of time.
type windowArgs struct {
	Since string `json:"since" default:"1h" desc:"30m, 1h (default), 7d or an RFC 3339 time"`
	Until string `json:"until"`
}

type window struct{ From, To time.Time }

var (
	agoPattern = regexp.MustCompile(`^-?(\d{1,4}) ?([mhdw])$`)
	agoUnits   = map[string]time.Duration{"m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day}
)

func (a windowArgs) window(now time.Time, longest time.Duration) (w window, err error) {
	now = now.Truncate(time.Second)
	if w.From, err = parseMoment("since", a.Since, now); err != nil {
		return w, err
	}
	if w.To, err = parseMoment("until", a.Until, now); err != nil {
		return w, err
	}
	if w.To.After(now) {
		w.To = now
	}
	switch {
	case !w.From.Before(w.To):
		return w, op.Invalid("since must be in the past and before until").WithHint("Both count back from now, which is %s.", now.UTC().Format(time.RFC3339))
	case w.To.Sub(w.From) > longest:
		return w, op.Errorf(op.TooLarge, "the longest span is %d days", longest/day).WithHint("Give a later since.")
	}
	return w, nil
}

func parseMoment(argument, text string, now time.Time) (time.Time, error) {
	if text == "" || strings.EqualFold(text, "now") {
		return now, nil
	}
	if match := agoPattern.FindStringSubmatch(strings.ToLower(text)); match != nil {
		n, _ := strconv.Atoi(match[1])
		return now.Add(-time.Duration(n) * agoUnits[match[2]]), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return t, nil
		}
	}
	return now, op.Invalid("%s %q is not a time", argument, op.Shorten(text, 60)).
		WithHint("Use 30m, 6h or 7d for so long ago, or a time such as 2026-09-14T10:00:00+03:00; without a zone it is UTC.")
}

const minuteLayout = "2006-01-02 15:04"

func (w window) String() string {
	return w.From.UTC().Format(minuteLayout) + ".." + w.To.UTC().Format(minuteLayout) + " UTC"
}

// clock spells a moment inside the window as briefly as tells it apart.
func (w window) clock(t time.Time) string {
	if w.To.Sub(w.From) < day {
		return t.UTC().Format("15:04")
	}
	return t.UTC().Format("01-02 15:04")
}

// maxPoints bounds the values of one series, each of which is billed.
const maxPoints = 120

// step is the finest usual grid that keeps the window within maxPoints.
func (w window) step() (time.Duration, string) {
	for _, text := range []string{"1m", "5m", "15m", "1h", "3h", "6h"} {
		if step, _ := time.ParseDuration(text); w.To.Sub(w.From) <= maxPoints*step {
			return step, text
		}
	}
	return day, "1d"
}
