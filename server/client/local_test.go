package client

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

func TestOnlyTheAnnouncedCertificateGetsTheToken(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	for fingerprint, trusted := range map[string]bool{Fingerprint(server.Certificate()): true, "sha256:00": false, "": false} {
		if _, err := Local(server.URL, "token", fingerprint).Send(t.Context(), http.MethodGet, "/", nil); (err == nil) != trusted {
			t.Errorf("%q: %v", fingerprint, err)
		}
	}
	if requests.Load() != 1 {
		t.Errorf("%d requests arrived", requests.Load())
	}
}
