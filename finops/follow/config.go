package follow

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"yclens/finops/export"
)

// Config says which export to follow.
type Config struct {
	// Source is s3://BUCKET/PREFIX or a folder. Empty: follow nothing.
	Source   string `yaml:"source"`
	Endpoint string `yaml:"endpoint"`
	Region   string `yaml:"region"`
	// AccessKeyID and SecretKeyFile are a static access key. By default they come from the variables
	// AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, which the caller looks up.
	AccessKeyID   string `yaml:"access_key_id"`
	SecretKeyFile string `yaml:"secret_key_file"`
	SecretKey     string `yaml:"-" json:"-"`

	Every      time.Duration `yaml:"every"`       // how often a server looks for changes
	StaleAfter time.Duration `yaml:"stale_after"` // how long without a change before replies warn

	export.Options `yaml:",inline"`
}

// DefaultConfig suits Yandex Cloud's recurring export, which is rewritten hourly.
func DefaultConfig() Config {
	return Config{Endpoint: "https://storage.yandexcloud.net", Region: "ru-central1", Every: 15 * time.Minute, StaleAfter: 6 * time.Hour}
}

const bucketScheme = "s3://"

// Validate reports the first setting that cannot work.
func (c Config) Validate() error {
	endpoint, err := url.Parse(c.Endpoint)
	switch {
	case strings.Contains(c.Source, "://") && !strings.HasPrefix(c.Source, bucketScheme):
		return errors.New("billing: source must be s3://BUCKET/PREFIX or a folder")
	case err != nil || endpoint.Host == "" || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" ||
		endpoint.Scheme != "https" && endpoint.Scheme != "http":
		return errors.New("billing: endpoint must be like https://storage.yandexcloud.net")
	case c.Every <= 0 || c.StaleAfter <= c.Every:
		return errors.New("billing: every must be positive, and stale_after longer than it")
	}
	if err := c.Options.Validate(); err != nil {
		return fmt.Errorf("billing: %w", err)
	}
	return nil
}
