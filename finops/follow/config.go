package follow

import (
	"cmp"

	"yclens/finops/export"
	"yclens/internal/feed"
)

// Config says which export to follow.
type Config struct {
	feed.Config    `yaml:",inline"`
	export.Options `yaml:",inline"`
}

// DefaultConfig suits Yandex Cloud's recurring export, which is rewritten hourly.
func DefaultConfig() Config { return Config{Config: feed.DefaultConfig()} }

// Validate reports the first setting that cannot work.
func (c Config) Validate() error { return cmp.Or(c.Config.Validate(), c.Options.Validate()) }
