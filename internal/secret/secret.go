// Package secret reads the credentials and certificates that settings name by file or variable.
package secret

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"yclens/internal/text"
)

// Read returns a file's text without the space around it, or the byte order mark that Windows saves.
func Read(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	secret, err := text.Decode(content)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if secret = strings.TrimSpace(secret); secret == "" {
		return "", fmt.Errorf("%s is empty", path)
	}
	return secret, nil
}

var variableName = regexp.MustCompile(`^[A-Z]+(_[A-Z0-9]+)*$`)

// FromFileOrEnv reads the file if one is named, and else the environment variable.
func FromFileOrEnv(path, variable string) (string, error) {
	if path != "" {
		return Read(path)
	}
	if secret := strings.TrimSpace(os.Getenv(variable)); secret != "" {
		return secret, nil
	}
	if !variableName.MatchString(variable) { // it may be the secret itself, pasted in place of a name
		return "", errors.New("the setting must name an environment variable that holds the secret; that one is not set")
	}
	return "", fmt.Errorf("the environment variable %s is not set", variable)
}

// Trust makes a client trust only the certificates in a PEM file.
func Trust(config *tls.Config, caFile string) error {
	if config == nil {
		return errors.New("the address does not use TLS")
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return err
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(pem) {
		return fmt.Errorf("%s holds no PEM certificate", caFile)
	}
	return nil
}
