package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"
)

// Server is how the HTTP server listens and is reached.
type Server struct {
	Listen string `yaml:"listen"`
	// PublicURL is the address behind a proxy, for approval links and OpenAPI. Its host is allowed.
	PublicURL string `yaml:"public_url"`
	// AllowedHosts are further names that the Host and Origin headers may have.
	AllowedHosts []string      `yaml:"allowed_hosts"`
	TLSCertFile  string        `yaml:"tls_cert_file"`
	TLSKeyFile   string        `yaml:"tls_key_file"`
	CallTimeout  time.Duration `yaml:"call_timeout"`
}

// Validate reports the first setting that cannot work.
func (s Server) Validate() error {
	if _, _, err := net.SplitHostPort(s.Listen); err != nil {
		return fmt.Errorf("listen must be HOST:PORT, not %q", s.Listen)
	}
	if public, err := url.Parse(s.PublicURL); s.PublicURL != "" && (err != nil || public.Host == "" || !strings.HasPrefix(public.Scheme, "http")) {
		return fmt.Errorf("public_url must be like https://yclens.example.com, not %q", s.PublicURL)
	}
	for _, host := range s.AllowedHosts {
		if host == "" || strings.ContainsAny(host, "/*") {
			return fmt.Errorf("allowed_hosts takes exact names such as yclens.example.com, not %q", host)
		}
	}
	if (s.TLSCertFile == "") != (s.TLSKeyFile == "") {
		return errors.New("give both tls_cert_file and tls_key_file")
	}
	if s.CallTimeout < time.Second {
		return errors.New("call_timeout must be at least 1s")
	}
	return nil
}

// Hosts returns the names that the server answers to, besides localhost and its own address.
func (s Server) Hosts() []string {
	hosts := append([]string{}, s.AllowedHosts...)
	if public, err := url.Parse(s.PublicURL); err == nil && public.Host != "" {
		hosts = append(hosts, public.Host)
	}
	if name, _, _ := net.SplitHostPort(s.Listen); name != "" && name != "localhost" && net.ParseIP(name) == nil {
		hosts = append(hosts, s.Listen)
	}
	return hosts
}
