package yfm

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	settingsFile = ".yfm"
	presetsFile  = "presets.yaml"
	tocFile      = "toc.yaml"
)

// loadSettings reads presets, tables of contents and the ignore list.
// Broken presets fail the run, since every page below them would show raw variable names.
func (t *Tree) loadSettings() (ignored func(file string) bool, err error) {
	t.presets, t.breadcrumbs = map[string]map[string]string{}, map[string][]string{}
	files := slices.Sorted(maps.Keys(t.files))
	for _, file := range files {
		if path.Base(file) != presetsFile {
			continue
		}
		var presets struct{ Default yaml.Node }
		if err := t.readYAML(file, &presets); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		values := map[string]string{}
		flatten(&presets.Default, "", values)
		t.presets[path.Dir(file)] = values
	}
	for _, file := range files {
		if path.Base(file) != tocFile {
			continue
		}
		var toc tocItem
		if err := t.readYAML(file, &toc); err != nil {
			t.problems = append(t.problems, Problem{file, err.Error()})
			continue
		}
		t.addBreadcrumbs(path.Dir(file), toc, nil)
	}
	return t.loadIgnored()
}

func (t *Tree) readYAML(file string, into any) error {
	text, err := t.read(file)
	if err != nil {
		return err
	}
	return yaml.Unmarshal([]byte(text), into)
}

// flatten names nested values with dots. It keeps a scalar as written, so that version 1.10 stays 1.10.
func flatten(node *yaml.Node, name string, into map[string]string) {
	switch node.Kind {
	case yaml.ScalarNode:
		into[name] = strings.TrimSpace(node.Value)
	case yaml.AliasNode:
		into[name] = strings.TrimSpace(node.Alias.Value)
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			flatten(pair[1], strings.TrimPrefix(name+"."+pair[0].Value, "."), into)
		}
	}
}

type tocItem struct {
	Title, Name, Href string
	Items             []tocItem
}

func (t *Tree) addBreadcrumbs(dir string, item tocItem, breadcrumbs []string) {
	vars := t.variables(dir)
	if name, err := vars.substitute(item.Title + item.Name); err == nil && name != "" {
		breadcrumbs = append(slices.Clip(breadcrumbs), name)
	}
	if href, err := vars.substitute(item.Href); err == nil && isMarkdown(href) {
		if file := path.Join(dir, href); t.breadcrumbs[file] == nil {
			t.breadcrumbs[file] = breadcrumbs
		}
	}
	for _, child := range item.Items {
		t.addBreadcrumbs(dir, child, breadcrumbs)
	}
}

var globToRegexp = strings.NewReplacer(`\*\*/`, `(.*/)?`, `\*\*`, `.*`, `\*`, `[^/]*`)

func (t *Tree) loadIgnored() (func(string) bool, error) {
	var settings struct{ Ignore []string }
	if t.files[settingsFile] {
		if err := t.readYAML(settingsFile, &settings); err != nil {
			return nil, fmt.Errorf("%s: %w", settingsFile, err)
		}
	}
	for i, glob := range settings.Ignore {
		settings.Ignore[i] = globToRegexp.Replace(regexp.QuoteMeta(path.Clean(glob)))
	}
	pattern, err := regexp.Compile(`^(` + strings.Join(settings.Ignore, "|") + `)(/|$)`)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", settingsFile, err)
	}
	return pattern.MatchString, nil
}

// variables are the presets in force in a folder, nearest first.
type variables []map[string]string

func (t *Tree) variables(dir string) variables {
	var vars variables
	for ; ; dir = path.Dir(dir) {
		if values := t.presets[dir]; values != nil {
			vars = append(vars, values)
		}
		if dir == "." {
			return vars
		}
	}
}

// MissingPrice stands where the published site inserts a price that the sources do not hold.
const MissingPrice = "(price online)"

func (v variables) lookup(name string) (string, bool) {
	if strings.HasPrefix(name, "sku|") || strings.HasPrefix(name, "pcs|") {
		return MissingPrice, true
	}
	for _, values := range v {
		if value, ok := values[name]; ok {
			return value, true
		}
	}
	return "", false
}

// substitute fills in {{ name }}. Unknown names stay, as they may be Helm or Jinja examples.
func (v variables) substitute(text string) (string, error) {
	const maxNameBytes = 300
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "{{")
		if !found {
			return out.String() + text, nil
		}
		before, literal := strings.CutSuffix(before, "not_var")
		out.WriteString(before)
		name, _, closed := strings.Cut(rest[:min(len(rest), maxNameBytes)], "}}")
		if value, known := v.lookup(strings.TrimSpace(name)); closed && known && !literal {
			out.WriteString(value)
			text = rest[len(name)+2:]
		} else if strings.HasPrefix(rest, "{") { // {{{ name }}} is a value in braces
			out.WriteByte('{')
			text = text[len(text)-len(rest)-1:]
		} else {
			out.WriteString("{{")
			text = rest
		}
		if out.Len() > maxPageBytes {
			return "", errTooLarge
		}
	}
}
