package connected

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"yclens/internal/op"
	"yclens/internal/secret"
	"yclens/toolindex"
)

// Config holds the connected services by the prefix of their operations.
type Config map[string]ServiceConfig

// ServiceConfig connects one MCP server over streamable HTTP.
type ServiceConfig struct {
	URL string `yaml:"url"`
	// Purpose tells a person who approves a call what the service is for.
	Purpose string `yaml:"purpose"`

	// The secret, if the service needs one, comes from a file or an environment variable.
	TokenFile string `yaml:"token_file"`
	TokenEnv  string `yaml:"token_env"`
	// Token is a secret given by code, as the demo does. It cannot be set in a file.
	Token string `yaml:"-"`
	// TokenHeader is the header that carries the secret. By default the secret is sent as Authorization: Bearer.
	TokenHeader string `yaml:"token_header"`

	// ReadOnly names the tools that the administrator knows to be read-only. No other is published.
	ReadOnly []string `yaml:"read_only"`
	// Automatic maps a tool that needs no confirmation to its pin: the hash of the definition that was reviewed.
	Automatic map[string]string `yaml:"automatic"`
	// Timeout bounds one call. Default 20s.
	Timeout time.Duration `yaml:"timeout"`
}

// maxNameLength leaves room for the suffix that chat platforms add to a tool's name.
const maxNameLength = 46

var (
	validPrefix    = regexp.MustCompile(`^[a-z][a-z0-9]{0,15}$`)
	validHeader    = regexp.MustCompile(`^[A-Za-z0-9-]*$`)
	validPin       = regexp.MustCompile(`^sha256:[0-9a-f]{32}$`)
	nameSeparators = regexp.MustCompile(`[^a-z0-9]+`)
)

// Prefixes returns the services' prefixes, sorted.
func (c Config) Prefixes() []string { return slices.Sorted(maps.Keys(c)) }

// Validate reports the first setting that cannot work.
func (c Config) Validate() error {
	for _, prefix := range c.Prefixes() {
		if err := c[prefix].validate(prefix); err != nil {
			return fmt.Errorf("%s: %w", prefix, err)
		}
	}
	return nil
}

// CheckPrefixes refuses a prefix that a built-in service or tool already uses.
func (c Config) CheckPrefixes(builtinServices []string) error {
	for _, prefix := range slices.Concat(builtinServices, []string{op.ServiceOf(toolindex.SearchToolName), op.ServiceOf(toolindex.CallToolName), "default"}) {
		if _, taken := c[prefix]; taken {
			return fmt.Errorf("%s: that prefix is built in; choose another", prefix)
		}
	}
	return nil
}

func (c ServiceConfig) validate(prefix string) error {
	address, err := url.Parse(c.URL)
	switch {
	case !validPrefix.MatchString(prefix):
		return errors.New("a prefix is up to 16 lower-case letters and digits")
	case err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http":
		return errors.New("url must start with https:// or http://")
	case address.User != nil:
		return errors.New("url cannot hold credentials; use token_file or token_env")
	case strings.TrimSpace(c.Purpose) == "":
		return errors.New("purpose must say what the service is for")
	case c.TokenFile != "" && c.TokenEnv != "":
		return errors.New("give only one of token_file and token_env")
	case !validHeader.MatchString(c.TokenHeader):
		return errors.New("token_header must be a header's name")
	case c.Timeout < 0:
		return errors.New("timeout must be positive")
	}
	return c.validateTools(prefix)
}

func (c ServiceConfig) validateTools(prefix string) error {
	named := map[string]string{}
	for _, tool := range c.ReadOnly {
		name := operationName(prefix, tool)
		switch other, taken := named[name]; {
		case strings.ContainsAny(tool, "*?") || name == prefix+"_":
			return fmt.Errorf("read_only: %q is not one exact tool", tool)
		case taken:
			return fmt.Errorf("read_only: %q and %q would both be named %s", other, tool, name)
		case len(name) > maxNameLength:
			return fmt.Errorf("read_only: the name %s is longer than %d characters; shorten the prefix", name, maxNameLength)
		}
		named[name] = tool
	}
	for tool, pin := range c.Automatic {
		if !slices.Contains(c.ReadOnly, tool) {
			return fmt.Errorf("automatic: %q is not in read_only", tool)
		}
		if !validPin.MatchString(pin) {
			return fmt.Errorf("automatic: %s needs its pin, which `yclens connected` prints", tool)
		}
	}
	return nil
}

func operationName(prefix, tool string) string {
	return prefix + "_" + strings.Trim(nameSeparators.ReplaceAllString(strings.ToLower(tool), "_"), "_")
}

// token is read for every session, so that a rotated file needs no restart.
func (c ServiceConfig) token() (string, error) {
	if c.TokenFile+c.TokenEnv == "" {
		return c.Token, nil
	}
	return secret.FromFileOrEnv(c.TokenFile, c.TokenEnv)
}
