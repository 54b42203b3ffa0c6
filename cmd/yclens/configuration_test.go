package main

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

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

func TestConfigurationPageHasEveryKeyAndFlag(t *testing.T) {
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
	wantFlag := func(flag *pflag.Flag) {
		if !strings.Contains(page, "`--"+flag.Name+"`") {
			t.Errorf("docs/configuration.md lacks --%s", flag.Name)
		}
	}
	rootCommand(&globalFlags{}).PersistentFlags().VisitAll(wantFlag)
	initCommand(&globalFlags{}).Flags().VisitAll(wantFlag)
}

func TestConfigExamplesLoad(t *testing.T) {
	a := defaultApp(t)
	for _, name := range []string{"configuration.md", "deployment.md"} {
		examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(manualPage(t, name), -1)
		if len(examples) == 0 {
			t.Errorf("found no example in %s", name)
		}
		for _, example := range examples {
			loaded, err := config.Parse([]byte(example[1]), name)
			if err == nil {
				err = a.applyPolicy(loaded)
			}
			if err != nil {
				t.Errorf("%v in\n%s", err, example[1])
			}
		}
	}
}
