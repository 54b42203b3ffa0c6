package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"yclens/bench"
	"yclens/bench/serving"
)

var errNotPositive = errors.New("counts and durations must be above zero")

func benchGatewayCommand(flags *globalFlags) *cobra.Command {
	var round time.Duration
	cmd := &cobra.Command{
		Use: "gateway", Short: "A cached call, with authentication, policy and audit, beside a bare gin handler", Args: cobra.NoArgs,
		RunE: flags.withReport(func(ctx context.Context, _ []string) (bench.Report, error) {
			if round <= 0 {
				return bench.Report{}, errNotPositive
			}
			return serving.Gateway(ctx, round)
		}),
	}
	cmd.Flags().DurationVar(&round, "round", 2*time.Second, "how long each side is loaded at a time")
	return cmd
}

func benchBareCommand() *cobra.Command {
	return &cobra.Command{Use: serving.BareCommand, Hidden: true, RunE: func(*cobra.Command, []string) error { return serving.ServeBare() }}
}

func benchOpsCommand(flags *globalFlags) *cobra.Command {
	var scale, repeats int
	cmd := &cobra.Command{
		Use: "ops", Short: "Every operation through REST, MCP and the CLI, cold and cached, on two sizes of estate", Args: cobra.NoArgs,
		RunE: flags.withReport(func(ctx context.Context, _ []string) (bench.Report, error) {
			if min(scale, repeats) <= 0 {
				return bench.Report{}, errNotPositive
			}
			return serving.Ops(ctx, scale, repeats)
		}),
	}
	cmd.Flags().IntVar(&scale, "scale", 10, "the size of the larger estate, in demos")
	cmd.Flags().IntVar(&repeats, "repeats", 3, "calls behind each median")
	return cmd
}

func benchListsCommand(flags *globalFlags) *cobra.Command {
	var vms, folders, repeats int
	cmd := &cobra.Command{
		Use: "lists", Short: "Grouped and sorted lists of a large estate, and its overview and search from memory", Args: cobra.NoArgs,
		RunE: flags.withReport(func(ctx context.Context, _ []string) (bench.Report, error) {
			if min(vms, folders, repeats) <= 0 {
				return bench.Report{}, errNotPositive
			}
			return serving.Lists(ctx, vms, folders, repeats)
		}),
	}
	cmd.Flags().IntVar(&vms, "vms", 10_000, "VMs to add to the demo's estate")
	cmd.Flags().IntVar(&folders, "folders", 50, "folders to spread them over")
	cmd.Flags().IntVar(&repeats, "repeats", 30, "calls behind each median")
	return cmd
}

func benchSoakCommand(flags *globalFlags) *cobra.Command {
	var duration time.Duration
	var perSecond int
	cmd := &cobra.Command{
		Use: "soak", Short: "Memory and goroutines under a steady mixed load on loopback", Args: cobra.NoArgs,
		RunE: flags.withReport(func(ctx context.Context, _ []string) (bench.Report, error) {
			if duration <= 0 || perSecond <= 0 {
				return bench.Report{}, errNotPositive
			}
			return serving.Soak(ctx, duration, perSecond)
		}),
	}
	cmd.Flags().DurationVar(&duration, "duration", 10*time.Minute, "how long the load lasts")
	cmd.Flags().IntVar(&perSecond, "rate", 200, "calls a second")
	return cmd
}
