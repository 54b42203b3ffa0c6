package toolindex

import (
	"embed"
	"io/fs"
	"strings"
	"sync"

	"yclens/internal/words"
)

// A phrase file has a line "[operation]", then that operation's phrases, separated by line ends or " | ".
//
//go:embed phrases/*.txt
var phraseFiles embed.FS

var builtinPhrases = sync.OnceValue(func() map[string][]string {
	phrases := map[string][]string{}
	paths, _ := fs.Glob(phraseFiles, "phrases/*.txt") // embedded files cannot fail to read
	for _, path := range paths {
		file, _ := phraseFiles.ReadFile(path)
		var operation string
		for line := range words.Lines(string(file)) {
			if name, ok := strings.CutPrefix(line, "["); ok {
				operation = strings.TrimSuffix(name, "]")
				continue
			}
			phrases[operation] = append(phrases[operation], strings.Split(line, " | ")...)
		}
	}
	return phrases
})

// BuiltinPhrases returns the example requests and aliases of a built-in operation.
// The caller must not change the list.
func BuiltinPhrases(operation string) []string { return builtinPhrases()[operation] }
