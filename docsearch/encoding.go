package docsearch

import (
	"encoding/binary"

	"github.com/golang/snappy"

	"yclens/docsearch/yfm"
)

// sectionHeader has a fixed size. An encoded page is the number of its sections, their headers, and then their strings.
type sectionHeader struct {
	Level                         uint8
	Derived                       bool
	HeadingSize, IDSize, TextSize uint32
}

func encodeSections(sections []yfm.Section) ([]byte, error) {
	var texts []byte
	headers := make([]sectionHeader, len(sections))
	for i, s := range sections {
		headers[i] = sectionHeader{uint8(s.Level), s.Derived, uint32(len(s.Heading)), uint32(len(s.ID)), uint32(len(s.Text))}
		texts = append(texts, s.Heading+s.ID+s.Text...)
	}
	encoded, err := binary.Append(binary.LittleEndian.AppendUint32(nil, uint32(len(headers))), binary.LittleEndian, headers)
	return snappy.Encode(nil, append(encoded, texts...)), err
}

func decodeSections(compressed []byte) ([]yfm.Section, error) {
	encoded, err := snappy.Decode(nil, compressed)
	if err != nil {
		return nil, err
	}
	headers := make([]sectionHeader, binary.LittleEndian.Uint32(encoded))
	size, err := binary.Decode(encoded[4:], binary.LittleEndian, headers)
	texts := string(encoded[4+size:])
	take := func(size uint32) (text string) {
		text, texts = texts[:size], texts[size:]
		return text
	}
	sections := make([]yfm.Section, len(headers))
	for i, h := range headers {
		sections[i] = yfm.Section{Level: int(h.Level), Derived: h.Derived, Heading: take(h.HeadingSize), ID: take(h.IDSize), Text: take(h.TextSize)}
	}
	return sections, err
}
