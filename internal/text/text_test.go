package text

import (
	"errors"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
)

func TestDecode(t *testing.T) {
	for name, content := range map[string]string{"UTF-8": "Я1", "UTF-8 with a mark": "\ufeffЯ1", "UTF-16": "\xff\xfe\x2f\x041\x00"} {
		if got, err := Decode([]byte(content)); got != "Я1" || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	for _, content := range []string{"\xdf1", "\ufeff\xdf1"} {
		if _, err := Decode([]byte(content)); !errors.Is(err, ErrNotUTF8) {
			t.Errorf("%q: got %v", content, err)
		}
	}
}

func TestDeclaredEncoding(t *testing.T) {
	if got, err := io.ReadAll(NewReader(strings.NewReader("\xdf1"), charmap.Windows1251)); string(got) != "Я1" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
