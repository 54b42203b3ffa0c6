package client

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
)

// Local returns a client of a server on this machine. It uses no proxy. It checks the TLS
// certificate by its fingerprint, because a certificate seldom names the local address.
func Local(url, token, fingerprint string) Client {
	pinned := &tls.Config{
		InsecureSkipVerify: true, // VerifyConnection is stricter
		VerifyConnection: func(state tls.ConnectionState) error {
			if Fingerprint(state.PeerCertificates[0]) != fingerprint {
				return errors.New("the certificate is not the one that this data directory's server announced")
			}
			return nil
		},
	}
	return Client{URL: url, Token: token, HTTP: &http.Client{Transport: &http.Transport{TLSClientConfig: pinned}}}
}

// Fingerprint identifies one certificate.
func Fingerprint(certificate *x509.Certificate) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(certificate.Raw))
}
