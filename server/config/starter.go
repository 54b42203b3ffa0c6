package config

import (
	"bytes"
	_ "embed"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v3"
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
func valueOrExample(key, value, example string) (string, error) {
	if value == "" {
		return "# " + key + ": " + example, nil
	}
	return line(key, quoted(value))
}

func listOrExample(key string, values []string, example string) (string, error) {
	if len(values) == 0 {
		return valueOrExample(key, "", example)
	}
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, value := range values {
		list.Content = append(list.Content, quoted(value))
	}
	return line(key, list)
}

// quoted returns a double-quoted string, which stays a one-line string whatever it contains.
func quoted(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.DoubleQuotedStyle, Value: value}
}

func line(key string, value *yaml.Node) (string, error) {
	text, err := yaml.Marshal(value)
	return key + ": " + strings.TrimSpace(string(text)), err
}
