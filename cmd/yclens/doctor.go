package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"yclens/internal/op"
	"yclens/server"
)

type doctorReport struct {
	OK       bool             `json:"ok"`
	Findings []server.Finding `json:"findings"`
}

func doctorCommand(flags *globalFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the config and everything that it names, and say how to fix what fails",
		Long: "Check the config, ClickHouse, Redis, the cloud's credentials and roles, the billing export, the documentation index\n" +
			"and connected services. The exit status is 1 if a check fails; what is not configured is off, and does not fail.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if flags.url != "" {
				return errLocalOnly
			}
			var result doctorReport
			found := func(findings []server.Finding) {
				if result.Findings = append(result.Findings, findings...); !flags.json {
					printFindings(findings)
				}
			}
			settings, err := server.ReadSettings(flags.Flags)
			if err == nil {
				err = openServer(settings, func(s *server.Server) error { s.Diagnose(cmd.Context(), found); return nil })
			}
			if err != nil {
				found([]server.Finding{server.ConfigFailure(err)})
			}
			result.OK = !slices.ContainsFunc(result.Findings, func(f server.Finding) bool { return f.Status == server.StatusFail })
			if flags.json {
				if err := printJSON(result); err != nil {
					return err
				}
			}
			if !result.OK {
				return errReported
			}
			return nil
		},
	}
}

func printFindings(findings []server.Finding) {
	const format = "%-4s  %-14s  %s\n"
	for _, f := range findings {
		status := string(f.Status)
		if f.Status == server.StatusFail {
			status = strings.ToUpper(status)
		}
		fmt.Printf(format, status, f.Check, op.Printable(f.Detail))
		if f.Fix != "" {
			fmt.Printf(format, "", "", "→ "+op.Printable(f.Fix))
		}
	}
}
