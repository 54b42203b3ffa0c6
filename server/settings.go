package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"time"

	"yclens/finops"
	"yclens/internal/datadir"
	"yclens/internal/op"
	"yclens/policy"
	"yclens/server/config"
	"yclens/server/gateway"
)

// ConfigFile is read from the data directory unless --config names another.
const ConfigFile = "config.yaml"

// Flags holds the command-line settings, which take precedence over the config file. An empty one is not set.
type Flags struct{ Config, DataDir, Listen, ClickHouse, Redis, Now string }

// Settings is the config file with the flags applied.
type Settings struct {
	config.Config
	Dir datadir.Dir
	// configPath is "" if there is no file.
	configPath    string
	configContent []byte
	costsAsOf     time.Time
}

// ReadSettings reads the config file, applies the flags, and creates the data directory if it is missing.
func ReadSettings(f Flags) (s Settings, err error) {
	s.Config = config.Default()
	if f.Config != "" {
		if err := s.readConfig(f.Config); err != nil {
			return s, err
		}
	}
	path := cmp.Or(f.DataDir, s.DataDir)
	if path == "" {
		if path, err = datadir.DefaultPath("yclens"); err != nil {
			return s, err
		}
	}
	if f.Config == "" {
		if err := s.readConfig(filepath.Join(path, ConfigFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return s, err
		}
	}
	if f.Now != "" {
		if s.costsAsOf, err = time.Parse(time.RFC3339, f.Now); err != nil {
			return s, fmt.Errorf("--now must be like 2026-09-14T12:00:00Z, not %q", f.Now)
		}
	}
	s.Server.Listen = cmp.Or(f.Listen, s.Server.Listen)
	s.ClickHouse.DSN = cmp.Or(f.ClickHouse, s.ClickHouse.DSN)
	s.Redis.URL = cmp.Or(f.Redis, s.Redis.URL)
	if err := s.Validate(); err != nil {
		return s, err
	}
	s.Dir, err = datadir.Open(path)
	return s, err
}

// Setup is a hash of the config path, the stores and --now, by which two processes tell whether they are set up alike.
// It is empty if all are the defaults.
func (s *Settings) Setup() string {
	if s.configPath+s.ClickHouse.DSN+s.Redis.URL == "" && s.costsAsOf.IsZero() {
		return ""
	}
	path := s.configPath
	if path != "" {
		path, _ = filepath.Abs(path) // it was just read, so the working directory exists
	}
	return policy.HashSecret(op.Key(path, s.ClickHouse.DSN, s.Redis.URL, s.costsAsOf.UTC().String()))[:16]
}

func (s *Settings) readConfig(path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	s.configPath, s.configContent = path, content
	s.Config, err = config.Parse(content, path)
	return err
}

// policyLoader gives the gateway the parts of the config that can change at run time.
type policyLoader struct {
	gateway      *gateway.Gateway
	costs        *finops.LiveConfig
	names        policy.Names
	generated    []policy.GeneratedToken
	extraRoles   map[string]policy.Role
	defaultCosts finops.Config
}

func (l policyLoader) apply(c config.Config) error {
	if err := c.CheckNames(l.names); err != nil {
		return err
	}
	if c.Costs.IsEmpty() {
		c.Costs = l.defaultCosts
	}
	roles := maps.Collect(maps.All(l.extraRoles))
	maps.Copy(roles, c.Policy.Roles)
	c.Policy.Roles, l.names.Dimensions = roles, c.Costs.DimensionNames()
	checked, err := policy.New(c.Policy, l.names, l.generated)
	if err != nil {
		return err
	}
	l.costs.Set(c.Costs)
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
			slog.Error("the config file has an error; the previous policy and cost rules stay in force", "cause", err)
			return
		}
		slog.Info("reloaded the policy, the cost rules and the search examples; other settings need a restart")
	})
}
