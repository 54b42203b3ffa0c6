// Package feed follows the files that the cloud keeps writing to a bucket or a folder, such as a billing export or an audit trail.
package feed

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"net/url"
	"path/filepath"
	"strings"
	"time"
)

// Config says which files to follow. Start from DefaultConfig.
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
	StaleAfter time.Duration `yaml:"stale_after"` // how long a stall may last before replies warn
	// Silence is how long the bucket may send nothing before a request fails; a minute if zero.
	Silence time.Duration `yaml:"-"`
}

// DefaultConfig reaches Yandex Object Storage.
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
	return nil
}

// A Feed is a bucket or a folder whose files appear and change.
type Feed struct {
	// Source is as configured, but a folder's path is absolute.
	Source string
	every  time.Duration
	bucket *bucket // nil for a folder
}

// Open dials nothing.
func Open(c Config) (f *Feed, err error) {
	f = &Feed{Source: c.Source, every: c.Every}
	if strings.HasPrefix(c.Source, bucketScheme) {
		f.bucket, err = openBucket(c, cmp.Or(c.Silence, time.Minute))
	} else {
		f.Source, err = filepath.Abs(c.Source)
	}
	return f, err
}

// Files lists the files, at any depth. It ends after an error.
func (f *Feed) Files(ctx context.Context) iter.Seq2[File, error] {
	if f.bucket != nil {
		return f.bucket.files(ctx)
	}
	return FilesAt(f.Source)
}

// Follow calls sync at once and then on schedule, until ctx ends. If sync could not do its work at all, it is called again sooner.
func (f *Feed) Follow(ctx context.Context, sync func(context.Context) (worked bool)) {
	for {
		wait := f.every
		if !sync(ctx) {
			wait = min(wait, time.Minute)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}
