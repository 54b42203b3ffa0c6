// Package config reads the config file, whose sections belong to the packages that use them.
package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"yclens/cache"
	"yclens/docsearch"
	"yclens/finops"
	"yclens/finops/follow"
	"yclens/infra"
	"yclens/infra/monitoring"
	"yclens/infra/past"
	"yclens/internal/clickhouse"
	"yclens/internal/feed"
	"yclens/internal/yc"
	"yclens/policy"
	"yclens/server/connected"
	"yclens/server/state"
)

// Config is the whole file. A running server reloads only Policy, Costs and Search.
type Config struct {
	DataDir    string            `yaml:"data_dir"`
	Server     Server            `yaml:"server"`
	ClickHouse clickhouse.Config `yaml:"clickhouse"`
	Redis      cache.RedisConfig `yaml:"redis"`
	Cache      cache.Config      `yaml:"cache"`
	Cloud      Cloud             `yaml:"cloud"`
	Monitoring monitoring.Config `yaml:"monitoring"`
	History    past.Config       `yaml:"history"`
	Billing    follow.Config     `yaml:"billing"`
	Trails     feed.Config       `yaml:"trails"`
	Costs      finops.Config     `yaml:"costs"`
	Docs       docsearch.Config  `yaml:"docs"`
	Connected  connected.Config  `yaml:"connected"`
	Policy     policy.Config     `yaml:"policy"`
	Audit      state.AuditConfig `yaml:"audit"`
	Search     Search            `yaml:"search"`
}

// Cloud is how to reach Yandex Cloud, and which part of it is connected.
type Cloud struct {
	// Region chooses the defaults of every address, those of buckets too.
	Region string       `yaml:"region"`
	Client yc.Config    `yaml:",inline"`
	Scope  infra.Config `yaml:",inline"`
}

// Validate checks both parts.
func (c Cloud) Validate() error { return errors.Join(c.Client.Validate(), c.Scope.Validate()) }

// Search adds to what the tool search knows.
type Search struct {
	// Examples holds example requests and aliases by operation. They are never sent to a model.
	Examples map[string][]string `yaml:"examples"`
}

// Default returns the settings that apply with no file.
func Default() Config {
	return Config{
		Server:     Server{Listen: "127.0.0.1:8080", CallTimeout: 30 * time.Second},
		Cache:      cache.DefaultConfig(),
		Cloud:      Cloud{Client: yc.DefaultConfig()},
		Monitoring: monitoring.DefaultConfig(),
		History:    past.DefaultConfig(),
		Billing:    follow.DefaultConfig(),
		Trails:     feed.DefaultConfig(),
		Docs:       docsearch.DefaultConfig(),
		Audit:      state.DefaultAuditConfig(),
		Policy:     policy.DefaultConfig(),
	}
}

// Validate checks each section but the policy, which needs the operations' names.
func (c Config) Validate() error {
	return errors.Join(
		section("server", c.Server.Validate()),
		section("clickhouse", c.ClickHouse.Validate()),
		section("redis", c.Redis.Validate()),
		section("cache", c.Cache.Validate()),
		section("cloud", c.Cloud.Validate()),
		section("monitoring", c.Monitoring.Validate()),
		section("history", c.History.Validate()),
		section("billing", c.Billing.Validate()),
		section("trails", c.Trails.Validate()),
		section("costs", c.Costs.Validate()),
		section("docs", c.Docs.Validate()),
		section("connected", c.Connected.Validate()),
		section("audit", c.Audit.Validate()),
	)
}

// CheckNames refuses a lifetime or an example for an operation that does not exist, and a connected service with a built-in name.
func (c Config) CheckNames(names policy.Names) error {
	lifetimes := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Cache.Lifetimes)), func(name string) bool { return name == cache.Default })
	return errors.Join(
		section("connected", c.Connected.CheckPrefixes(names.Services())),
		names.Check("cache.lifetimes", lifetimes),
		names.Check("search.examples", slices.Sorted(maps.Keys(c.Search.Examples))),
	)
}

func section(name string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
