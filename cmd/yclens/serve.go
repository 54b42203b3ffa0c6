package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"yclens/internal/datadir"
	"yclens/server/client"
)

func serveCommand(flags *globalFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Serve REST, MCP and the console",
		Long:  "Serve REST, MCP and the console. Once ready, it writes its URL and generated tokens to access.json in the data directory.",
		Args:  cobra.NoArgs,
		RunE: flags.withApp(func(ctx context.Context, a *app, _ []string) error {
			listener, err := a.listen()
			if err != nil {
				return err
			}
			return a.serve(ctx, listener, func() {
				a.log.Info("serving", "url", a.url, "access", a.dir.Path("access.json"), "version", version())
			})
		}),
	}
}

func (a *app) listen() (net.Listener, error) {
	if err := a.dir.ForgetStoppedServer(); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", a.Server.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	a.url = "http://" + address.String()
	if a.Server.TLSCertFile == "" {
		return listener, nil
	}
	certificate, err := tls.LoadX509KeyPair(a.Server.TLSCertFile, a.Server.TLSKeyFile)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("TLS: %w", err), listener.Close())
	}
	a.url, a.certificate = "https://"+address.String(), client.Fingerprint(certificate.Leaf)
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}), nil
}

// serve answers until ctx ends, then lets the calls in progress finish.
func (a *app) serve(ctx context.Context, listener net.Listener, ready func()) error {
	defer listener.Close()
	// A server that is down may come back; an engine that cannot start will not.
	if !a.db.Embedded() {
		a.readState(ctx)
	} else if err := a.state.Refresh(ctx); err != nil {
		return err
	}
	a.listConnected(ctx)
	if err := a.gateway.WarmUp(); err != nil {
		return err
	}
	defer startAll(ctx, slices.Concat(a.upkeep, a.scheduled))()

	// A heap this small would be collected many times a second under load; the ballast spaces that out.
	ballast := make([]byte, 48<<20)
	defer runtime.KeepAlive(ballast)

	const slowClient = 10 * time.Second
	server := &http.Server{
		Handler: a.routes(), ErrorLog: slog.NewLogLogger(a.log.Handler(), slog.LevelWarn), MaxHeaderBytes: 32 << 10,
		ReadHeaderTimeout: slowClient, ReadTimeout: slowClient + a.Server.CallTimeout,
		WriteTimeout: 2*slowClient + a.Server.CallTimeout, IdleTimeout: 2 * time.Minute,
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	leave, err := a.dir.Announce(datadir.Access{URL: a.url, Tokens: a.secrets, Setup: a.setup(), Certificate: a.certificate})
	if err != nil {
		return err
	}
	ready()

	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	leave()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), a.Server.CallTimeout)
	defer cancel()
	if server.Shutdown(grace) != nil {
		a.log.Warn("some clients were still connected at shutdown")
	}
	return err
}
