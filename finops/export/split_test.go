package export

import (
	"encoding/csv"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestSplitterReadsWhatPackageCSVWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.SliceOfN(rapid.StringMatching("[aя \",;\n]{0,5}"), 2, 4), 1, 5).Draw(t, "records")
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.UseCRLF = rapid.Bool().Draw(t, "CRLF")
		if err := w.WriteAll(want); err != nil {
			t.Fatal(err)
		}
		// The text is handed over in two pieces, so that a block may end at any byte.
		at := rapid.IntRange(0, text.Len()).Draw(t, "end of block")
		s := splitter{text: text.String()[:at], input: strings.NewReader(text.String()[at:]), separator: ',', newline: '\n'}
		for _, record := range want {
			if err := s.next(); err != nil {
				t.Fatal(err)
			}
			last := &s.record[len(s.record)-1]
			*last = strings.TrimSuffix(*last, "\r")
			if diff := cmp.Diff(record, s.record); diff != "" {
				t.Fatal(diff)
			}
		}
		if err := s.next(); !errors.Is(err, io.EOF) || s.linesRead != strings.Count(text.String(), "\n") {
			t.Fatalf("after %d lines: %v", s.linesRead, err)
		}
	})
}
