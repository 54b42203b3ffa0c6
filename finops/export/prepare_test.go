package export

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"

	"yclens/internal/feed"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// listing returns found files from pairs of name and content.
func listing(pairs ...string) (files []File) {
	for i := 0; i < len(pairs); i += 2 {
		file := TextFile(pairs[i], time.Date(2026, 5, 1, 0, 0, 0, 0, time.UTC), pairs[i+1])
		file.Found = true
		files = append(files, file)
	}
	return files
}

func namesOf(files []File) (names []string) {
	for _, file := range files {
		names = append(names, file.Name)
	}
	return names
}

// relation says how the runs of two files compare.
func relation(a, b Run) string {
	switch {
	case a.ID != "" && a.ID == b.ID && a.Certain && b.Certain:
		return "chunks"
	case a.ID != "" && a.ID == b.ID:
		return "likely chunks"
	case a.Series != "" && a.Series == b.Series:
		return "versions"
	}
	return "unrelated"
}

const guidA, guidB = "0f8fad5b-d9cb-469f-a165-70867728950e", "7c9e6679-7425-40de-944b-e07fc1f90ae7"

func TestRunsByName(t *testing.T) {
	for _, c := range [][3]string{
		{"d/bill-00001.csv.gz", "d/bill-00002.csv.gz", "likely chunks"},
		{"d/bill-00001.snappy.parquet", "d/bill-00002.snappy.parquet", "likely chunks"},
		{"d/part_0_0001.csv", "d/part_1_0001.csv", "likely chunks"},
		{"d/000000000000.csv", "d/000000000001.csv", "likely chunks"},
		{"d/" + guidA + "/a.csv", "d/" + guidA + "/b.csv", "likely chunks"},
		{"d/202605020300/x/part_0_0001.csv", "d/202605020300/x/part_1_0001.csv", "chunks"},
		{"d/202605020300/x/part_0_0001.csv", "d/202605040300/y/part_0_0001.csv", "versions"},
		{"d/" + guidA + "/bill-001.csv", "d/" + guidB + "/bill-002.csv", "versions"},
		{"d/2026-05-02T03:00:00.120Z-" + guidA + "/bill-001.csv", "d/2026-05-03T03_00_00Z-" + guidB + "/bill-001.csv", "versions"},
		{"d/202605020300/bill-001.csv", "d/202605020300/bill-001.csv.gz", "versions"},
		{"d/202605020300/bill-001.csv", "d/202605020300/bill-001 (1).csv", "versions"},
		{"d/bill-00001.csv", "e/bill-00002.csv", "unrelated"},
		{"d/2026-05-00001.csv", "d/2026-06-00001.csv", "unrelated"},
		{"d/20260501.csv", "d/20260502.csv", "unrelated"},
		{"d/01052026.csv", "d/02052026.csv", "unrelated"},
		{"d/bill.csv", "d/bill (1).csv", "unrelated"},
		{"d/bill-1.csv", "d/bill-2.csv", "unrelated"},
		{"d/0001000000000001-00001.csv", "d/0001000000000002-00001.csv", "unrelated"},
		{"20260501-20260531/a.csv", "20260501-20260531/b.csv", "unrelated"},
		{"2026-05-01-2026-05-31/a.csv", "2026-05-01-2026-05-31/b.csv", "unrelated"},
		{guidA + "/first/bill-001.csv", guidA + "/second/bill-001.csv", "unrelated"},
	} {
		files := Prepare(t.Context(), listing(c[0], "", c[1], ""), nil)
		if got := relation(files[0].Run, files[1].Run); got != c[2] {
			t.Errorf("%s and %s are %s, want %s", c[0], c[1], got, c[2])
		}
	}
	for folder, want := range map[string]time.Time{
		"202605020304/" + guidA: time.Date(2026, 5, 2, 3, 4, 0, 0, time.UTC), "20260502T030405Z": time.Date(2026, 5, 2, 3, 4, 5, 0, time.UTC),
		"20260501-20260531/" + guidA: {},
	} {
		if got := runByName(folder + "/a.csv").At; !got.Equal(want) {
			t.Errorf("%s: made at %v", folder, got)
		}
	}
}

func awsManifest(execution string, chunks ...string) string {
	const folder = `"s3://theirs/x/data/BILLING_PERIOD=2026-05/`
	return fmt.Sprintf(`{"exportName": "x", "executionId": %q, "dataFiles": [%s"]}`, execution, folder+strings.Join(chunks, `",`+folder))
}

func TestAWSManifest(t *testing.T) {
	const data, manifest = "s3://ours/data/BILLING_PERIOD=2026-05/", "s3://ours/metadata/BILLING_PERIOD=2026-05/x-Manifest.json"
	export := func(text string) []File {
		return listing(data+"x-00001.csv", "", data+"x-00002.csv", "", data+"x-00003.csv", "", manifest, text, "s3://ours/other/manifest.json", "")
	}
	first := Prepare(t.Context(), export(awsManifest("one", "x-00001.csv", "x-00002.csv", "x-00003.csv")), nil)
	second := Prepare(t.Context(), export(awsManifest("two", "x-00001.csv", "x-00002.csv", "x-00004.csv")), nil)
	got := []string{relation(first[0].Run, first[2].Run), relation(first[0].Run, second[0].Run), relation(second[0].Run, second[2].Run), second[2].Run.ID}
	if diff := cmp.Diff([]string{"chunks", "versions", "versions", ""}, got); diff != "" {
		t.Error(diff)
	}
	if missing := second[0].Run.Missing; len(missing) != 1 || !strings.HasSuffix(missing[0], "x-00004.csv") || first[0].Run.Missing != nil {
		t.Errorf("missing: %v", missing)
	}
	if _, _, err := readFile(first[3], Options{}); !errors.Is(err, ErrNotExport) {
		t.Errorf("the manifest: %v", err)
	}

	files := export(awsManifest("one", "x-00001.csv", "x-00002.csv"))
	files[4].Open = func(context.Context) (Content, error) { panic("another folder's manifest was read") }
	for wanted, want := range map[string][]string{
		manifest:             {data + "x-00001.csv", data + "x-00002.csv", manifest},
		data + "x-00002.csv": {data + "x-00002.csv"},
	} {
		prepared := Prepare(t.Context(), files, func(f File) bool { return f.Name == wanted })
		if diff := cmp.Diff(want, namesOf(prepared)); diff != "" || prepared[0].Run.ID != first[0].Run.ID {
			t.Errorf("wanting %s: %+v\n%s", wanted, prepared[0].Run, diff)
		}
	}

	down := errors.New("the bucket is down")
	files[3].Open = func(context.Context) (Content, error) { return nil, down }
	for _, file := range Prepare(t.Context(), files[:4], nil) {
		if _, _, err := readFile(file, Options{}); !errors.Is(err, down) {
			t.Errorf("%s, with a manifest that cannot be fetched: %v", file.Name, err)
		}
	}
}

func TestAzureManifestOnDisk(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"a.csv": clean, "b.csv": clean, "cut.csv": clean[:len(clean)-1], "manifest.json": fmt.Sprintf("\ufeff"+`{
		"exportConfig": {"exportName": "x"}, "runInfo": {"runId": "r", "submittedTime": "2026-05-02T03:04:05.5Z"},
		"blobs": [{"blobName": "x/r/a.csv", "byteCount": %d}, {"blobName": "x/r/b.csv"}, {"blobName": "x/r/cut.csv", "byteCount": %[1]d}]}`, len(clean)),
	} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	prepare := func(path string) []File {
		files, err := FilesAt(path)
		check(t, err)
		return Prepare(t.Context(), files, nil)
	}
	all, alone := prepare(dir), prepare(filepath.Join(dir, "b.csv"))
	if diff := cmp.Diff(all[0].Run, alone[0].Run); diff != "" || len(alone) != 1 || !alone[0].Run.Certain ||
		!alone[0].Run.At.Equal(time.Date(2026, 5, 2, 3, 4, 5, 5e8, time.UTC)) {
		t.Errorf("%+v\n%s", alone, diff)
	}
	if _, _, err := readFile(all[2], Options{}); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("a file shorter than its manifest says: %v", err)
	}
}

var zippedAt = time.Date(2026, 4, 3, 2, 1, 0, 0, time.UTC)

// zipped returns an archive from pairs of name and content.
func zipped(t *testing.T, pairs ...string) string {
	var archive strings.Builder
	w := zip.NewWriter(&archive)
	for i := 0; i < len(pairs); i += 2 {
		member, err := w.CreateHeader(&zip.FileHeader{Name: pairs[i], Method: zip.Deflate, Modified: zippedAt})
		check(t, err)
		_, err = io.WriteString(member, pairs[i+1])
		check(t, err)
	}
	check(t, w.Close())
	return archive.String()
}

func TestZipMembersAreFiles(t *testing.T) {
	files := Prepare(t.Context(), listing(
		"a.zip", zipped(t, "in/", "", "in/x-001.csv", clean, "in/x-002.csv", clean, "__MACOSX/in/._x-001.csv", "\xff", "._y.csv", "\xff", "z.parquet", typedParquet(t)),
		"b-001.csv.zip", zipped(t, "b.csv", clean), "b-002.csv.zip", zipped(t, "b.csv", clean),
	), nil)
	want := []string{"a.zip/in/x-001.csv", "a.zip/in/x-002.csv", "a.zip/z.parquet", "b-001.csv.zip/b.csv", "b-002.csv.zip/b.csv"}
	if diff := cmp.Diff(want, namesOf(files)); diff != "" {
		t.Fatal(diff)
	}
	for _, file := range files {
		rows, _, err := readFile(file, Options{})
		if err != nil || len(rows) != 2 || !file.Found || !file.Modified.Equal(zippedAt) || !strings.HasPrefix(file.Name, file.Archive+"/") {
			t.Errorf("%+v: %d rows, %v", file, len(rows), err)
		}
	}
	if in, across := relation(files[0].Run, files[1].Run), relation(files[3].Run, files[4].Run); in != "likely chunks" || across != in {
		t.Errorf("in one archive: %s; in two: %s", in, across)
	}
}

func TestBadZipsAreRefused(t *testing.T) {
	var bomb strings.Builder
	w := zip.NewWriter(&bomb)
	_, err := w.CreateRaw(&zip.FileHeader{Name: "a.csv", Method: zip.Deflate, UncompressedSize64: SmallArchiveBytes + 1})
	check(t, errors.Join(err, w.Close()))
	good := zipped(t, "a.csv", clean)
	checksum := strings.LastIndex(good, "PK\x01\x02") + 16
	for want, archive := range map[string]string{
		"cut short":          good[:len(good)-9],
		"checksum":           good[:checksum] + "1234" + good[checksum+4:],
		"times its size":     bomb.String(),
		"a zip inside a zip": zipped(t, "inner.zip", good),
		"two members":        zipped(t, "a.csv", clean, "a.csv", clean),
	} {
		_, _, err := readFile(Prepare(t.Context(), listing("a.zip", archive), nil)[0], Options{})
		if err == nil || errors.Is(err, ErrNotExport) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAFileThatChangesIsNotRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.csv")
	for _, rewritten := range []string{clean + clean, clean[:len(clean)-30], ""} {
		check(t, os.WriteFile(path, []byte(clean), 0o600))
		files, err := FilesAt(path)
		check(t, err)
		check(t, os.WriteFile(path, []byte(rewritten), 0o600))
		if _, _, err := readFile(files[0], Options{}); !errors.Is(err, feed.ErrChanged) {
			t.Errorf("rewritten to %d bytes: %v", len(rewritten), err)
		}
	}
}

func TestABrokenConnectionIsNotTheEndOfTheFile(t *testing.T) {
	for _, start := range []string{"", "title\n", clean} {
		_, err := readAll(io.MultiReader(strings.NewReader(start), iotest.ErrReader(fmt.Errorf("get: %w", io.EOF))), Options{})
		if err == nil || errors.Is(err, io.EOF) || errors.Is(err, ErrNotExport) {
			t.Errorf("after %q: %v", start, err)
		}
	}
}
