package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"yclens/internal/datadir"
	"yclens/server"
	"yclens/server/config"
)

func initCommand(flags *globalFlags) *cobra.Command {
	var (
		answers config.Answers
		force   bool
	)
	given := pflag.NewFlagSet("answers", pflag.ContinueOnError)
	given.StringVar(&answers.KeyFile, "key-file", "", "a service account's authorized key (JSON `file`)")
	given.BoolVar(&answers.InstanceAccount, "instance-account", false, "use the service account of this VM")
	given.StringSliceVar(&answers.Folders, "folders", nil, "`ids` of the folders to connect")
	given.StringSliceVar(&answers.Clouds, "clouds", nil, "`ids` of the clouds whose every folder is connected")
	given.StringVar(&answers.BillingSource, "billing-source", "", "the billing export: s3://BUCKET/PREFIX or a `folder`")
	given.StringVar(&answers.AccessKeyID, "access-key-id", "", "`id` of a static access key that reads the bucket")
	given.StringVar(&answers.SecretKeyFile, "secret-key-file", "", "`file` with that key's secret")
	given.StringVar(&answers.PublicURL, "public-url", "", "the `URL` at which people and assistants reach the server")
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a commented config file from a few answers or flags",
		Long: "Write a commented config file: the one that --config names, or config.yaml in the data directory.\n" +
			"On a terminal it asks, unless a flag answers. It also records --listen, --clickhouse and --redis.",
		Example: "  yclens init --key-file key.json --folders b1gexamplefolder0001 --billing-source s3://my-billing/export/",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			path, err := flags.configToWrite()
			if err != nil {
				return err
			}
			if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) && !force {
				return cmp.Or(err, fmt.Errorf("%s exists; edit it, or give --force to replace it", path))
			}
			answered := false
			given.VisitAll(func(flag *pflag.Flag) { answered = answered || flag.Changed })
			if !answered && term.IsTerminal(int(os.Stdin.Fd())) {
				if answers, err = askQuestions(os.Stdin, os.Stderr); err != nil {
					return err
				}
			}
			answers.Listen, answers.ClickHouse, answers.Redis = flags.Listen, flags.ClickHouse, flags.Redis
			next := "yclens doctor"
			if flags.Config != "" {
				answers.DataDir, next = flags.DataDir, next+" with the same --config"
			} else if flags.DataDir != "" {
				next += " with the same --data-dir"
			}
			if err := writeStarter(path, answers); err != nil {
				return err
			}
			fmt.Printf("Wrote %s. Next, run %s.\n", path, next)
			return nil
		},
	}
	cmd.Flags().AddFlagSet(given)
	cmd.Flags().BoolVar(&force, "force", false, "replace the file if it exists")
	return cmd
}

func (f *globalFlags) configToWrite() (string, error) {
	if f.Config != "" {
		return f.Config, nil
	}
	dir, err := datadir.DefaultPath("yclens")
	if f.DataDir != "" {
		dir, err = f.DataDir, nil
	}
	return filepath.Join(dir, server.ConfigFile), err
}

func askQuestions(in io.Reader, out io.Writer) (answers config.Answers, err error) {
	lines := bufio.NewScanner(in)
	ask := func(question string) string {
		if err != nil {
			return ""
		}
		fmt.Fprint(out, question, ": ")
		if !lines.Scan() {
			err = cmp.Or(lines.Err(), errors.New("the input ended; nothing was written"))
		}
		return strings.TrimSpace(lines.Text())
	}
	ids := func(question string) []string { return strings.Fields(strings.ReplaceAll(ask(question), ",", " ")) }

	fmt.Fprintln(out, "Press Enter to skip a question; the file can be edited later.")
	if answers.KeyFile = ask("Path of a service account's authorized key"); answers.KeyFile == "" {
		reply := strings.ToLower(ask("Use the service account of this VM instead? [y/N]"))
		answers.InstanceAccount = strings.HasPrefix(reply, "y") || strings.HasPrefix(reply, "д")
	}
	if answers.Folders = ids("Ids of the folders to connect"); len(answers.Folders) == 0 {
		answers.Clouds = ids("Or ids of clouds, to connect all their folders")
	}
	if answers.BillingSource = ask("Billing export, s3://BUCKET/PREFIX or a folder"); strings.HasPrefix(answers.BillingSource, "s3://") {
		answers.AccessKeyID = ask("Id of a static access key that reads the bucket")
		answers.SecretKeyFile = ask("Path of a file with that key's secret")
	}
	answers.PublicURL = ask("URL at which other machines will reach the server")
	return answers, err
}

// writeStarter writes the config file. It makes paths absolute, because relative ones would be resolved against the file's folder.
func writeStarter(path string, answers config.Answers) error {
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	for _, typed := range []*string{&answers.DataDir, &answers.KeyFile, &answers.SecretKeyFile, &answers.BillingSource} {
		*typed = config.ResolvePath(*typed, here)
	}
	content, err := config.Starter(answers, path)
	if err != nil {
		return fmt.Errorf("nothing was written: %w", err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// A DSN can hold a password.
	return renameio.WriteFile(path, content, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
