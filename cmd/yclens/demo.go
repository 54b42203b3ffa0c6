package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"yclens/demo"
	"yclens/demo/estate"
	"yclens/docs"
	"yclens/docsearch"
	"yclens/finops/follow"
	"yclens/finops/store"
	"yclens/internal/datadir"
	"yclens/policy"
)

// demoFolder holds the demo's files in a data directory. Wherever it exists,
// every command works on the made-up cloud and says so.
const demoFolder = "demo"

func demoCommand(flags *globalFlags) *cobra.Command {
	var docsDir string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Serve a made-up cloud and its billing, with no account",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			own, err := datadir.DefaultPath("yclens-demo")
			if flags.dataDir = cmp.Or(flags.dataDir, own); flags.dataDir == "" {
				return err
			}
			if err := flags.withApp(markAsDemo)(cmd, args); err != nil {
				return err
			}
			return flags.withApp(func(ctx context.Context, a *app, _ []string) error {
				listener, err := a.listen()
				if err != nil {
					return err
				}
				if err := a.loadDemo(ctx, docsDir); err != nil {
					return errors.Join(err, listener.Close())
				}
				return a.serve(ctx, listener, a.printWelcome)
			})(cmd, args)
		},
	}
	cmd.Flags().StringVar(&docsDir, "docs", "", "index the documentation in this `directory` instead of yclens's own manual")
	return cmd
}

// markAsDemo refuses to mix made-up rows into real ones.
func markAsDemo(ctx context.Context, a *app, _ []string) error {
	if a.demo != nil && a.db.Embedded() {
		return nil
	}
	snapshot, err := a.billing.Snapshot(ctx)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(snapshot.Loads, func(load store.Load) bool { return load.Account != estate.BillingAccountID }) {
		return errors.New("this store holds real billing data; give the demo a --data-dir, or a ClickHouse database, of its own")
	}
	return os.MkdirAll(a.dir.Path(demoFolder), 0o700)
}

// openDemo starts the made-up cloud if the data directory is the demo's.
func (a *app) openDemo() (err error) {
	if _, err := os.Stat(a.dir.Path(demoFolder)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if a.demo, err = demo.Start(a.dir.Path(demoFolder), time.Now()); err != nil {
		return err
	}
	a.closers = append(a.closers, a.demo.Cloud.Close)
	a.notice = "Demo data, not a real account."
	a.generated = append(a.generated,
		policy.Grant{Name: "narrow", Role: "narrow"},
		policy.Grant{Name: "scheduled", Role: policy.RoleAssistant, Unattended: true},
	)
	return nil
}

func withDemoRoles(configured map[string]policy.Role) map[string]policy.Role {
	roles := map[string]policy.Role{"narrow": {Services: []string{"*"}, Folders: []string{"dev"}}}
	maps.Copy(roles, configured)
	return roles
}

func (a *app) loadDemo(ctx context.Context, docsDir string) error {
	fmt.Fprintln(os.Stderr, "Loading 14 months of billing and the documentation…")
	if err := follow.LoadFolder(ctx, a.demo.BillingDir, a.billing); err != nil {
		return err
	}
	return a.indexDemoDocs(ctx, docsDir)
}

// indexDemoDocs indexes dir in place of the manual, or the manual if dir is empty.
func (a *app) indexDemoDocs(ctx context.Context, dir string) error {
	const manualSource = "yclens-manual"
	if dir != "" {
		result, err := a.docs.Index(ctx, dir, docsearch.Options{Progress: showPages()})
		if err != nil {
			return err
		}
		if err := a.docs.Remove(ctx, manualSource); err != nil && !errors.Is(err, docsearch.ErrNoSource) {
			return err
		}
		return printIndexed(result, false)
	}
	manual, err := os.MkdirTemp("", "yclens-manual-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(manual)
	if err := os.CopyFS(manual, docs.Manual); err != nil {
		return err
	}
	_, err = a.docs.Index(ctx, manual, docsearch.Options{Name: manualSource})
	return err
}

func (a *app) printWelcome() {
	fmt.Printf(`
The demo is at %[1]s. Sign in to the console there with this token:

  %[3]s

Ask a question:

  curl -H 'Authorization: Bearer %[2]s' -H 'Accept: text/plain' %[1]s/v1/ops/cost_breakdown -d '{"period":"last_month","by":"service"}'

  yclens --data-dir %[4]s call cost_summary

Or paste this into an MCP client's config:

  {"mcpServers": {"yclens": {"type": "http", "url": "%[1]s/mcp", "headers": {"Authorization": "Bearer %[2]s"}}}}

All tokens are in %[5]s. Stop with Ctrl-C.
`, a.url, a.secrets[policy.RoleAssistant], a.secrets[policy.RoleAdmin], a.dir, a.dir.Path("access.json"))
}
