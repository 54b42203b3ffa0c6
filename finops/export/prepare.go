package export

import "context"

// Prepare takes a whole listing and returns its wanted files, ready for Open. A nil wanted wants all.
//
// Each file has its Run, and each zip is replaced by its members. The files that a wanted manifest lists are wanted too.
// Manifests stay in the list. A file that cannot be prepared stays too, with an Open that fails.
func Prepare(ctx context.Context, files []File, wanted func(File) bool) []File {
	var prepared []File
	for _, file := range withRuns(ctx, files, wanted) {
		if exportExtension(file.Name) != ".zip" || file.Found && isHidden(file.Name) {
			prepared = append(prepared, file)
		} else if members, err := membersOf(ctx, file); err != nil {
			prepared = append(prepared, file.unreadable(err))
		} else {
			prepared = append(prepared, inheritRun(withRuns(ctx, members, nil), file.Run)...)
		}
	}
	return prepared
}

// withRuns returns the wanted files of a listing, each with its Run.
func withRuns(ctx context.Context, files []File, wanted func(File) bool) []File {
	var exports []File
	isWanted := map[string]bool{}
	for _, file := range files {
		if isWanted[file.Name] = wanted == nil || wanted(file); isWanted[file.Name] && file.mayBeExport() {
			exports = append(exports, file)
		}
	}
	manifests := readManifests(ctx, files, exports, isWanted)
	var result []File
	for _, file := range files {
		if !isWanted[file.Name] && !manifests.wants[file.Name] {
			continue
		}
		if file.mayBeExport() {
			file = manifests.apply(file)
		} else if err := manifests.failed[file.Name]; err != nil {
			file = file.unreadable(err) // or it would be skipped, and not tried again
		}
		result = append(result, file)
	}
	return result
}

func (f File) mayBeExport() bool {
	return HasExportName(f.Name) || !f.Found && !isManifestName(f.Name)
}

// inheritRun gives the members of a zip its run, if the zip is itself a chunk, as costs-00001.csv.zip is.
func inheritRun(members []File, run Run) []File {
	var exports []*File
	for i := range members {
		if members[i].mayBeExport() {
			exports = append(exports, &members[i])
		}
	}
	if run.Certain || run.Series != "" && len(exports) == 1 && !exports[0].Run.Certain {
		for _, member := range exports {
			member.Run = run
		}
	}
	return members
}
