package op

import (
	"fmt"
	"slices"
	"time"

	"yclens/internal/lists"
)

// Reply is an operation's answer. It survives JSON, so it can be cached.
type Reply struct {
	Op string `json:"op"`
	// Facts were read or summed.
	Facts Facts `json:"facts,omitempty"`
	// Estimates are forecasts and savings.
	Estimates Facts    `json:"estimates,omitempty"`
	Tables    []Table  `json:"tables,omitempty"`
	Notes     []string `json:"notes,omitempty"`
	// Next is the cursor of the next page.
	Next string `json:"next,omitempty"`
	Meta Meta   `json:"meta"`
}

// Table is rows of text under named columns.
type Table struct {
	Name    string     `json:"name"`
	Columns []string   `json:"columns"`
	Rows    [][]string `json:"rows"`
}

// Meta says where an answer came from. Call.Finish fills it in.
type Meta struct {
	CallID string     `json:"call_id"`
	Source string     `json:"source,omitempty"`
	AsOf   time.Time  `json:"as_of"`
	Cache  CacheState `json:"cache"`
}

// Fact adds something that was read or summed. An empty value is left out.
func (r *Reply) Fact(key string, value Value) { r.Facts = r.Facts.with(key, value) }

// Estimate adds something that was predicted. An empty value is left out.
func (r *Reply) Estimate(key string, value Value) { r.Estimates = r.Estimates.with(key, value) }

// Table adds a table, unless it has no rows.
func (r *Reply) Table(name string, columns []string, rows [][]string) {
	if len(rows) > 0 {
		r.Tables = append(r.Tables, Table{Name: name, Columns: columns, Rows: rows})
	}
}

// Note adds a sentence about what is missing, stale or not checked.
func (r *Reply) Note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// NoteGaps adds notes on what the reply lacks, and marks it if it is not complete.
func (r *Reply) NoteGaps(notes []string, complete bool) {
	if r.Notes = append(r.Notes, notes...); !complete {
		r.Fact("complete", Flag(false))
	}
}

// Clone returns a copy to add to. The two still share their tables' rows.
func (r *Reply) Clone() *Reply {
	clone := *r
	clone.Facts, clone.Estimates = slices.Clone(r.Facts), slices.Clone(r.Estimates)
	clone.Tables, clone.Notes = slices.Clone(r.Tables), slices.Clone(r.Notes)
	return &clone
}

// Column returns the cells of one column, or nil if the table lacks it.
func (t Table) Column(name string) []string {
	at := slices.Index(t.Columns, name)
	if at < 0 {
		return nil
	}
	return lists.Map(t.Rows, func(row []string) string { return row[at] })
}
