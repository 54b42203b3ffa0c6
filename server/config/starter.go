package config

import (
	"bytes"
	_ "embed"
	"strconv"
	"strings"
	"text/template"

	"yclens/internal/lists"
)

// Answers is what a first config file is made from. All are optional.
type Answers struct {
	DataDir, Listen, PublicURL string

	KeyFile         string
	InstanceAccount bool
	Folders, Clouds []string

	BillingSource, AccessKeyID, SecretKeyFile string

	ClickHouse, Redis string
}

//go:embed starter.tmpl
var starter string

// Starter returns a commented config file to be saved at path, having checked that it loads.
func Starter(answers Answers, path string) ([]byte, error) {
	var content bytes.Buffer
	functions := template.FuncMap{"set": valueOrExample, "list": listOrExample}
	if err := template.Must(template.New("config").Funcs(functions).Parse(starter)).Execute(&content, answers); err != nil {
		return nil, err
	}
	_, err := Parse(content.Bytes(), path)
	return content.Bytes(), err
}

// valueOrExample returns the line that sets key, or else a commented example.
// Go's quoting is valid in YAML, and keeps a value on one line whatever it contains.
func valueOrExample(key, value, example string) string {
	if value == "" {
		return "# " + key + ": " + example
	}
	return key + ": " + strconv.Quote(value)
}

func listOrExample(key string, values []string, example string) string {
	if len(values) == 0 {
		return valueOrExample(key, "", example)
	}
	return key + ": [" + strings.Join(lists.Map(values, strconv.Quote), ", ") + "]"
}
