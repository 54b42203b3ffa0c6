package yc

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"yclens/internal/lists"
)

// Config says how to reach Yandex Cloud. With no credential set, nothing is ever dialled.
type Config struct {
	// KeyFile is the path of a service account's authorized key (JSON).
	KeyFile string `yaml:"key_file"`
	// InstanceAccount uses the service account of the VM that runs the server.
	InstanceAccount bool `yaml:"instance_account"`
	// TokenEnv names the environment variable that holds an IAM token.
	TokenEnv string `yaml:"token_env"`
	// Token is an IAM token given by code, as the demo does. It cannot be set in a file.
	Token string `yaml:"-"`
	// Identity, if set by code, replaces the one derived from the endpoint and the credential.
	Identity string `yaml:"-"`

	// Endpoint is the API's discovery address.
	Endpoint string `yaml:"endpoint"`
	// MonitoringURL is the base of the metrics REST API.
	MonitoringURL string `yaml:"monitoring_url"`
	// Plaintext sends every gRPC service to Endpoint without TLS. Only a loopback address is accepted.
	Plaintext bool `yaml:"plaintext"`

	// Rate is the most requests a second to all services together, pages and retries included.
	Rate float64 `yaml:"rate"`
	// ServiceRate is the most requests a second to one service that ServiceRates does not name.
	ServiceRate  float64            `yaml:"service_rate"`
	ServiceRates map[string]float64 `yaml:"service_rates"`
	// SkipServices are never asked, and count as turned off.
	SkipServices []string `yaml:"skip_services"`
	// Retries is how often a throttled or failed request is repeated.
	Retries int `yaml:"retries"`
	// Timeout bounds one request with its waits and retries.
	Timeout time.Duration `yaml:"timeout"`
}

// DefaultConfig reaches the Russia region. The cloud publishes no rate for inventory reads, so these are cautious guesses.
func DefaultConfig() Config {
	return Config{
		Endpoint:      "api.cloud.yandex.net:443",
		MonitoringURL: "https://monitoring.api.cloud.yandex.net",
		Rate:          50,
		ServiceRate:   20,
		Retries:       3,
		Timeout:       20 * time.Second,
	}
}

// LoopbackConfig reaches a stand-in on this machine, with rates too high to notice.
func LoopbackConfig(grpcAddr, monitoringURL, token string) Config {
	cfg := DefaultConfig()
	cfg.Endpoint, cfg.MonitoringURL, cfg.Token, cfg.Plaintext = grpcAddr, monitoringURL, token, true
	cfg.Rate, cfg.ServiceRate = 100_000, 100_000
	return cfg
}

// Validate names the first setting that cannot work.
func (c Config) Validate() error {
	host, _, err := net.SplitHostPort(c.Endpoint)
	credentials := lists.Filter([]bool{c.KeyFile != "", c.InstanceAccount, c.TokenEnv != "", c.Token != ""}, func(set bool) bool { return set })
	switch {
	case len(credentials) > 1:
		return errors.New("set only one of key_file, instance_account and token_env")
	case err != nil:
		return fmt.Errorf("endpoint %q must be host:port", c.Endpoint)
	case c.Plaintext && !isLoopback(host):
		return errors.New("plaintext would send the IAM token in clear, so it needs a loopback endpoint")
	case !(c.Rate > 0 && c.ServiceRate > 0):
		return errors.New("rate and service_rate must be above zero")
	case c.Retries < 0 || c.Timeout <= 0:
		return errors.New("retries cannot be negative, and timeout must be above zero")
	}
	if u, err := url.Parse(c.MonitoringURL); err != nil || u.Scheme != "https" && (u.Scheme != "http" || !isLoopback(u.Hostname())) {
		return fmt.Errorf("monitoring_url %q must start with https://", c.MonitoringURL)
	}
	for _, name := range c.SkipServices {
		if s := services[name]; s == nil || s.essential {
			optional := lists.Filter(slices.Sorted(maps.Keys(services)), func(name string) bool { return !services[name].essential })
			return fmt.Errorf("skip_services: no service %q can be skipped; there are %s", name, strings.Join(optional, ", "))
		}
	}
	for name, rate := range c.ServiceRates {
		if services[name] == nil {
			return fmt.Errorf("service_rates: no service %q; there are %s", name, strings.Join(slices.Sorted(maps.Keys(services)), ", "))
		}
		if !(rate > 0) {
			return fmt.Errorf("service_rates: %s must be above zero", name)
		}
	}
	return nil
}

// rateOf is the configured rate of a service, else the one the cloud publishes, else the common one.
func (c Config) rateOf(s *service) float64 {
	if rate, ok := c.ServiceRates[s.name]; ok {
		return rate
	}
	if s.publishedRate > 0 {
		return min(s.publishedRate, c.ServiceRate)
	}
	return c.ServiceRate
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && addr.IsLoopback()
}
