package cache

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"yclens/internal/secret"
)

const (
	defaultTimeout = 500 * time.Millisecond
	probeInterval  = 500 * time.Millisecond
)

// errNoRedis means that Redis is not configured, or is not answering.
var errNoRedis = errors.New("redis is not available")

// RedisConfig says which Redis replicas share. The zero value is none.
type RedisConfig struct {
	// URL is redis://, redis+sentinel:// or redis+cluster://; rediss for TLS.
	URL string `yaml:"url"`
	// PasswordFile keeps the password out of the URL.
	PasswordFile string `yaml:"password_file"`
	// CAFile holds the certificates to trust in place of the system's.
	CAFile string `yaml:"ca_file"`
	// Prefix starts every key, so that deployments can share a server. Default "yclens:".
	Prefix string `yaml:"prefix"`
	// Timeout is how long a command may take before Redis counts as down.
	Timeout time.Duration `yaml:"timeout"`
}

// Validate reports the first setting that cannot work.
func (c RedisConfig) Validate() error {
	switch {
	case c.Timeout < 0:
		return errors.New("timeout must be positive")
	case strings.ContainsAny(c.Prefix, "{}"):
		return errors.New("prefix cannot hold braces")
	case c.URL == "":
		return nil
	}
	_, err := parseRedisURL(c.URL)
	return err
}

// Redis is a connection with a circuit breaker: after one
// failed command, the next ones fail at once until a probe succeeds.
// A nil *Redis is one that is always down.
type Redis struct {
	client  redis.UniversalClient
	prefix  string
	timeout time.Duration
	down    atomic.Bool
	stop    context.CancelFunc
	probing sync.WaitGroup
}

// OpenRedis dials nothing, so a Redis that is down does not stop a start. It returns nil without a URL.
func OpenRedis(config RedisConfig) (*Redis, error) {
	if err := config.Validate(); err != nil || config.URL == "" {
		return nil, err
	}
	r := &Redis{prefix: cmp.Or(config.Prefix, "yclens:"), timeout: cmp.Or(config.Timeout, defaultTimeout)}
	options, err := parseRedisURL(config.URL)
	if err != nil {
		return nil, err
	}
	if config.PasswordFile != "" {
		if options.Password, err = secret.Read(config.PasswordFile); err != nil {
			return nil, fmt.Errorf("redis: password_file: %w", err)
		}
	}
	if config.CAFile != "" {
		if err := secret.Trust(options.TLSConfig, config.CAFile); err != nil {
			return nil, fmt.Errorf("redis: ca_file: %w", err)
		}
	}
	options.ContextTimeoutEnabled = true
	options.DialTimeout, options.ReadTimeout, options.WriteTimeout, options.PoolTimeout = r.timeout, r.timeout, r.timeout, r.timeout
	options.DialerRetries, options.MaxRetries = 1, -1 // a command sent twice could count twice

	logging.Disable() // the client would log every failed dial; an outage is logged once, below
	r.client = newClient(options)
	ctx, stop := context.WithCancel(context.Background())
	r.stop = stop
	r.probing.Go(func() { r.probe(ctx) })
	return r, nil
}

func newClient(options *redis.UniversalOptions) redis.UniversalClient {
	if !options.IsClusterMode {
		return redis.NewUniversalClient(options)
	}
	cluster := options.Cluster()
	cluster.ClusterStateReloadInterval = 3 * time.Second // a master that hangs sends no redirect to its successor
	return redis.NewClusterClient(cluster)
}

// parseRedisURL reads scheme://[user:password@]host:port[,host:port…][/database][?master_name=NAME].
func parseRedisURL(text string) (*redis.UniversalOptions, error) {
	// No part of the text is quoted, as a mistyped password can end up anywhere in it.
	bad := func(reason string) error { return fmt.Errorf("bad url: %s", reason) }
	parts := redisURL.FindStringSubmatch(text)
	if parts == nil {
		return nil, bad("expected redis://HOST:PORT, redis+sentinel://HOSTS?master_name=NAME or redis+cluster://HOSTS, or rediss for TLS")
	}
	scheme, kind, user, hosts, rest := parts[1], parts[2], parts[3], strings.Split(parts[4], ","), parts[5]
	u, err := url.Parse(scheme + "://" + user + hosts[0] + rest)
	if err != nil {
		return nil, bad("check the port, and percent-encode the password")
	}
	query := u.Query()
	master := query.Get("master_name")
	query.Del("master_name")
	u.RawQuery = ""
	single, err := redis.ParseURL(u.String())
	switch {
	case err != nil:
		return nil, bad("the path must be a database number")
	case len(query) > 0:
		return nil, bad("the only parameter is master_name")
	case (kind == "+sentinel") != (master != ""):
		return nil, bad("redis+sentinel:// and master_name go together")
	case kind == "" && len(hosts) > 1:
		return nil, bad("several hosts need redis+sentinel:// or redis+cluster://")
	case kind == "+cluster" && single.DB != 0:
		return nil, bad("a cluster has only database 0")
	}
	options := &redis.UniversalOptions{
		Addrs: append([]string{single.Addr}, hosts[1:]...), DB: single.DB,
		Username: single.Username, Password: single.Password,
		MasterName: master, IsClusterMode: kind == "+cluster",
	}
	if scheme == "rediss" {
		options.TLSConfig = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	return options, nil
}

var redisURL = regexp.MustCompile(`^(rediss?)(\+sentinel|\+cluster)?://([^/?#]*@)?([^/?#@]+)([^#@]*)$`)

// Client is the bare client, whose commands are always tried and time out quickly.
func (r *Redis) Client() redis.UniversalClient { return r.client }

// Key puts a name under this deployment's prefix.
func (r *Redis) Key(name string) string { return r.prefix + name }

// Ping checks that Redis answers and accepts writes.
func (r *Redis) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	return r.client.Set(ctx, r.Key("probe"), "", time.Minute).Err()
}

// Close stops the probe and closes the connections.
func (r *Redis) Close() error {
	if r == nil {
		return nil
	}
	r.stop()
	defer r.probing.Wait()
	return r.client.Close()
}

func (r *Redis) up() bool { return r != nil && !r.down.Load() }

// run evaluates a script on keys under the prefix.
func (r *Redis) run(ctx context.Context, script *redis.Script, names []string, args ...any) (*redis.Cmd, error) {
	if !r.up() {
		return nil, errNoRedis
	}
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = r.Key(name)
	}
	// A caller that goes away says nothing about Redis.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), r.timeout)
	defer cancel()
	result := script.Run(ctx, r.client, keys, args...)
	if err := result.Err(); err != nil {
		if r.down.CompareAndSwap(false, true) {
			slog.Warn("Redis failed; going on without it", "error", err)
		}
		return nil, errNoRedis
	}
	return result, nil
}

func (r *Redis) probe(ctx context.Context) {
	for tick := time.Tick(probeInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if r.down.Load() && r.Ping(ctx) == nil {
			r.down.Store(false)
			slog.Info("Redis is back")
		}
	}
}
