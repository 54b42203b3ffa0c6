package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"yclens/server"
)

type globalFlags struct {
	server.Flags
	token, url string
	json       bool
}

func rootCommand(flags *globalFlags) *cobra.Command {
	root := &cobra.Command{
		Use:   "yclens",
		Short: "Small, exact, read-only answers about Yandex Cloud for AI assistants",
		Long: "yclens answers questions about Yandex Cloud costs, infrastructure and documentation, over REST, MCP and this command line.\n" +
			"Try it with no account: yclens demo\n\nEach global flag is also a variable: --data-dir is YCLENS_DATA_DIR.",
		Version:       server.Version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	set := root.PersistentFlags()
	set.StringVar(&flags.Config, "config", "", "YAML config `file` (default: config.yaml in the data directory, if there)")
	set.StringVar(&flags.DataDir, "data-dir", "", "data `directory` (default ~/.local/share/yclens)")
	set.StringVar(&flags.Listen, "listen", "", "`address` to serve on (default 127.0.0.1:8080)")
	set.StringVar(&flags.ClickHouse, "clickhouse", "", "ClickHouse `DSN` (default: the embedded engine)")
	set.StringVar(&flags.Redis, "redis", "", "Redis `URL` (default: memory only)")
	set.StringVar(&flags.token, "token", "", "bearer token to act with (default: a generated one of the data directory)")
	set.StringVar(&flags.Now, "now", "", "answer cost questions as of this RFC 3339 `time`, ignoring later days")
	set.StringVar(&flags.url, "url", "", "send calls and admin commands to the server at this `URL`")
	set.BoolVar(&flags.json, "json", false, "print JSON")
	root.PersistentPreRunE = func(*cobra.Command, []string) error { return readEnvironment(set) }

	root.AddCommand(
		demoCommand(flags), initCommand(flags), doctorCommand(flags), serveCommand(flags), mcpCommand(flags),
		callCommand(flags), toolsCommand(flags), billingCommand(flags), trailsCommand(flags), docsCommand(flags), benchCommand(flags),
		confirmCommand(flags), policyCommand(flags), tokenCommand(flags), cacheCommand(flags), connectedCommand(flags), auditCommand(flags),
	)
	addUsageToArgumentErrors(root)
	return root
}

// addUsageToArgumentErrors adds the usage line to cobra's "accepts 1 arg(s)".
func addUsageToArgumentErrors(cmd *cobra.Command) {
	for _, child := range cmd.Commands() {
		addUsageToArgumentErrors(child)
	}
	if check := cmd.Args; check != nil && !cmd.HasSubCommands() {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return fmt.Errorf("%w\nusage: %s", err, cmd.UseLine())
			}
			return nil
		}
	}
}

// readEnvironment fills the flags that were not given from YCLENS_* variables.
func readEnvironment(set *pflag.FlagSet) (err error) {
	set.VisitAll(func(flag *pflag.Flag) {
		name := "YCLENS_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed && flag.Value.Set(value) != nil {
			err = errors.Join(err, fmt.Errorf("%s cannot be %q", name, value))
		}
	})
	return err
}

// group returns a command that only has subcommands. An unknown subcommand is an error.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	parent.AddCommand(commands...)
	return parent
}
