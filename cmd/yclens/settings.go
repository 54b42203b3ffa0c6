package main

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

// configFile is read from the data directory unless --config names another.
const configFile = "config.yaml"

// settings is the config file with the flags laid over it.
type settings struct {
	config.Config
	dir datadir.Dir
	// configPath is "" if there is no file.
	configPath    string
	configContent []byte
	costsAsOf     time.Time
}

func (f *globalFlags) settings() (s settings, err error) {
	s.Config = config.Default()
	if f.config != "" {
		if err := s.readConfig(f.config); err != nil {
			return s, err
		}
	}
	path := cmp.Or(f.dataDir, s.DataDir)
	if path == "" {
		if path, err = datadir.DefaultPath("yclens"); err != nil {
			return s, err
		}
	}
	if f.config == "" {
		if err := s.readConfig(filepath.Join(path, configFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return s, err
		}
	}
	if f.now != "" {
		if s.costsAsOf, err = time.Parse(time.RFC3339, f.now); err != nil {
			return s, fmt.Errorf("--now must be like 2026-09-14T12:00:00Z, not %q", f.now)
		}
	}
	s.Server.Listen = cmp.Or(f.listen, s.Server.Listen)
	s.ClickHouse.DSN = cmp.Or(f.clickhouse, s.ClickHouse.DSN)
	s.Redis.URL = cmp.Or(f.redis, s.Redis.URL)
	if err := s.Validate(); err != nil {
		return s, err
	}
	s.dir, err = datadir.Open(path)
	return s, err
}

// setup stands for the config file and the stores in use. It is empty if all are the defaults.
func (s *settings) setup() string {
	if s.configPath+s.ClickHouse.DSN+s.Redis.URL == "" && s.costsAsOf.IsZero() {
		return ""
	}
	path := s.configPath
	if path != "" {
		path, _ = filepath.Abs(path) // it was just read, so the working directory exists
	}
	return policy.HashSecret(op.Key(path, s.ClickHouse.DSN, s.Redis.URL, s.costsAsOf.UTC().String()))[:16]
}

func (s *settings) readConfig(path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	s.configPath, s.configContent = path, content
	s.Config, err = config.Parse(content, path)
	return err
}
