// Package secret reads the credentials and certificates that settings name by file.
package secret

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"
)

// Read returns a file's text without the space around it.
func Read(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text := strings.TrimSpace(string(content))
	if text == "" {
		return "", fmt.Errorf("%s is empty", path)
	}
	return text, nil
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
