package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"yclens/internal/connected"
	"yclens/internal/connected/datacatalog"
	"yclens/internal/demo/estate"
	"yclens/internal/demo/fakemcp"
	"yclens/internal/op"
	"yclens/internal/yc"
)

func connectedCommand(flags *globalFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "connected",
		Short: "List the tools of connected services, with the pins that make them automatic",
		Long:  "List the tools of connected services and what the config makes of them. With --json it shows the definition that each pin covers.",
		Args:  cobra.NoArgs,
		RunE: flags.administering("connected", func(ctx context.Context, a *app, _ []string) error {
			a.connected.Refresh(ctx)
			services := a.connected.Status()
			if flags.json {
				return printJSON(services)
			}
			if len(services) == 0 {
				fmt.Println("No service is connected; add one under `connected` in the config file.")
				return nil
			}
			return printTable(os.Stdout, []string{"service", "tool", "operation", "mode", "pin", ""}, connectedRows(services))
		}),
	}
}

func connectedRows(services []connected.Status) (rows [][]string) {
	for _, service := range services {
		if service.Problem != "" {
			rows = append(rows, []string{service.Prefix, "-", "-", "-", "-", service.Problem})
		}
		for _, tool := range service.Tools {
			mode := "confirm"
			if tool.Operation == "" {
				mode = "deny"
			} else if tool.Automatic {
				mode = "auto"
			}
			rows = append(rows, []string{service.Prefix, tool.Tool, cmp.Or(tool.Operation, "-"), mode, cmp.Or(tool.Pin, "-"), tool.Remark})
		}
	}
	return rows
}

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
