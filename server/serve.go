package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"time"

	"yclens/internal/datadir"
	"yclens/internal/o200k"
	"yclens/server/client"
	"yclens/server/console"
	"yclens/server/mcpserver"
	"yclens/server/rest"
)

// Listener is a bound address. Binding is separate from serving, so that a busy port is reported before any slow preparation.
type Listener struct {
	net.Listener
	URL string
	// fingerprint identifies the TLS certificate, if there is one.
	fingerprint string
}

// Listen binds the configured address.
func Listen(settings Settings) (Listener, error) {
	if err := settings.Dir.ForgetStoppedServer(); err != nil {
		return Listener{}, err
	}
	listener, err := net.Listen("tcp", settings.Server.Listen)
	if err != nil {
		return Listener{}, fmt.Errorf("%w; choose another address with --listen", err)
	}
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	if settings.Server.TLSCertFile == "" {
		return Listener{listener, "http://" + address.String(), ""}, nil
	}
	certificate, err := tls.LoadX509KeyPair(settings.Server.TLSCertFile, settings.Server.TLSKeyFile)
	if err != nil {
		return Listener{}, errors.Join(fmt.Errorf("TLS: %w", err), listener.Close())
	}
	listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12})
	return Listener{listener, "https://" + address.String(), client.Fingerprint(certificate.Leaf)}, nil
}

// Serve answers HTTP requests until ctx ends, then lets the calls in progress finish. It calls ready once access.json is written.
func (s *Server) Serve(ctx context.Context, listener Listener, ready func()) error {
	defer listener.Close()
	s.url = listener.URL
	// A ClickHouse server that is down may come back, but an embedded engine that cannot start will not.
	if !s.Stores.DB.Embedded() {
		s.Stores.refreshState(ctx)
	} else if err := s.Stores.state.Refresh(ctx); err != nil {
		return err
	}
	s.refreshConnected(ctx)
	if err := s.Gateway.WarmUp(); err != nil {
		return err
	}
	defer s.startBackground(ctx,
		func(ctx context.Context) { s.Stores.followBilling(ctx, s.Settings.Billing) },
		func(ctx context.Context) { s.Stores.Docs.Follow(ctx, s.Settings.Docs, slog.Default()) },
		s.rememberEstate, s.followTrails, s.expireHistory,
	)()

	// The heap is so small that under load it would be collected many times a second. The ballast makes collections rarer.
	ballast := make([]byte, 48<<20)
	defer runtime.KeepAlive(ballast)

	const slowClient = 10 * time.Second
	callTimeout := s.Settings.Server.CallTimeout
	server := &http.Server{
		Handler: s.routes(), ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn), MaxHeaderBytes: 32 << 10,
		ReadHeaderTimeout: slowClient, ReadTimeout: slowClient + callTimeout, WriteTimeout: 2*slowClient + callTimeout, IdleTimeout: 2 * time.Minute,
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	withdraw, err := s.Settings.Dir.Announce(datadir.Access{URL: s.url, Tokens: s.Tokens.Secrets, Setup: s.Settings.Setup(), Certificate: listener.fingerprint})
	if err != nil {
		return err
	}
	ready()

	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	withdraw()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	if server.Shutdown(grace) != nil {
		slog.Warn("some clients were still connected at shutdown")
	}
	return err
}

func (s *Server) routes() http.Handler {
	return rest.New(rest.Options{
		Gateway: s.Gateway, Confirmations: s.Stores.confirmations,
		Admin:   rest.Admin{Cache: s.Stores.cache, State: s.Stores.state, Audit: s.Stores.Audit},
		MCP:     mcpserver.New(s.Gateway, Version()),
		Metrics: s.metrics.Handler(), Console: console.Handler(), Ready: s.Stores.ready, CountTokens: o200k.Count,
		AllowedHosts: s.Settings.Server.Hosts(), PublicURL: strings.TrimRight(s.Settings.Server.PublicURL, "/"), Version: Version(),
	})
}

// refreshConnected waits briefly for the connected services' tools, so that the first tool list has them but a service that is down delays little.
func (s *Server) refreshConnected(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	s.Connected.Refresh(ctx)
}

// startBackground runs the loops that every long-lived process needs, and the given ones, until stop is called. Stop waits for them.
func (s *Server) startBackground(ctx context.Context, loops ...func(context.Context)) (stop func()) {
	watchConfig := func(ctx context.Context) {
		s.policy.watch(ctx, cmp.Or(s.Settings.configPath, s.Settings.Dir.Path(ConfigFile)), s.Settings.configContent)
	}
	// The loops keep running after a signal, to send ClickHouse the audit of the calls that are still finishing.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	for _, loop := range append(loops, s.Stores.state.Watch, s.Connected.Watch, s.Stores.Audit.Run, watchConfig) {
		running.Go(func() { loop(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}
