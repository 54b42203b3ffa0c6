package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Parse reads a config file's content over the defaults. Paths in it are
// relative to the folder of the file, which is at path.
func Parse(content []byte, path string) (Config, error) {
	config := Default()
	if err := decodeStrictly(content, &config); err != nil {
		return config, fmt.Errorf("%s: %w", path, err)
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return config, err
	}
	resolvePaths(reflect.ValueOf(&config).Elem(), dir)
	if err := config.Validate(); err != nil {
		return config, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

var unknownField = regexp.MustCompile(`field (.+) not found in type \S+`)

func decodeStrictly(content []byte, config *Config) error {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	switch err := decoder.Decode(config); {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return errors.New(unknownField.ReplaceAllString(strings.TrimPrefix(err.Error(), "yaml: "), `unknown key "$1"`))
	}
	var rest any
	if err := decoder.Decode(&rest); rest != nil || err != nil && !errors.Is(err, io.EOF) {
		return errors.New("there is a second document after ---, which would be ignored")
	}
	var root yaml.Node
	if err := yaml.Unmarshal(content, &root); err != nil {
		return err
	}
	return refuseBlankLimits(&root)
}

// refuseBlankLimits stops a limit whose last entry was commented out from reading as "no limit".
func refuseBlankLimits(node *yaml.Node) error {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			key := node.Content[i-1]
			if (key.Value == "folders" || key.Value == "published") && isBlank(child) {
				return fmt.Errorf("line %d: %s is blank or has a blank entry; fill it in, or remove the key", key.Line, key.Value)
			}
		}
		if err := refuseBlankLimits(child); err != nil {
			return err
		}
	}
	return nil
}

func isBlank(node *yaml.Node) bool {
	for _, entry := range node.Content {
		if isBlank(entry) {
			return true
		}
	}
	return node.ShortTag() == "!!null"
}

// Anchor returns the path that a person means by one typed in dir, where no shell expanded its "~/".
func Anchor(path, dir string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[1:])
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// resolvePaths anchors the settings whose keys end in "file" or "dir".
func resolvePaths(value reflect.Value, dir string) {
	switch value.Kind() {
	case reflect.Slice:
		for i := range value.Len() {
			resolvePaths(value.Index(i), dir)
		}
	case reflect.Map:
		for key, entry := range value.Seq2() {
			copied := reflect.New(entry.Type()).Elem()
			copied.Set(entry)
			resolvePaths(copied, dir)
			value.SetMapIndex(key, copied)
		}
	case reflect.Struct:
		for field, setting := range value.Fields() {
			key := field.Tag.Get("yaml")
			isPath := setting.Kind() == reflect.String && (strings.HasSuffix(key, "file") || strings.HasSuffix(key, "dir"))
			if isPath && setting.String() != "" {
				setting.SetString(Anchor(setting.String(), dir))
			} else if field.IsExported() {
				resolvePaths(setting, dir)
			}
		}
	}
}
