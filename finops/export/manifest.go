package export

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"yclens/internal/text"
)

// MaxManifestBytes is the most that is read of a manifest.
const MaxManifestBytes = 16 << 20

// manifest is a provider's list of the files of one run.
type manifest struct {
	// AWS Data Exports
	ExportARN, ExportName, ExecutionID string
	DataFiles                          []string

	// Azure Cost Management
	ExportConfig struct{ ResourceID, ExportName string }
	RunInfo      struct{ RunID, SubmittedTime string }
	Blobs        []manifestEntry
}

type manifestEntry struct {
	Name string `json:"blobName"`
	Size int64  `json:"byteCount"` // zero if unknown
}

func isManifestName(name string) bool {
	return !isHidden(name) && strings.HasSuffix(strings.ToLower(name), "manifest.json")
}

// readManifest returns an empty manifest for a file that is not a provider's.
func readManifest(ctx context.Context, file File) (m manifest, err error) {
	content, err := file.Open(ctx)
	if err != nil {
		return m, err
	}
	defer content.Close()
	data, err := io.ReadAll(io.LimitReader(content, MaxManifestBytes))
	if err != nil {
		return m, err
	}
	if decoded, err := text.Decode(data); err == nil {
		_ = json.Unmarshal([]byte(decoded), &m) // other programs write files of this name too
	}
	return m, nil
}

func (m manifest) entries() []manifestEntry {
	entries := slices.Clone(m.Blobs)
	for _, name := range m.DataFiles {
		entries = append(entries, manifestEntry{Name: name})
	}
	return slices.DeleteFunc(entries, func(e manifestEntry) bool { return !HasExportName(e.Name) })
}

// run returns the run of a manifest whose first file is first.
func (m manifest) run(file File, first string) Run {
	byName := runByName(first)
	run := Run{
		// The folder is in the ID, so that two downloads of one run are never added up.
		ID:      folderOf(first) + "#" + cmp.Or(m.ExecutionID, m.RunInfo.RunID, file.Modified.UTC().Format(time.RFC3339)),
		Series:  cmp.Or(m.ExportARN, m.ExportConfig.ResourceID, m.ExportName, m.ExportConfig.ExportName, byName.Series, file.Name),
		Certain: true, At: byName.At,
	}
	if submitted, err := new(dates).parse(m.RunInfo.SubmittedTime); err == nil {
		run.At = submitted.UTC()
	}
	return run
}

// dataFolders returns where a manifest's files may lie. Azure puts them beside it, and AWS under data/ beside its metadata/.
func dataFolders(manifest string) []string {
	return []string{swapSegment(folderOf(manifest), "metadata", "data"), folderOf(manifest)}
}

// swapSegment replaces the last segment of a folder's path that is named from.
func swapSegment(folder, from, to string) string {
	segments := strings.Split(folder, "/")
	for i, segment := range slices.Backward(segments) {
		if segment == from {
			segments[i] = to
			break
		}
	}
	return strings.Join(segments, "/")
}

// manifests is what the manifests of a listing say about its files.
type manifests struct {
	listing map[string]bool
	listed  map[string]listedFile // by file
	series  map[string]string     // by chunk stem
	wants   map[string]bool       // the files of wanted manifests
	failed  map[string]error      // by manifest, and by its data folder
}

type listedFile struct {
	run  Run
	size int64
}

// readManifests reads the manifests that are wanted or may describe one of the exports.
func readManifests(ctx context.Context, listing, exports []File, isWanted map[string]bool) *manifests {
	ms := &manifests{map[string]bool{}, map[string]listedFile{}, map[string]string{}, map[string]bool{}, map[string]error{}}
	candidates := manifestsOnDisk(exports)
	for _, file := range listing {
		if ms.listing[file.Name] = true; isManifestName(file.Name) {
			candidates[file.Name] = file
		}
	}
	hasExports := map[string]bool{}
	for _, file := range exports {
		for _, folder := range nearFolders(file.Name) {
			hasExports[folder] = true
		}
	}
	// Where two manifests list a file, the later one has the last word.
	for _, file := range slices.SortedFunc(maps.Values(candidates), func(a, b File) int {
		return cmp.Or(a.Modified.Compare(b.Modified), cmp.Compare(a.Name, b.Name))
	}) {
		folders := dataFolders(file.Name)
		if !isWanted[file.Name] && !hasExports[folders[0]] && !hasExports[folders[1]] {
			continue
		}
		m, err := readManifest(ctx, file)
		if err != nil {
			ms.failed[file.Name] = err
			ms.failed[folders[0]] = fmt.Errorf("read its manifest %s: %w", file.Name, err)
		}
		ms.add(m, file, isWanted[file.Name])
	}
	return ms
}

// nearFolders returns the data folders of the manifests that may list a file: its own folder, and the one above a run folder.
func nearFolders(name string) []string { return []string{folderOf(name), folderOf(folderOf(name))} }

// manifestsOnDisk looks around the exports, so that a file has the same run whether or not its manifest is imported with it.
func manifestsOnDisk(exports []File) map[string]File {
	folders := map[string]bool{}
	for _, file := range exports {
		if file.onDisk() {
			for _, folder := range nearFolders(file.Name) {
				folders[folder], folders[swapSegment(folder, "data", "metadata")] = true, true
			}
		}
	}
	found := map[string]File{}
	for folder := range folders {
		entries, _ := os.ReadDir(folder) // it need not exist
		for _, entry := range entries {
			if name := path.Join(folder, entry.Name()); isManifestName(name) {
				if file, err := diskFile(name); err == nil {
					found[name] = file
				}
			}
		}
	}
	return found
}

func (ms *manifests) add(m manifest, file File, isWanted bool) {
	var missing []string
	sizes := map[string]int64{}
	for _, entry := range m.entries() {
		if name, ok := ms.locate(entry.Name, file); ok {
			sizes[name] = entry.Size
		} else {
			missing = append(missing, entry.Name)
		}
	}
	if len(sizes) == 0 {
		return
	}
	run := m.run(file, slices.Min(slices.Collect(maps.Keys(sizes))))
	run.Missing = missing
	for name, size := range sizes {
		ms.listed[name], ms.wants[name] = listedFile{run, size}, ms.wants[name] || isWanted
		if stem, isChunk := chunkStem(name); isChunk {
			ms.series[stem] = run.Series
		}
	}
}

// locate finds a file that a manifest lists. The manifest has its path in the provider's bucket, of which a copy keeps only the end.
func (ms *manifests) locate(entry string, manifest File) (name string, ok bool) {
	ends := []string{path.Join(path.Base(folderOf(entry)), path.Base(entry)), path.Base(entry)}
	for _, folder := range dataFolders(manifest.Name) {
		for _, end := range ends {
			if name = folder + "/" + end; ms.listing[name] {
				return name, true
			}
			if manifest.onDisk() {
				if _, err := diskFile(name); err == nil {
					return name, true
				}
			}
		}
	}
	return "", false
}

// apply sets a file's run: by a manifest if there is one, and else by its name.
func (ms *manifests) apply(file File) File {
	stem, _ := chunkStem(file.Name)
	listed, isListed := ms.listed[file.Name]
	switch {
	case isListed:
		file.Run = listed.run
	case ms.series[stem] != "":
		file.Run = Run{Series: ms.series[stem]}
	default:
		file.Run = runByName(file.Name)
	}
	if err := ms.failed[folderOf(file.Name)]; err != nil && !isListed {
		return file.unreadable(err)
	}
	if file.Size < listed.size && exportExtension(file.Name) == ".csv" { // the other formats show a cut themselves
		return file.unreadable(fmt.Errorf("the file is cut short: it has %d bytes, and its manifest says %d", file.Size, listed.size))
	}
	return file
}
