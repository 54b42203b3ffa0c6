package store

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"yclens/finops/period"
)

// literal quotes any bytes as an SQL string.
func literal(s string) string {
	var b strings.Builder
	b.WriteByte('\'')
	for _, c := range []byte(s) {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, `\x%02X`, c)
		}
	}
	b.WriteByte('\'')
	return b.String()
}

func formatID(id uint64) string { return strconv.FormatUint(id, 10) }

func formatDay(day Day) string { return "'" + day.String() + "'" }

// list formats values with commas between them.
func list[T any](values []T, format func(T) string) string {
	formatted := make([]string, len(values))
	for i, value := range values {
		formatted[i] = format(value)
	}
	return strings.Join(formatted, ",")
}

func commas(items ...[]string) string { return strings.Join(slices.Concat(items...), ", ") }

// each fills a format with every item in turn.
func each(format string, items []string) []string {
	filled := make([]string, len(items))
	for i, item := range items {
		filled[i] = fmt.Sprintf(format, item)
	}
	return filled
}

// in is the condition that an expression has one of the values.
func in[T any](expression string, values []T, format func(T) string) string {
	if len(values) == 0 {
		return "0"
	}
	return expression + " IN (" + list(values, format) + ")"
}

// hasID is in for ids. One import numbers its rows in a run, and a range is much cheaper to test than a set.
func hasID(column string, ids []uint64) string {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	if n := len(ids); n > 1 && ids[n-1]-ids[0] == uint64(n-1) {
		return fmt.Sprintf("%s BETWEEN %d AND %d", column, ids[0], ids[n-1])
	}
	return in(column, ids, formatID)
}

func within(days period.Period) string {
	return fmt.Sprintf("day BETWEEN '%s' AND '%s'", days.From, days.To)
}

// lookUp is the expression that gives the id in to at the place of the column's id in from.
func lookUp(column string, from, to []uint64) string {
	return fmt.Sprintf("transform(%s, [%s]::Array(UInt64), [%s]::Array(UInt64), toUInt64(0))", column, list(from, formatID), list(to, formatID))
}
