// Package o200k counts tokens with the o200k tokenizer.
package o200k

import (
	"strings"
	"sync"

	"github.com/tiktoken-go/tokenizer/codec"
)

var tokenizer = sync.OnceValue(codec.NewO200kBase)

// Count returns the number of tokens in text.
func Count(text string) int {
	n, _ := tokenizer().Count(strings.ToValidUTF8(text, "\uFFFD")) // fails only on invalid UTF-8
	return n
}
