package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"yclens/internal/op"
)

type verdict string

const (
	healthy verdict = "ok"
	// unused is what is not configured, which is a choice and not a fault.
	unused   verdict = "off"
	doubtful verdict = "warn"
	broken   verdict = "fail"
)

type finding struct {
	Check  string  `json:"check"`
	Status verdict `json:"status"`
	Detail string  `json:"detail"`
	Fix    string  `json:"fix,omitempty"`
}

type diagnosis struct {
	OK       bool      `json:"ok"`
	Findings []finding `json:"findings"`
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
			var result diagnosis
			flags.diagnose(cmd.Context(), func(f finding) {
				result.Findings = append(result.Findings, f)
				if !flags.json {
					f.print()
				}
			})
			result.OK = !slices.ContainsFunc(result.Findings, func(f finding) bool { return f.Status == broken })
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

func (f *globalFlags) diagnose(ctx context.Context, found func(finding)) {
	s, err := f.settings()
	var a *app
	if err == nil {
		a, err = openApp(s)
	}
	if err != nil {
		found(finding{"config", broken, explain(err), "Correct this and run doctor again; nothing else was checked. docs/configuration.md lists every key."})
		return
	}
	defer a.close()
	for _, check := range []func(context.Context) []finding{
		a.checkConfig, a.checkTLS, a.checkStore, a.checkRedis, a.checkCloud, a.checkExport, a.checkDocs, a.checkConnected,
	} {
		for _, each := range check(ctx) {
			found(each)
		}
	}
}

func (f finding) print() {
	const format = "%-4s  %-14s  %s\n"
	status := string(f.Status)
	if f.Status == broken {
		status = strings.ToUpper(status)
	}
	fmt.Printf(format, status, f.Check, op.Printable(f.Detail))
	if f.Fix != "" {
		fmt.Printf(format, "", "", "→ "+op.Printable(f.Fix))
	}
}
