package follow

import (
	"errors"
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
	// AccessKeyID and SecretKeyFile are a static access key. The caller may supply SecretKey in place of the file.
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
		return errors.New("source must be s3://BUCKET/PREFIX or a folder")
	case err != nil || endpoint.Host == "" || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" ||
		endpoint.Scheme != "https" && endpoint.Scheme != "http":
		return errors.New("endpoint must be like https://storage.yandexcloud.net")
	case c.Every <= 0 || c.StaleAfter <= c.Every:
		return errors.New("every must be positive, and stale_after longer than it")
	}
	return c.Options.Validate()
}
