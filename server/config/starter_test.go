package config_test

import (
	"reflect"
	"regexp"
	"testing"

	"yclens/server/config"
)

func TestStarterKeepsValuesText(t *testing.T) {
	for _, value := range []string{"no", "null", "010", "~", "*a", "a: b # c", `it's "so" \n`, "ключ\npolicy:\n  deny: [cost]", " \u2028\t"} {
		content, err := config.Starter(config.Answers{AccessKeyID: value}, "config.yaml")
		if err != nil {
			t.Fatal(err)
		}
		want := config.Default()
		want.Billing.AccessKeyID = value
		if got, err := load(string(content), "config.yaml"); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: %v\n%s", value, err, content)
		}
	}
}

func TestStarterExamplesLoadOnceUncommented(t *testing.T) {
	content, err := config.Starter(config.Answers{}, "config.yaml")
	if err != nil {
		t.Fatal(err)
	}
	content = regexp.MustCompile(`(?m)^.*instance_account.*$`).ReplaceAll(content, nil) // it excludes key_file
	content = regexp.MustCompile(`# ( *[a-z_]+:)`).ReplaceAll(content, []byte("$1"))
	got, err := config.Parse(content, "config.yaml")
	if err != nil || len(got.Policy.Roles) != 1 || got.Redis.URL == "" {
		t.Errorf("%v\n%s", err, content)
	}
}
