package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"yclens/policy"
	"yclens/server/config"
)

func load(content, path string) (config.Config, error) {
	c, err := config.Parse([]byte(content), path)
	if err == nil {
		_, err = policy.New(c.Policy, policy.Names{Operations: []string{"cost_scope", "monitoring_logs"}, Dimensions: c.Costs.DimensionNames()}, nil)
	}
	return c, err
}

func TestAMistakeIsNamedInsteadOfWideningThePolicy(t *testing.T) {
	const team = "costs:\n  dimensions:\n    team:\n      from: label.team\n"
	for content, want := range map[string]string{
		team + "      rules:\n      - {filter: sku=a, value: a}\n\n      - {filter: fodler=a, value: a}": `line 8: costs: dimensions.team: a filter cannot have the key "fodler"`,
		team + "      shared: [sku=a, folder=прод,sku=b]":                                                "line 5: folder=прод,sku=b could be one filter or two",
		team + "      aliases: {a: 'b, c'}":                                                              "as a list: [b, c]",
		"costs: {dimensions: {team: {from: 'label.a, label.b'}}}":                                        "as a list: [label.a, label.b]",
		team + "      shared: infra":                                                                     "line 5: costs: dimensions.team: the filter cannot be read",
		team + "policy: {roles: {ml: {services: cost, dimensions: {teem: ml}}}}":                         "the nearest are team",
		team + "policy: {roles: {ml: {services: cost, dimensions: {team: []}}}}":                         "dimensions.team is empty",
		team + "policy: {roles: {ml: {services: cost, dimensions: {team: }}}}":                           "dimensions is blank",
		team + "policy: {roles: {ml: {services: cost, dimensions: {}}}}":                                 "dimensions is empty",
		team + "policy: {roles: {ml: {services: cost, dimensions: }}}":                                   "dimensions is blank",
		"polcy: {}":                                                       `line 1: unknown key "polcy"`,
		"policy: {auto: [monitoring_logs]}":                               `unknown key "auto"`,
		"policy: {deny: [monitoring_log]}":                                "the nearest are monitoring_logs",
		"policy: {deny: [cost]}\npolicy: {}":                              "already defined",
		"server: {}\n---\npolicy: {deny: [cost]}":                         "second document",
		"policy:\n  published:\n#  - cost":                                "published is blank",
		"policy: {roles: {dev: {services: [cost], folders: }}}":           "folders is blank",
		"policy: {roles: {dev: {services: [cost], folders: []}}}":         "folders is empty",
		"policy: {roles: {dev: {folders: [dev]}}}":                        "list its services",
		"policy: {roles: {assistant: {services: [cost], approve: true}}}": "built in",
		"policy: {tokens: [{name: a, role: admin, secret_env: UNSET}]}":   "UNSET is not set",
		"policy:\n  identity:\n    roles:\n#      USER: finance":          "roles is blank",
		"policy: {identity: {roles: {}}}":                                 "roles is empty",
		"policy: {tokens: [{name: a, role: approver, approves_for: }]}":   "approves_for is blank",
		"cloud: {keyfile: key.json}":                                      "the nearest in cloud are key_file",
		"policy: {limits: {repeats: 0}}":                                  "at least 1",
		"server: {allowed_hosts: ['*']}":                                  "exact names",
	} {
		if _, err := load(content, "config.yaml"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

func TestPathsAreRelativeToTheFile(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "chat.token"), []byte("0123456789abcdef\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := load("data_dir: data\npolicy: {tokens: [{name: chat, role: assistant, secret_file: chat.token}]}", filepath.Join(dir, "config.yaml"))
	if err != nil || c.DataDir != filepath.Join(dir, "data") {
		t.Errorf("got %q, %v", c.DataDir, err)
	}
}
