package words

import (
	_ "embed"
	"iter"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/russian"
)

var (
	//go:embed stop.txt
	stopFile string
	//go:embed stems.txt
	stemsFile string
)

// Lines yields the lines of a data file, without blank lines and # comments.
func Lines(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(file) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !yield(line) {
				return
			}
		}
	}
}

var stopWords = sync.OnceValue(func() map[string]bool { return wordSet(stopFile) })

func wordSet(file string) map[string]bool {
	set := map[string]bool{}
	for line := range Lines(file) {
		for word := range strings.FieldsSeq(line) {
			set[word] = true
		}
	}
	return set
}

var nounEndings = strings.Split(",а,у,ом,е,ы,ов,ам,ами,ах,о,ой,и,ь,я,ю,ем,ей,ям,ями,ях,ью", ",")

// exceptions maps the forms that the stemmers get wrong to their stems.
var exceptions = sync.OnceValue(func() map[string]string {
	stems := map[string]string{}
	for line := range Lines(stemsFile) {
		stem, forms, _ := strings.Cut(line, ":")
		for form := range strings.FieldsSeq(forms) {
			if form != "*" {
				stems[form] = stem
				continue
			}
			for _, ending := range nounEndings {
				stems[stem+ending] = stem
			}
		}
	}
	return stems
})

// Stem returns the term of a normalised word.
func Stem(word string) string {
	if stem, ok := exceptions()[word]; ok {
		return stem
	}
	if IsCyrillic(word) {
		return russianStem(word)
	}
	return snowball(english.Stem, word)
}

func snowball(stem func(*snowballstem.Env) bool, word string) string {
	env := snowballstem.NewEnv(word)
	stem(env)
	return env.Current()
}

// russianStem corrects two faults of Snowball. It mistakes the end of some nouns for a verb ending (лимит
// gives лим, but лимита gives лимит), so stemming is repeated until the stem stops changing. And it does not
// handle vowels that drop out in some forms (список, списка), so they are always dropped.
func russianStem(word string) string {
	stem := snowball(russian.Stem, word)
	for {
		shorter := snowball(russian.Stem, stem)
		if shorter == stem || utf8.RuneCountInString(shorter) < 3 {
			break
		}
		stem = shorter
	}
	letters := []rune(stem)
	if len(letters) < 5 {
		return stem
	}
	root, last := letters[:len(letters)-2], string(letters[len(letters)-1:])
	switch string(letters[len(root):]) {
	case "ок", "ек", "ец", "ьк":
		if strings.ContainsRune("аеиоуыэюя", root[len(root)-1]) {
			return string(root) + "й" + last // настроек, настройка
		}
		return string(root) + last
	}
	return stem
}
