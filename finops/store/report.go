package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"yclens/finops/period"
	"yclens/internal/lists"

	"github.com/dustin/go-humanize/english"
)

// Outcome is what became of a file.
type Outcome string

// The outcomes.
const (
	Loaded    Outcome = "loaded"    // at least one of its days is now in force
	Unchanged Outcome = "unchanged" // each of its days was stored already, as it is or from a better export
	Skipped   Outcome = "skipped"   // a stray file
	Held      Outcome = "held"      // it may be half written, so it does not count yet
	Refused   Outcome = "refused"   // it does not count
)

// FileReport is what became of a file. Days are counted for each account.
type FileReport struct {
	File    string  `json:"file"`
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"` // why it was skipped, held or refused

	Rows   uint64            `json:"rows,omitempty"`
	First  Day               `json:"first_day,omitempty"`
	Last   Day               `json:"last_day,omitempty"`
	Totals map[string]string `json:"net_total,omitempty"` // by currency, exact

	NewDays        int `json:"new_days,omitempty"`
	AddedDays      int `json:"added_days,omitempty"` // stored days of which it is a further part
	ReplacedDays   int `json:"replaced_days,omitempty"`
	RepairedDays   int `json:"repaired_days,omitempty"`
	SameDays       int `json:"same_days,omitempty"`
	SupersededDays int `json:"superseded_days,omitempty"` // a newer or more detailed export is in force

	Notes []string `json:"notes,omitempty"`

	archive  string
	accounts []string
}

// Unfinished reports whether the file was refused or held, and so is to be tried again.
func (f *FileReport) Unfinished() bool { return f.Outcome == Refused || f.Outcome == Held }

// Report is the result of an import, in the order of its files.
type Report struct {
	Files []*FileReport `json:"files"`
}

// Err names the files that were refused or held, and why.
func (r *Report) Err() error {
	var failures []error
	for _, file := range lists.Filter(r.Files, (*FileReport).Unfinished) {
		failures = append(failures, fmt.Errorf("%s: %s", file.File, file.Reason))
	}
	return errors.Join(failures...)
}

// FoundExport reports whether any of the files was taken for an export.
func (r *Report) FoundExport() bool {
	return slices.ContainsFunc(r.Files, func(f *FileReport) bool { return f.Outcome != Skipped })
}

// describe fills in what the file holds.
func (f *FileReport) describe(sources map[monthKey]*source) {
	var loads []*load
	for key, s := range sources {
		loads, f.accounts = append(loads, s.Loads...), append(f.accounts, key.account)
	}
	if len(loads) == 0 {
		f.Notes = append(f.Notes, "it has a header and no rows")
		return
	}
	slices.Sort(f.accounts)
	days := daysOf(loads)
	f.accounts, f.Rows, f.First, f.Last, f.Totals = slices.Compact(f.accounts), rowsOf(loads), days[0], days[len(days)-1], netTotals(loads)
	totals := totalsOf(loads)
	for _, currency := range slices.Sorted(maps.Keys(totals)) {
		if credit := totals[currency].Credit; credit.IsPositive() {
			f.Notes = append(f.Notes, fmt.Sprintf("its credits come to +%s %s and raise the bill; in an export as it was made, they are negative", credit, currency))
		}
	}
}

func netTotals(loads []*load) map[string]string {
	net := map[string]string{}
	for currency, t := range totalsOf(loads) {
		net[currency] = t.net().String()
	}
	return net
}

func daysOf(loads []*load) (days []Day) {
	for _, l := range loads {
		days = append(days, l.Day)
	}
	slices.Sort(days)
	return slices.Compact(days)
}

// record counts what became of the loads that the file had for one month.
func (f *FileReport) record(month *revision, s *source, read []*load) {
	if s.Hold != nil && slices.ContainsFunc(read, func(l *load) bool { return !l.InForce }) {
		if f.Outcome, f.Reason = Refused, s.Hold.Reason; s.Hold.Rewrite {
			f.Outcome = Held
		}
		return
	}
	before, after := bySlot(month.before), bySlot(month.state.loads(inForce))
	for _, l := range read {
		old, now := before[l.slot()], after[l.slot()]
		gone := lists.Filter(old, func(o *load) bool { return !slices.ContainsFunc(now, o.sameRows) })
		counter := &f.ReplacedDays
		switch twin := slices.IndexFunc(old, l.sameRows); {
		case !l.InForce && !slices.ContainsFunc(now, l.sameRows):
			counter = &f.SupersededDays
		case !l.InForce, twin >= 0 && !old[twin].Lost && month.intact && len(gone) == 0:
			counter = &f.SameDays
		case twin >= 0 && len(gone) == 0:
			counter = &f.RepairedDays
		case len(old) == 0:
			counter = &f.NewDays
		case len(gone) == 0:
			counter = &f.AddedDays
		}
		if *counter++; counter != &f.SupersededDays && counter != &f.SameDays && !f.Unfinished() {
			f.Outcome = Loaded
		}
	}
	f.noteUncounted(month, s, read, after)
}

// noteUncounted tells of the rows that the file lost to another or that it took from one, and of stored days that it no longer has.
func (f *FileReport) noteUncounted(month *revision, s *source, read []*load, counted map[slot][]*load) {
	note := func(loads []*load, format string, other func(*load) *load) {
		if len(loads) > 0 {
			f.Notes = append(f.Notes, fmt.Sprintf(format, period.FormatDays(daysOf(loads)), other(loads[0]).source.Name))
		}
	}
	own := bySlot(read)
	note(lists.Filter(read, func(l *load) bool { return l.Unmatched && len(counted[l.slot()]) > 0 }),
		"some of its charges of %s are not counted, because %s is in force and differs; "+
			"pass --parts with both files if they are parts of one export, or --replace with the one that is right",
		func(l *load) *load { return counted[l.slot()][0] })
	note(month.state.loads(func(l *load) bool {
		return l.Unmatched && l.source.report == nil && slices.ContainsFunc(own[l.slot()], inForce)
	}), "it lacks some charges of %s that %s had before, so they are not counted; cost replies say so until it is imported with --replace",
		func(l *load) *load { return l })
	if s.forced {
		for _, name := range lists.Unique(lists.Map(lists.Filter(month.before, func(old *load) bool {
			return own[old.slot()] != nil && old.source.Name != s.Name && !slices.ContainsFunc(counted[old.slot()], old.sameRows)
		}), func(old *load) string { return old.source.Name })) {
			f.Notes = append(f.Notes, "it replaces the rows that were loaded from "+name)
		}
	}
	if left := month.state.loads(func(l *load) bool {
		return l.InForce && l.source != s && l.source.Name == s.Name && own[l.slot()] == nil
	}); len(left) > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("it no longer has %s (%s); they stay until another export has them, or billing forget takes them out",
			english.Plural(len(left), "stored day", ""), period.FormatDays(daysOf(left))))
	}
}
