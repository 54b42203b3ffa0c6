// Package demo runs a made-up company: its billing export on disk, and its cloud on loopback.
package demo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"yclens/demo/charges"
	"yclens/demo/estate"
	"yclens/demo/fakecloud"
	"yclens/internal/yc"
)

// Demo is a running made-up company.
type Demo struct {
	// Cloud has the gRPC address (Addr) and the metrics URL (URL). Close it when done.
	Cloud *fakecloud.Server
	// Token is the IAM token that Cloud accepts.
	Token string
	// Folders holds the ids of the folders to connect.
	Folders []string
	// BillingDir holds the export files to import.
	BillingDir string
}

// Start brings the export files under dir up to now and starts the cloud. The first start's date is kept in dir,
// so that later ones continue the same history.
func Start(dir string, now time.Time) (*Demo, error) {
	anchor, err := firstStart(dir, now)
	if err != nil {
		return nil, err
	}
	company := estate.New(estate.Options{Now: now, Anchor: anchor})
	billingDir := filepath.Join(dir, "export")
	if err := charges.New(company).Export(billingDir); err != nil {
		return nil, fmt.Errorf("writing the demo's billing: %w", err)
	}
	cloud, err := fakecloud.Start(company)
	if err != nil {
		return nil, fmt.Errorf("starting the demo's cloud: %w", err)
	}
	return &Demo{Cloud: cloud, Token: fakecloud.Token, Folders: company.Connected, BillingDir: billingDir}, nil
}

// ClientConfig reaches the cloud. Every process runs its own copy on a port of its own, so they are given one identity to share a cache.
func (d *Demo) ClientConfig() yc.Config {
	cfg := yc.LoopbackConfig(d.Cloud.Addr, d.Cloud.URL, d.Token)
	cfg.Identity = "demo"
	return cfg
}

func firstStart(dir string, now time.Time) (time.Time, error) {
	path := filepath.Join(dir, "first-start")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return now, err
		}
		return now, renameio.WriteFile(path, []byte(now.Format(time.RFC3339)), 0o600)
	}
	if err != nil {
		return now, err
	}
	first, err := time.Parse(time.RFC3339, string(text))
	if err != nil {
		return now, fmt.Errorf("%s is damaged; delete the demo's data directory: %w", path, err)
	}
	return first, nil
}
