package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"yclens/server"
	"yclens/server/connected"
)

func connectedCommand(flags *globalFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "connected",
		Short: "List the tools of connected services, with the pins that make them automatic",
		Long:  "List the tools of connected services and what the config makes of them. With --json it shows the definition that each pin covers.",
		Args:  cobra.NoArgs,
		RunE: flags.withAdmin("connected", func(ctx context.Context, s *server.Server, _ []string) error {
			s.Connected.Refresh(ctx)
			services := s.Connected.Status()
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
