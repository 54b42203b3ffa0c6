package export

import "fmt"

// note counts the rows whose value in one column could not be read, and was left out.
type note struct {
	rows  int
	first error
}

// leaveOut records a bad value in a column that does not decide a row's amount.
func (r *Reader) leaveOut(column int, cause error) {
	if r.notes[column] == nil {
		r.notes[column] = &note{first: r.badValue(column, cause)}
	}
	r.notes[column].rows++
}

// Notes returns what was left out of the rows read so far, such as tags that could not be read.
func (r *Reader) Notes() []string {
	var notes []string
	for column := range r.header {
		if n := r.notes[column]; n != nil {
			rows := fmt.Sprintf("%d rows were", n.rows)
			if n.rows == 1 {
				rows = "1 row was"
			}
			notes = append(notes, fmt.Sprintf("%s loaded without %s, which could not be read; the first is at %v", rows, r.columnName(column), n.first))
		}
	}
	if note := r.table.endNote(); note != "" {
		notes = append(notes, note)
	}
	return notes
}
