// Package text turns the bytes of a file into UTF-8 text.
package text

import (
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrNotUTF8 is returned for bytes that are not UTF-8 when nothing names another encoding.
var ErrNotUTF8 = encoding.ErrInvalidUTF8

// NewReader decodes r as its byte order mark says or, without one, as declared. Pass encoding.Nop for UTF-8.
func NewReader(r io.Reader, declared encoding.Encoding) io.Reader {
	return transform.NewReader(r, transform.Chain(unicode.BOMOverride(declared.NewDecoder()), validator{encoding.UTF8Validator}))
}

// validator passes valid text on in one piece. The library's validator goes byte by byte, which slows a large import by a fifth.
type validator struct{ transform.Transformer }

func (v validator) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	if len(src) <= len(dst) && utf8.Valid(src) {
		return copy(dst, src), len(src), nil
	}
	return v.Transformer.Transform(dst, src, atEOF)
}

// Decode returns the text of a file in UTF-8, or in UTF-16 with a byte order mark.
func Decode(content []byte) (string, error) {
	decoded, err := io.ReadAll(NewReader(bytes.NewReader(content), encoding.Nop))
	return string(decoded), err
}
