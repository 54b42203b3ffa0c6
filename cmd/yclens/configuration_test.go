package main

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"yclens/docs"
)

func TestConfigurationPageHasEveryFlag(t *testing.T) {
	page, err := docs.Manual.ReadFile("configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	wantFlag := func(flag *pflag.Flag) {
		if !strings.Contains(string(page), "`--"+flag.Name+"`") {
			t.Errorf("docs/configuration.md lacks --%s", flag.Name)
		}
	}
	rootCommand(&globalFlags{}).PersistentFlags().VisitAll(wantFlag)
	initCommand(&globalFlags{}).Flags().VisitAll(wantFlag)
}
