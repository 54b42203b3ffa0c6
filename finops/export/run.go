package export

import (
	"cmp"
	"path"
	"regexp"
	"strings"
	"time"
)

// Run says which run of a provider's export made a file. A run may be split into chunks, whose rows add up.
type Run struct {
	ID      string    // equal for files that look like chunks of one run; empty for a stale chunk, which its manifest no longer lists
	Chunk   bool      // its name has a chunk number
	Certain bool      // a manifest lists the file, or it has a chunk number and lies in a run folder
	Series  string    // equal for all runs of one export; empty if the file belongs to no run
	At      time.Time // when the run was made; zero if unknown
	Missing []string  // files that the manifest lists, and that are neither in the listing nor on disk
}

var (
	guidFolder      = regexp.MustCompile(`^(?:\w+=)?[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$`)
	timestampFolder = regexp.MustCompile(`^(?:\w+=)?(20\d\d)-?(\d\d)-?(\d\d)[T_ -]?(\d\d)[:_.-]?(\d\d)(?:[:_.-]?(\d\d)(?:\.\d+)?)?Z?(?:[_-].+)?$`)
	dateRangeFolder = regexp.MustCompile(`20\d\d-\d\d-\d\d[_ -]20\d\d-\d\d-\d\d$`)

	// Azure numbers a chunk twice, as in part_1_0001.
	numberInName = regexp.MustCompile(`(?:part_\d+_)?\d+`)
	// Other numbers with one leading zero are dates such as 0901 and 01092026, or account ids.
	chunkNumber = regexp.MustCompile(`^(?:0\d\d|0\d{4}|00\d{2,10}|part_\d+_0\d+)$`)
	// A browser or a file manager adds this to the name of a second copy.
	copyMark = regexp.MustCompile(`(?i)\(\d+\)| (copy|копия)[ ()\d]*`)
)

// runByName tells a file's run from its path alone.
func runByName(name string) Run {
	folder, extension := folderOf(name), exportExtension(name)
	stem, isChunk := chunkStem(name)
	// The extension and the mark of a copy are in the ID, so that a chunk is never added to its own copy, unpacked or not.
	if series, at, ok := runFolder(folder); ok {
		return Run{ID: folder + "/*" + copyMark.FindString(path.Base(name)) + extension, Chunk: isChunk, Certain: isChunk, Series: series, At: at}
	}
	if isChunk {
		return Run{ID: stem + extension, Chunk: true, Series: stem}
	}
	return Run{}
}

// chunkStem returns a file's path without its extension and with * for its chunk number, and whether it has one.
func chunkStem(name string) (stem string, isChunk bool) {
	folder, base := path.Split(name[:len(name)-len(exportExtension(name))])
	stem = numberInName.ReplaceAllStringFunc(base, func(number string) string {
		if !chunkNumber.MatchString(number) {
			return number
		}
		isChunk = true
		return "*"
	})
	return folder + stem, isChunk
}

// runFolder reports whether a folder holds one run: it is named by a time or a GUID, or lies in a folder named by a time.
// Folders further up do not count, because a backup or a subscription may be named so too.
func runFolder(folder string) (series string, at time.Time, ok bool) {
	parent := folderOf(folder)
	if at := folderTime(folder); !at.IsZero() {
		return parent + "/*", at, true
	}
	if at := folderTime(parent); !at.IsZero() {
		return folderOf(parent) + "/*", at, true
	}
	return parent + "/*", time.Time{}, guidFolder.MatchString(path.Base(folder))
}

// folderTime returns the time, in UTC, that a folder is named by, or zero.
func folderTime(folder string) time.Time {
	name := path.Base(folder)
	parts := timestampFolder.FindStringSubmatch(name)
	if parts == nil || dateRangeFolder.MatchString(name) {
		return time.Time{}
	}
	at, _ := time.Parse("20060102150405", strings.Join(parts[1:6], "")+cmp.Or(parts[6], "00"))
	return at
}

// IsCopyName reports whether two paths differ only in the mark that a browser gives a second download.
func IsCopyName(a, b string) bool {
	unmarked := func(name string) string { return strings.ReplaceAll(copyMark.ReplaceAllString(name, ""), " ", "") }
	return a != b && unmarked(a) == unmarked(b)
}
