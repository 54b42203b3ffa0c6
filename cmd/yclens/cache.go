package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"time"

	"yclens/internal/lists"
	"yclens/internal/op"

	"github.com/spf13/cobra"

	"yclens/cache"
	"yclens/policy"
	"yclens/server/client"
	"yclens/server/rest"
)

const cacheRoute = "/v1/admin/cache"

func cacheCommand(flags *globalFlags) *cobra.Command {
	stats := &cobra.Command{
		Use: "stats", Short: "Show the running server's hit rates, ages and upstream calls saved", Args: cobra.NoArgs,
		RunE: flags.withClient(policy.RoleAdmin, func(ctx context.Context, api client.Client, _ []string) error {
			report, err := client.Fetch[rest.CacheReport](ctx, api, http.MethodGet, cacheRoute, nil)
			if err != nil || flags.json {
				return errorOrJSON(err, report)
			}
			return printCacheStats(report.Stats)
		}),
	}
	ttl := &cobra.Command{
		Use:     "ttl [NAME DURATION|reset]",
		Short:   "List lifetimes, or set that of a service, an operation or \"default\" on every replica",
		Example: "  yclens cache ttl compute 30s\n  yclens cache ttl compute reset",
		RunE: flags.withClient(policy.RoleAdmin, func(ctx context.Context, api client.Client, args []string) error {
			lifetimes, err := listOrSetLifetimes(ctx, api, args)
			if err != nil || flags.json {
				return errorOrJSON(err, lifetimes)
			}
			rows := lists.Map(lifetimes, func(l rest.Lifetime) []string { return []string{l.Name, l.TTL, string(l.Origin)} })
			return printTable(os.Stdout, []string{"name", "ttl", "set by"}, rows)
		}),
	}
	purge := &cobra.Command{
		Use: "purge [NAME]", Short: "Drop the entries of a service or an operation, or all, on every replica", Args: cobra.MaximumNArgs(1),
		RunE: flags.withClient(policy.RoleAdmin, func(ctx context.Context, api client.Client, args []string) error {
			purged, err := client.Fetch[rest.Purge](ctx, api, http.MethodPost, cacheRoute+"/purge", op.CompactJSON(map[string][]string{"name": args}))
			if err != nil || flags.json {
				return errorOrJSON(err, purged)
			}
			fmt.Println("purged", purged.Name)
			return nil
		}),
	}
	return group("cache", "Watch and tune the cache", stats, ttl, purge)
}

func listOrSetLifetimes(ctx context.Context, api client.Client, args []string) ([]rest.Lifetime, error) {
	if len(args) == 0 {
		report, err := client.Fetch[rest.CacheReport](ctx, api, http.MethodGet, cacheRoute, nil)
		return report.Lifetimes, err
	}
	if len(args) != 2 {
		return nil, errors.New("give a name and a duration, such as: yclens cache ttl compute 30s")
	}
	method := http.MethodPut
	if args[1] == "reset" {
		method = http.MethodDelete
	}
	body := op.CompactJSON(map[string]string{"ttl": args[1]})
	lifetime, err := client.Fetch[rest.Lifetime](ctx, api, method, cacheRoute+"/ttl/"+url.PathEscape(args[0]), body)
	return []rest.Lifetime{lifetime}, err
}

func printCacheStats(stats cache.Stats) error {
	fmt.Printf("since %s; Redis is %s\n\n", stats.Since.Format(time.RFC3339), stats.Redis)
	var rows [][]string
	for _, o := range append(stats.Operations, cache.OperationStats{Name: "total", Usage: stats.Total}) {
		rows = append(rows, []string{
			o.Name, o.TTL, fmt.Sprintf("%.0f%%", 100*o.HitRate), fmt.Sprint(o.UpstreamSaved), fmt.Sprint(o.Misses), fmt.Sprint(o.Stale),
			fmt.Sprint(o.Entries), fmt.Sprintf("%.0fs", o.MeanAgeSeconds), fmt.Sprintf("%.0fs", o.OldestAgeSeconds),
		})
	}
	return printTable(os.Stdout, []string{"name", "ttl", "hit rate", "calls saved", "misses", "stale", "entries", "mean age", "oldest"}, rows)
}
