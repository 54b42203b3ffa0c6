package infra

import (
	"cmp"
	"slices"
	"strings"

	"yclens/internal/lists"
)

// A rank is a row's place under one sort key.
type rank struct {
	missing bool
	// currency comes first, as amounts in different currencies cannot be compared.
	currency string
	amount   float64
	text     string
}

func (q *query) rankOf(f *field, folderID string) rank {
	switch {
	case f == nil:
		return rank{missing: true}
	case len(f.costs) > 0:
		return rank{currency: f.costs[0].Currency, amount: f.amount}
	case f.scale != textScale:
		return rank{missing: !f.hasAmount(), amount: f.amount}
	}
	return rank{missing: f.isEmpty(), text: strings.ToLower(q.r.valuesText(f.values, folderID, 1))}
}

// compare puts rows without a value last, in either direction.
func (key sortKey) compare(a, b *rank) int {
	switch {
	case a.missing && b.missing:
		return 0
	case a.missing:
		return 1
	case b.missing:
		return -1
	case a.currency != b.currency:
		return strings.Compare(a.currency, b.currency)
	case key.descending:
		a, b = b, a
	}
	return cmp.Or(cmp.Compare(a.amount, b.amount), compareNaturally(a.text, b.text))
}

// sorted orders rows by the keys, and keeps the order of rows that are equal under all.
func sorted[Row any](rows []Row, keys []sortKey, rankOf func(Row, sortKey) rank) []Row {
	if len(keys) == 0 {
		return rows
	}
	ranks, order := make([]rank, 0, len(rows)*len(keys)), make([]int, len(rows))
	for i, row := range rows {
		order[i] = i
		for _, key := range keys {
			ranks = append(ranks, rankOf(row, key))
		}
	}
	slices.SortFunc(order, func(a, b int) int {
		for i, key := range keys {
			if c := key.compare(&ranks[a*len(keys)+i], &ranks[b*len(keys)+i]); c != 0 {
				return c
			}
		}
		return cmp.Compare(a, b)
	})
	return lists.Map(order, func(i int) Row { return rows[i] })
}

// compareNaturally compares runs of digits as numbers, so that version 9.6 comes before 16, and web-2 before web-10.
func compareNaturally(a, b string) int {
	for a != "" && b != "" {
		x, y := leadingDigits(a), leadingDigits(b)
		if x == "" || y == "" {
			x, y = a[:1], b[:1]
			if x != y {
				return strings.Compare(x, y)
			}
		} else if x != y {
			m, n := strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
			return cmp.Or(cmp.Compare(len(m), len(n)), strings.Compare(m, n), strings.Compare(x, y))
		}
		a, b = a[len(x):], b[len(y):]
	}
	return cmp.Compare(len(a), len(b))
}

func leadingDigits(text string) string {
	end := 0
	for end < len(text) && '0' <= text[end] && text[end] <= '9' {
		end++
	}
	return text[:end]
}
