package store

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"time"

	"yclens/finops/export"
	"yclens/finops/period"
	"yclens/internal/lists"
)

// isSpread is the condition for a long row that counts through its shares.
const isSpread = "(span > 0 AND category != 'purchase')"

// spreadUntil returns the moment up to which a month's long rows have accrued: where its ordinary rows end.
// A provider states a tax row for the whole month from the first day on, but with the amount so far.
func spreadUntil(month period.Period, counted []*load) time.Time {
	var until time.Time
	for _, l := range counted {
		if end := l.Day.Time().Add(time.Duration(bits.Len32(l.Hours)) * time.Hour); l.Hours != 0 && end.After(until) {
			until = end
		}
	}
	earliest := until.Add(-24 * time.Hour)
	if until.IsZero() || slices.ContainsFunc(counted, func(l *load) bool { return l.source.Monthly }) {
		earliest, until = month.From.Time(), (month.To + 1).Time()
	}
	if exported := newestExport(counted); exported.After(earliest) && exported.Before(until) {
		return exported.Truncate(time.Hour)
	}
	return until
}

// spreadLongRows writes each long row's share of each day, under the id of the month's build. Queries count these in its place.
// The row itself stays in its load, so a newer export replaces it whole.
func (s *Store) spreadLongRows(ctx context.Context, m *Month, counted []*load) error {
	texts := append(lists.Filter(textColumns[:], func(column string) bool { return column != "" }), "names", "resource_key", "line_key", "labels_key")
	var measures []string
	for measure := range export.Measures {
		measures = append(measures, m.measures.columns(measure)...)
	}
	// A share is the difference of two running totals, so that the shares add up to the row exactly. Times are hours since 1970.
	shares := each("%[1]s * (least(ends, 24 * n + 24) - begins) / (ends - begins) - %[1]s * (greatest(begins, 24 * n) - begins) / (ends - begins)", measures)
	long := slices.DeleteFunc(slices.Clone(counted), func(l *load) bool { return l.LongRows == 0 || l.Lost })
	err := s.db.Exec(withSettings(ctx), fmt.Sprintf(`INSERT INTO %[1]s (load, day, %[2]s, %[3]s)
		SELECT %[4]d, toDate(n), %[2]s, %[5]s FROM (
			SELECT %[2]s, %[3]s, 24 * toInt64(day) + intDiv(start, 3600) AS begins, greatest(begins + 1, least(begins + span, %[6]d)) AS ends
			FROM %[1]s WHERE %[7]s AND `+isSpread+`
		) ARRAY JOIN range(intDiv(begins, 24), intDiv(ends - 1, 24) + 1) AS n`,
		chargesTable, commas(texts), commas(measures), m.build, commas(shares), spreadUntil(m.Days, counted).Unix()/3600, ofLoads(long)))
	if err != nil {
		return err
	}
	counts, err := s.countByID(ctx, fmt.Sprintf("SELECT load, count() FROM %s WHERE %s AND load = %d GROUP BY load", chargesTable, within(m.Days), m.build))
	if err == nil && counts[m.build] < m.storedRows-m.summedRows {
		err = errNotWritten(m)
	}
	m.storedRows, m.summedRows = m.storedRows+counts[m.build], m.summedRows+counts[m.build]
	return err
}
