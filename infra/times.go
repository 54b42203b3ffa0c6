package infra

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"yclens/internal/op"
)

var (
	agoPattern = regexp.MustCompile(`^(?:last |now-|-)?(\d{1,4}) ?(m|h|d|w|mins?|minutes?|hours?|days?|weeks?)(?: ago)?$`)
	agoUnits   = map[byte]time.Duration{'m': time.Minute, 'h': time.Hour, 'd': oneDay, 'w': 7 * oneDay}
)

// ParseTime parses a duration before now, or a time, which is in UTC unless it has a zone. Empty means now.
func ParseTime(argument, text string, now time.Time) (time.Time, error) {
	lower := strings.ToLower(text)
	switch lower {
	case "", "now":
		return now, nil
	case "today":
		return now.Truncate(oneDay), nil
	case "yesterday":
		return now.Truncate(oneDay).Add(-oneDay), nil
	}
	if span := agoPattern.FindStringSubmatch(lower); span != nil {
		count, _ := strconv.Atoi(span[1])
		return now.Add(-time.Duration(count) * agoUnits[span[2][0]]), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if timestamp, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return timestamp, nil
		}
	}
	return now, op.Invalid("%s is not a time", argument).
		WithHint("Use 30m, 6h or 7d for so long ago, or a time such as 2026-09-14T10:00:00+03:00; without a zone it is UTC.")
}
