package config

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"yclens/finops"
)

// Parse reads a config file's content over the defaults. Paths in it are
// relative to the folder of the file, which is at path.
func Parse(content []byte, path string) (Config, error) {
	config, err := decodeOverDefaults(content)
	if err != nil {
		return config, fmt.Errorf("%s: %w", path, err)
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return config, err
	}
	resolvePaths(reflect.ValueOf(&config).Elem(), dir)
	config.Billing.Source, config.Trails.Source = ResolvePath(config.Billing.Source, dir), ResolvePath(config.Trails.Source, dir)
	if err := config.Validate(); err != nil {
		if setting, ok := errors.AsType[*finops.SettingError](err); ok {
			err = fmt.Errorf("line %d: costs: %w", lineOf(content, append([]string{"costs"}, setting.Path...)), setting)
		}
		return config, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

// lineOf returns the line of the setting that some keys and list positions lead to, or of as much of the way as is there.
func lineOf(content []byte, path []string) int {
	var root yaml.Node
	_ = yaml.Unmarshal(content, &root) // it was read once already
	node, line := root.Content[0], 1
	for _, step := range path {
		children := node.Content
		if position, err := strconv.Atoi(step); err == nil && node.Kind == yaml.SequenceNode && position < len(children) {
			node, line = children[position], children[position].Line
			continue
		}
		for i := 0; i+1 < len(children); i += 2 {
			if children[i].Value == step {
				node, line = children[i+1], children[i].Line
			}
		}
	}
	return line
}

// decodeOverDefaults reads the content twice, because the defaults depend on the region that it names.
func decodeOverDefaults(content []byte) (Config, error) {
	first := Default()
	if err := decodeStrictly(content, &first); err != nil {
		return first, err
	}
	config, err := defaultFor(first.Cloud)
	if err != nil {
		return config, err
	}
	err = decodeStrictly(content, &config)
	return config, err
}

func decodeStrictly(content []byte, config *Config) error {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	var root yaml.Node
	err := decoder.Decode(&root)
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err == nil {
		err = root.Decode(new(any)) // this refuses repeated keys and circular aliases
	}
	if err != nil {
		return explainSyntax(err, content)
	}
	var rest any
	if err := decoder.Decode(&rest); rest != nil || err != nil && !errors.Is(err, io.EOF) {
		return errors.New("there is a second document after ---, which would be ignored")
	}
	if err := normalize(root.Content[0], reflect.TypeFor[Config](), ""); err != nil {
		return err
	}
	return root.Decode(config)
}

// pasteMistakes are syntax errors that come with text pasted from a web page or a chat, and are hard to see.
var pasteMistakes = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile("(?m)^```"), "is a Markdown fence; remove it"},
	{regexp.MustCompile(`(?m)^ *\t`), "is indented with a tab; use spaces"},
	{regexp.MustCompile(`(?m)^[^#\n]*\x{a0}`), "has a no-break space; type a plain one"},
}

func explainSyntax(err error, content []byte) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	for _, cause := range pasteMistakes {
		if at := cause.pattern.FindIndex(content); at != nil {
			return fmt.Errorf("%s (line %d %s)", message, 1+bytes.Count(content[:at[0]], []byte("\n")), cause.advice)
		}
	}
	return errors.New(message)
}

// ResolvePath expands a leading "~/" and resolves a relative path against dir.
// A URL or an empty path is returned unchanged.
func ResolvePath(path, dir string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[1:])
	}
	if path == "" || strings.Contains(path, "://") || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// resolvePaths applies ResolvePath to the settings whose keys end in "file" or "dir".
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
			if isPath {
				setting.SetString(ResolvePath(setting.String(), dir))
			} else if field.IsExported() {
				resolvePaths(setting, dir)
			}
		}
	}
}

const watchInterval = 400 * time.Millisecond

// Watch calls changed whenever the file at path differs from content,
// until ctx ends. It polls, which also follows the symlink swaps of Kubernetes.
func Watch(ctx context.Context, path string, content []byte, changed func(Config, error)) {
	previous := content
	for tick := time.Tick(watchInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		current, err := os.ReadFile(path)
		// A half-written file could allow more than the whole one, so wait until two reads are equal.
		settled := bytes.Equal(current, previous)
		previous = current
		if !settled || bytes.Equal(current, content) {
			continue
		}
		content = current
		switch {
		case err != nil:
			changed(Config{}, err)
		case len(bytes.TrimSpace(current)) == 0:
			changed(Config{}, errors.New(path+" is empty"))
		default:
			changed(Parse(current, path))
		}
	}
}
