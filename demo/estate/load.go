package estate

import (
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/encoding/protojson"

	"yclens/internal/yc/protos"
)

//go:embed data
var data embed.FS

// A section is a run of messages of one type, each written as its JSON form plus an optional `under` list (Item.Under).
type section struct {
	// Type is the message's name after "yandex.cloud.", or "machine".
	Type string
	// Kind, if set, gives each item without an id the id $Kind/name.
	Kind string
	// Each holds the fields that an item has unless it sets them.
	Each  map[string]any
	Items []map[string]any
}

var (
	companySections = sync.OnceValue(func() []section { return readSections("data/company/*.yaml") })
	folderSections  = sync.OnceValue(func() []section { return readSections("data/folders/*.yaml") })
)

func readSections(pattern string) []section {
	var all []section
	for _, path := range must(fs.Glob(data, pattern)) {
		var sections []section
		if err := yaml.Unmarshal(must(data.ReadFile(path)), &sections); err != nil {
			panic(fmt.Sprintf("estate: %s: %v", path, err))
		}
		all = append(all, sections...)
	}
	return all
}

// A loader adds sections to an estate with a prefix on every name.
type loader struct {
	estate *Estate
	prefix string
}

func (l loader) load(sections []section) {
	for _, s := range sections {
		for _, item := range s.Items {
			if err := l.loadItem(s, item); err != nil {
				panic(fmt.Sprintf("estate: %s %v: %v", s.Type, item["name"], err))
			}
		}
	}
}

func (l loader) loadItem(s section, item map[string]any) error {
	fields := map[string]any{}
	maps.Copy(fields, s.Each)
	maps.Copy(fields, item)
	name, _ := fields["name"].(string)
	if name != "" && !strings.Contains(name, "$") {
		fields["name"] = l.prefix + name
	}
	if s.Kind != "" && fields["id"] == nil {
		fields["id"] = ID(s.Kind, l.prefix+name)
	}
	it := &Item{Foreign: l.prefix == Foreign || strings.HasPrefix(name, Foreign)}
	under, _ := fields["under"].([]any)
	for _, id := range under {
		it.Under = append(it.Under, l.expand(id.(string)))
	}
	delete(fields, "under")
	text := []byte(l.expand(string(must(json.Marshal(fields)))))

	if s.Type == "machine" {
		var m Machine
		if err := json.Unmarshal(text, &m); err != nil {
			return err
		}
		l.estate.addMachine(m)
		return nil
	}
	kind, err := protos.Message("yandex.cloud." + s.Type)
	if err != nil {
		return err
	}
	it.Message = protos.New(kind)
	if err := protojson.Unmarshal(text, it.Message); err != nil {
		return err
	}
	l.estate.add(it)
	return nil
}

var placeholder = regexp.MustCompile(`\$([a-z0-9]+)/([\w-]+)`)

// expand replaces placeholders: $vm/web-1 and the like by an id, and the others as below.
func (l loader) expand(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		kind, arg, _ := strings.Cut(match[1:], "/")
		switch kind {
		case "ago": // $ago/90m, $ago/3d
			return stamp(l.estate.Now.Add(-span(arg)))
		case "in":
			return stamp(l.estate.Now.Add(span(arg)))
		case "day": // noon, that many days before the anchor
			return stamp(l.estate.Anchor.Add(12*time.Hour - span(arg+"d")))
		case "yearend": // the last date of the year, that many years from now
			return fmt.Sprintf("%d-12-31", l.estate.Now.In(Moscow).Year()+must(strconv.Atoi(arg)))
		case "gb":
			return strconv.Itoa(must(strconv.Atoi(arg)) << 30)
		case "name":
			return l.prefix + arg
		case "ip":
			return PublicIP(l.prefix + arg)
		case "host":
			return Host(l.prefix + arg)
		case "digest":
			return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(l.prefix+arg)))
		case "public":
			return ID("image", arg)
		case "folder":
			if l.prefix == Foreign {
				return ForeignFolderID
			}
			return ID(kind, arg)
		case "org", "cloud", "account", "budget", "user", "group":
			return ID(kind, arg)
		}
		return ID(kind, l.prefix+arg)
	})
}

func span(text string) time.Duration {
	if days, ok := strings.CutSuffix(text, "d"); ok {
		return time.Duration(must(strconv.Atoi(days))) * 24 * time.Hour
	}
	return must(time.ParseDuration(text))
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func must[T any](v T, err error) T {
	if err != nil {
		panic("estate: " + err.Error())
	}
	return v
}
