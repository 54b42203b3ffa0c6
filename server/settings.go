package server

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"yclens/internal/datadir"
	"yclens/internal/op"
	"yclens/policy"
	"yclens/server/config"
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
