package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Outcome is what became of a file.
type Outcome string

// The outcomes.
const (
	Loaded    Outcome = "loaded"    // at least one of its days is now in force
	Unchanged Outcome = "unchanged" // each of its days was stored already, as it is or from a better export
	Skipped   Outcome = "skipped"   // a stray file
	Refused   Outcome = "refused"   // nothing of it was stored
)

// FileReport is what became of a file, or of several that were loaded as parts. Days are counted for each account.
type FileReport struct {
	File    string  `json:"file"`
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"` // why it was skipped or refused

	Rows   uint64            `json:"rows,omitempty"`
	First  Day               `json:"first_day,omitempty"`
	Last   Day               `json:"last_day,omitempty"`
	Totals map[string]string `json:"net_total,omitempty"` // by currency, exact

	NewDays        int `json:"new_days,omitempty"`
	ReplacedDays   int `json:"replaced_days,omitempty"`
	SameDays       int `json:"same_days,omitempty"`
	SupersededDays int `json:"superseded_days,omitempty"` // a newer or more detailed export is in force

	Notes []string `json:"notes,omitempty"`
}

// Report is the result of an import, in the order of its files.
type Report struct {
	Files []FileReport `json:"files"`
}

// Err names the files that were refused, and why.
func (r *Report) Err() error {
	var refusals []error
	for _, file := range r.Files {
		if file.Outcome == Refused {
			refusals = append(refusals, fmt.Errorf("%s: %s", file.File, file.Reason))
		}
	}
	return errors.Join(refusals...)
}

func (f *FileReport) describe(loads []*Load) {
	if len(loads) == 0 {
		f.Notes = append(f.Notes, "it has a header and no rows")
		return
	}
	totals := map[string]Amounts{}
	for _, load := range loads {
		f.Rows += load.Rows
		for currency, amounts := range load.Totals {
			totals[currency] = totals[currency].Add(amounts)
		}
	}
	f.First, f.Last, f.Totals = loads[0].Day, loads[len(loads)-1].Day, map[string]string{}
	for _, currency := range slices.Sorted(maps.Keys(totals)) {
		f.Totals[currency] = totals[currency].On(Net).String()
		if credit := totals[currency].Credit; credit.IsPositive() {
			f.Notes = append(f.Notes, fmt.Sprintf("its credits come to +%s %s and raise the bill; in an export as it was made, they are negative", credit, currency))
		}
	}
}
