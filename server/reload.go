package server

import (
	"context"
	"log/slog"
	"maps"

	"yclens/policy"
	"yclens/server/config"
	"yclens/server/gateway"
)

// policyLoader gives the gateway the parts of the config that can change at run time.
type policyLoader struct {
	gateway    *gateway.Gateway
	names      policy.Names
	generated  []policy.GeneratedToken
	extraRoles map[string]policy.Role
}

func (l policyLoader) apply(c config.Config) error {
	if err := c.CheckNames(l.names); err != nil {
		return err
	}
	roles := maps.Collect(maps.All(l.extraRoles))
	maps.Copy(roles, c.Policy.Roles)
	c.Policy.Roles = roles
	checked, err := policy.New(c.Policy, l.names, l.generated)
	if err != nil {
		return err
	}
	l.gateway.SetExamples(c.Search.Examples)
	l.gateway.SetPolicy(checked)
	return nil
}

// watch applies each change of the file at path, whose content is now in force, until ctx ends.
func (l policyLoader) watch(ctx context.Context, path string, content []byte) {
	config.Watch(ctx, path, content, func(changed config.Config, err error) {
		if err == nil {
			err = l.apply(changed)
		}
		if err != nil {
			l.gateway.ReloadFailed(err)
			slog.Error("the config file has an error; the previous policy stays in force", "cause", err)
			return
		}
		slog.Info("reloaded the policy and the search examples; other settings need a restart")
	})
}
