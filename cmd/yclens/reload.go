package main

import (
	"cmp"
	"context"

	"yclens/policy"
	"yclens/server/config"
)

// applyPolicy puts in force the parts of a config that can change at run time.
func (a *app) applyPolicy(c config.Config) error {
	names := policy.Names{Connected: a.Connected.Prefixes()}
	for _, operation := range a.builtin {
		names.Operations = append(names.Operations, operation.Name)
	}
	var generated []policy.GeneratedToken
	for _, grant := range a.generated {
		generated = append(generated, policy.GeneratedToken{Grant: grant, Secret: a.secrets[grant.Name]})
	}
	if a.demo != nil {
		c.Policy.Roles = withDemoRoles(c.Policy.Roles)
	}
	if err := c.CheckNames(names); err != nil {
		return err
	}
	checked, err := policy.New(c.Policy, names, generated)
	if err != nil {
		return err
	}
	a.gateway.SetExamples(c.Search.Examples)
	a.gateway.SetPolicy(checked)
	return nil
}

func (a *app) watchConfig(ctx context.Context) {
	config.Watch(ctx, cmp.Or(a.configPath, a.dir.Path(configFile)), a.configContent, func(changed config.Config, err error) {
		if err == nil {
			err = a.applyPolicy(changed)
		}
		if err != nil {
			a.gateway.ReloadFailed(err)
			a.log.Error("the config file has an error; the previous policy stays in force", "cause", err)
			return
		}
		a.log.Info("reloaded the policy and the search examples; other settings need a restart")
	})
}
