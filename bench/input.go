package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"

	"yclens/internal/text"
)

// Names is a list, which a file may give as one string.
type Names []string

// UnmarshalJSON reads a string or a list of them.
func (n *Names) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) != nil {
		return json.Unmarshal(data, (*[]string)(n))
	}
	if one != "" {
		*n = Names{one}
	}
	return nil
}

// ReadText reads a file in UTF-8, or in UTF-16 with a byte order mark.
func ReadText(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	decoded, err := text.Decode(content)
	if err != nil {
		return nil, fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", path)
	}
	return []byte(decoded), nil
}

// ParseCases reads JSON objects that follow one another or stand in a list.
// A case that cannot be read, or is not valid, is reported with its line and the example.
func ParseCases[Case any](file string, content []byte, example string, valid func(Case) bool) ([]Case, error) {
	decoder := json.NewDecoder(bytes.NewReader(content))
	inList := bytes.HasPrefix(bytes.TrimSpace(content), []byte("["))
	if inList {
		_, _ = decoder.Token() // the bracket
	}
	var cases []Case
	for {
		rest := bytes.TrimLeft(content[decoder.InputOffset():], " \t\r\n,")
		if len(rest) == 0 || inList && string(bytes.TrimSpace(rest)) == "]" {
			break
		}
		var c Case
		if decoder.Decode(&c) != nil || !valid(c) {
			line := 1 + bytes.Count(content[:len(content)-len(rest)], []byte("\n"))
			return nil, fmt.Errorf("%s:%d: each line must be like %s", file, line, example)
		}
		cases = append(cases, c)
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s has no queries", file)
	}
	return cases, nil
}
