package console

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

func TestServesOnlyItsOwnFiles(t *testing.T) {
	for path, want := range map[string]string{
		"/":                       "text/html",
		"/console/app.js":         "text/javascript",
		"/console/style/base.css": "text/css",
		"/console/":               "",
		"/console/views":          "",
		"/console/missing.js":     "",
		"/console/../console.go":  "",
	} {
		response := httptest.NewRecorder()
		Handler().ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
		switch header := response.Header(); {
		case want == "" && response.Code != http.StatusNotFound:
			t.Errorf("%s: status %d, want 404", path, response.Code)
		case want != "" && (response.Code != http.StatusOK || !strings.HasPrefix(header.Get("Content-Type"), want)):
			t.Errorf("%s: status %d, type %q, want %s", path, response.Code, header.Get("Content-Type"), want)
		case want != "" && !strings.Contains(header.Get("Content-Security-Policy"), "frame-ancestors 'none'"):
			t.Errorf("%s can be framed", path)
		}
	}
}

func TestEveryPhraseHasRussian(t *testing.T) {
	const dictionary = "static/lib/ru.js"
	russian, err := static.ReadFile(dictionary)
	if err != nil {
		t.Fatal(err)
	}
	var phrases []string
	translated := regexp.MustCompile(`\bt\("([^"]+)"`)
	err = fs.WalkDir(static, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		source, err := static.ReadFile(path)
		for _, match := range translated.FindAllSubmatch(source, -1) {
			phrases = append(phrases, string(match[1]))
		}
		return err
	})
	if err != nil || len(phrases) < 100 {
		t.Fatalf("found %d phrases: %v", len(phrases), err)
	}
	for _, phrase := range phrases {
		if !strings.Contains(string(russian), `"`+phrase+`": "`) {
			t.Errorf("%s lacks %q", dictionary, phrase)
		}
	}
}
