package main

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"yclens/demo/estate"
	"yclens/demo/fakemcp"
	"yclens/internal/op"
	"yclens/internal/yc"
	"yclens/server/connected"
	"yclens/server/connected/datacatalog"
)

func (a *app) openDataCatalog() (err error) {
	var address string // another region's IAM token must not go to the hosted server
	switch {
	case a.demo != nil:
		address, err = a.startStandIn(fakemcp.DataCatalog(a.demo.Token))
	case a.Cloud.Client.Endpoint == yc.DefaultConfig().Endpoint:
		address = datacatalog.HostedURL
	}
	a.builtin = append(a.builtin, datacatalog.Operations(address, a.cloud, a.estate.CatalogID)...)
	return err
}

func (a *app) startStandIn(server *fakemcp.Server) (string, error) {
	url, stop, err := server.Listen()
	if err == nil {
		a.onClose(stop)
	}
	return url, err
}

func (a *app) openConnected() (err error) {
	if a.demo != nil && a.Connected == nil {
		if err := a.connectDemoTickets(); err != nil {
			return err
		}
	}
	a.connected, err = connected.New(a.Connected, func(external []*op.Operation) {
		a.gateway.SetOperations(slices.Concat(a.builtin, external))
	})
	a.upkeep = append(a.upkeep, a.connected.Watch)
	return err
}

func (a *app) connectDemoTickets() error {
	const token = estate.Canary + "-ticket-token"
	url, err := a.startStandIn(fakemcp.Tickets(token))
	a.Connected = connected.Config{"tickets": {URL: url, Token: token, Purpose: "support tickets", ReadOnly: []string{"search", "get"}}}
	return err
}

// listConnected waits briefly for the services' tools, so that the first list has them but a dead service holds up little.
func (a *app) listConnected(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	a.connected.Refresh(ctx)
}

// listConnectedFor asks only the services that a short command can need.
func (a *app) listConnectedFor(ctx context.Context, cmd *cobra.Command, args []string) {
	service := ""
	if cmd.Name() == "call" {
		service = op.ServiceOf(args[0])
	}
	if _, isConnected := a.Connected[service]; isConnected {
		if err := a.connected.RefreshFor(ctx, args[0]); err != nil {
			a.log.Warn("cannot list the service's tools; see yclens connected", "cause", err)
		}
	} else if _, builtIn := op.BuiltinServices[service]; !builtIn {
		a.listConnected(ctx)
	}
}
