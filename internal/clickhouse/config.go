package clickhouse

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"yclens/internal/secret"
)

// Config says which ClickHouse to use. The zero value is the embedded engine.
type Config struct {
	// DSN is clickhouse://, http:// or https:// with user, hosts and database.
	DSN string `yaml:"dsn"`
	// PasswordFile keeps the password out of the DSN.
	PasswordFile string `yaml:"password_file"`
	// CAFile holds the certificates to trust in place of the system's.
	CAFile string `yaml:"ca_file"`
	// Cluster names the cluster to spread tables over. The DSN must list all of its hosts.
	Cluster string `yaml:"cluster"`
	// Replicas is the number of hosts in each shard. Above one, tables are Replicated.
	Replicas int `yaml:"replicas"`
}

var plainName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// Validate reports the first setting that cannot work.
func (c Config) Validate() error {
	switch {
	case c.DSN == "" && c != Config{}:
		return errors.New("password_file, ca_file, cluster and replicas need a dsn")
	case c.Cluster != "" && !plainName.MatchString(c.Cluster):
		return errors.New("cluster must be a name of letters, digits, _ and -")
	case c.Replicas < 0 || c.Replicas > 1 && c.Cluster == "":
		return errors.New("replicas must be positive, and needs a cluster")
	case c.DSN == "":
		return nil
	}
	_, err := c.parseDSN()
	return err
}

func (c Config) parseDSN() (*ch.Options, error) {
	options, err := ch.ParseDSN(c.DSN) // its errors hide the password
	if err != nil {
		return nil, fmt.Errorf("bad dsn, expected clickhouse://USER@HOST:9000/DATABASE or https://USER@HOST:8443/DATABASE?secure=true: %w", err)
	}
	if name := options.Auth.Database; name != "" && !plainName.MatchString(name) {
		return nil, errors.New("the dsn's database must be a name of letters, digits, _ and -")
	}
	return options, nil
}

// serverOptions are the driver's options for the server in the DSN.
func (c Config) serverOptions() (*ch.Options, error) {
	options, err := c.parseDSN()
	if err != nil {
		return nil, err
	}
	if c.PasswordFile != "" {
		if options.Auth.Password, err = secret.Read(c.PasswordFile); err != nil {
			return nil, fmt.Errorf("clickhouse: password_file: %w", err)
		}
	}
	if c.CAFile != "" {
		if err := secret.Trust(options.TLS, c.CAFile); err != nil {
			return nil, fmt.Errorf("clickhouse: ca_file: %w", err)
		}
	}
	if options.DialTimeout == 0 {
		options.DialTimeout = 10 * time.Second
	}
	return options, nil
}

// exactSettings override the DSN and the server's profile: an insert that has
// returned is readable everywhere, and a query reads everything or fails.
func (c Config) exactSettings() ch.Settings {
	settings := ch.Settings{"async_insert": 0}
	if c.Cluster != "" {
		settings["distributed_foreground_insert"] = 1
		settings["skip_unavailable_shards"] = 0
		settings["distributed_product_mode"] = "global"
	}
	if c.Replicas > 1 {
		settings["insert_quorum"] = c.Replicas
	}
	return settings
}
