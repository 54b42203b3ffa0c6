package op

import (
	"bytes"
	"encoding/json"
)

// CompactJSON encodes a value for a model. It leaves <, > and & alone, since their escapes cost tokens.
// It panics on a value that cannot be encoded, so a json.RawMessage in it must be valid.
func CompactJSON(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(out.Bytes())
}
