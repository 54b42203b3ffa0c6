package config_test

import (
	"reflect"
	"strings"
	"testing"

	"yclens/server/config"
)

func TestAFileAsPeopleTypeItMeansTheSame(t *testing.T) {
	t.Setenv("HOME", "/home/oncall")
	for typed, clean := range map[string]string{
		"\ufeffaudit:\r\n  retention_days: 30\r\n":       "audit: {retention_days: 30}",
		"audit: {retention_days: 030}":                   "audit: {retention_days: 30}",
		`audit: {retention_days: "30"}`:                  "audit: {retention_days: 30}",
		`cloud: {rate: "12.5", instance_account: "YES"}`: "cloud: {rate: 12.5, instance_account: true}",
		`cloud: {plaintext: "False"}`:                    "",
		"cache: {lifetimes: {cost: 0}}":                  "cache: {lifetimes: {cost: 0s}}",
		"policy: {deny: cost}":                           "policy: {deny: [cost]}",
		"cloud: {key_file: ~/key.json}":                  "cloud: {key_file: /home/oncall/key.json}",
		"billing: {source: export}":                      "billing: {source: /etc/yclens/export}",
		"---\n# nothing yet\n":                           "",

		"policy: {roles: {a: &a {services: cost}, b: {<<: *a, admin: on}}}": "policy: {roles: {a: {services: [cost]}, b: {services: [cost], admin: true}}}",
	} {
		want, _ := config.Parse([]byte(clean), "/etc/yclens/config.yaml")
		if got, err := config.Parse([]byte(typed), "/etc/yclens/config.yaml"); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q is not read as %q: %v", typed, clean, err)
		}
	}
}

func TestAnUnreadableValueIsNamed(t *testing.T) {
	for content, want := range map[string]string{
		"cache:\n  memory_mb: 1.5":                         "line 2: cache.memory_mb must be a whole number",
		"server: {call_timeout: 30}":                       "server.call_timeout must be a duration",
		`cloud: {rate: "12,5"}`:                            "cloud.rate must be a number",
		"cloud: {plaintext: maybe}":                        "cloud.plaintext must be true or false",
		"cloud: {key_file: [a, b]}":                        "cloud.key_file must be a single value",
		"redis: redis://:password@localhost":               "redis must be indented lines",
		"data_dir=/var/lib/yclens":                         "the file must be lines",
		`cloud: {"-": secret}`:                             `unknown key "-"`,
		"policy: {roles: {a: {<<: {folder: [dev]}}}}":      `unknown key "folder"`,
		"policy: {roles: {a: {services: a, folders: ''}}}": "folders is blank",
		"policy: &p {<<: *p}":                              "contains itself",
		"server:\n\tlisten: :80":                           "line 2 is indented with a tab",
		"server:\n  listen:\u00a0:80\n  public_url: x":     "line 2 has a no-break space",
		"```yaml\nserver: {}\n```":                         "line 1 is a Markdown fence",
	} {
		if _, err := config.Parse([]byte(content), "config.yaml"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}
