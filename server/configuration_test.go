package server

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"yclens/docs"
	"yclens/server/config"
)

func manualPage(t *testing.T, name string) string {
	t.Helper()
	page, err := docs.Manual.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

// collectKeys records the value under each key of the config file, with * for a name or a list's entry.
func collectKeys(keys map[string]reflect.Value, path string, value reflect.Value) {
	switch kind := value.Kind(); {
	case kind == reflect.Struct:
		for field, inner := range value.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "-" && field.IsExported() {
				collectKeys(keys, strings.Trim(path+"."+name, "."), inner)
			}
		}
	case (kind == reflect.Map || kind == reflect.Slice) && value.Type().Elem().Kind() == reflect.Struct:
		collectKeys(keys, path+".*", reflect.Zero(value.Type().Elem()))
	default:
		keys[path] = value
	}
}

func TestConfigurationPageHasEveryKey(t *testing.T) {
	page := manualPage(t, "configuration.md")
	keys := map[string]reflect.Value{}
	collectKeys(keys, "", reflect.ValueOf(config.Default()))
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z][a-z_.*]+)` \\|([^|]*)\\|").FindAllStringSubmatch(page, -1) {
		key, stated := row[1], strings.Trim(row[2], " `")
		value, exists := keys[key]
		delete(keys, key)
		if duration, err := time.ParseDuration(stated); err == nil {
			stated = duration.String()
		}
		if !exists {
			t.Errorf("docs/configuration.md has %s, which is no key", key)
		} else if actual := fmt.Sprint(value); !value.IsZero() && stated != actual {
			t.Errorf("docs/configuration.md says that %s is %q by default, but it is %s", key, stated, actual)
		}
	}
	for key := range keys {
		t.Errorf("docs/configuration.md lacks %s", key)
	}
}

func TestConfigExamplesLoad(t *testing.T) {
	s := defaultServer(t)
	for _, name := range []string{"configuration.md", "deployment.md"} {
		examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(manualPage(t, name), -1)
		if len(examples) == 0 {
			t.Errorf("found no example in %s", name)
		}
		for _, example := range examples {
			loaded, err := config.Parse([]byte(example[1]), name)
			if err == nil {
				err = s.policy.apply(loaded)
			}
			if err != nil {
				t.Errorf("%v in\n%s", err, example[1])
			}
		}
	}
}
