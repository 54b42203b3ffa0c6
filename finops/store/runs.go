package store

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"yclens/finops/export"
	"yclens/internal/lists"
)

// checkRuns returns the files that may be published. A run that is known to be one export is loaded whole or not at all.
func checkRuns(drafts []*fileDraft, options ImportOptions) []*fileDraft {
	drafts = lists.Filter(drafts, func(f *fileDraft) bool { return f.report.Outcome != Skipped })
	if options.Parts {
		joinParts(drafts)
	}
	runs := map[string][]*fileDraft{}
	for _, f := range drafts {
		if missing := f.file.Run.Missing; len(missing) > 0 && !options.Replace && !options.Trust {
			f.refuse("its manifest also lists %s, which is not there; pass --replace to load the run without it", strings.Join(missing[:min(len(missing), 3)], ", "))
		}
		if f.file.Run.Certain {
			runs[f.file.Run.ID] = append(runs[f.file.Run.ID], f)
		}
	}
	for _, run := range runs {
		bad := slices.IndexFunc(run, func(f *fileDraft) bool { return f.report.Unfinished() })
		resources := slices.ContainsFunc(run, func(f *fileDraft) bool { return f.resources })
		for _, f := range run {
			if f.resources = resources; bad >= 0 {
				f.refuse("it is a part of one export with %s, which could not be loaded", run[bad].file.Name)
			}
		}
	}
	return lists.Filter(drafts, func(f *fileDraft) bool { return !f.report.Unfinished() })
}

// joinParts makes the files one run, and refuses those that would count a charge twice.
func joinParts(drafts []*fileDraft) {
	if len(drafts) == 0 {
		return
	}
	var id uint64
	newest, byContent := drafts[0].file, map[uint64]*fileDraft{}
	for _, f := range drafts {
		if f.file.Modified.After(newest.Modified) {
			newest = f.file
		}
		if twin := byContent[f.fingerprint()]; twin != nil && len(f.drafts) > 0 {
			f.refuse("it has the same rows as %s, so the two are not parts of one export", twin.file.Name)
		} else if f.hasColumn != drafts[0].hasColumn && !drafts[0].report.Unfinished() {
			f.refuse("only one of it and %s has a column of resource ids, so the two are not parts of one export", drafts[0].file.Name)
		}
		id, byContent[f.fingerprint()] = id+xxhash.Sum64String(f.file.Name)+f.fingerprint(), f
	}
	for _, f := range drafts {
		f.file.Modified, f.file.Run = newest.Modified, export.Run{ID: fmt.Sprintf("parts-%x", id), Certain: true, At: newest.Run.At}
	}
}

func (f *fileDraft) refuse(format string, args ...any) {
	if !f.report.Unfinished() {
		f.report.Outcome, f.report.Reason = Refused, fmt.Sprintf(format, args...)
	}
}
