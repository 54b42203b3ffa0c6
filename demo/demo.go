// Package demo runs a made-up company: its billing export on disk, and its cloud and connected services on loopback.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"yclens/demo/charges"
	"yclens/demo/estate"
	"yclens/demo/fakecloud"
	"yclens/demo/fakemcp"
	"yclens/docs"
	"yclens/docsearch"
	"yclens/finops/follow"
	"yclens/finops/store"
	"yclens/infra"
	"yclens/internal/datadir"
	"yclens/internal/yc"
	"yclens/policy"
	"yclens/server"
	"yclens/server/config"
	"yclens/server/connected"
)

// folder holds the demo's files in a data directory. If it exists, every command works on the made-up cloud and says so.
const folder = "demo"

func isDemo(dir datadir.Dir) bool {
	_, err := os.Stat(dir.Path(folder))
	return !errors.Is(err, fs.ErrNotExist)
}

// Mark makes a server's data directory the demo's, unless that would mix made-up data with real data.
func Mark(ctx context.Context, s *server.Server) error {
	if isDemo(s.Settings.Dir) && s.Stores.DB.Embedded() {
		return nil
	}
	snapshot, err := s.Stores.Billing.Snapshot(ctx)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(snapshot.Months, func(m *store.Month) bool { return m.Account != estate.BillingAccountID }) {
		return errors.New("this store holds real billing data; give the demo a --data-dir, or a ClickHouse database, of its own")
	}
	remembered, err := s.Stores.Past.State(ctx)
	if err != nil {
		return err
	}
	for _, f := range remembered.Folders {
		if f.CloudID != estate.CloudID {
			return errors.New("this store remembers a real estate; give the demo a --data-dir, or a ClickHouse database, of its own")
		}
	}
	return os.MkdirAll(s.Settings.Dir.Path(folder), 0o700)
}

// Start brings the export files up to now, starts the fake services, and returns the options that point a server at them.
// They run until stop is called. If the data directory is not the demo's, it starts nothing and the options are empty.
func Start(dir datadir.Dir, now time.Time) (options server.Options, stop func(), err error) {
	if !isDemo(dir) {
		return options, func() {}, nil
	}
	company, err := companyAt(dir, now)
	if err != nil {
		return options, nil, err
	}
	book := charges.New(company)
	costs, err := book.Plans(dir.Path(folder, "orders.csv"))
	if err := errors.Join(err, book.Export(dir.Path(folder, "export"))); err != nil {
		return options, nil, fmt.Errorf("writing the demo's billing: %w", err)
	}
	cloud, err := fakecloud.Start(company)
	if err != nil {
		return options, nil, fmt.Errorf("starting the demo's cloud: %w", err)
	}
	const ticketToken = estate.Canary + "-ticket-token"
	catalog, tickets := httptest.NewServer(fakemcp.DataCatalog(fakecloud.Token)), httptest.NewServer(fakemcp.Tickets(ticketToken))
	client := yc.LoopbackConfig(cloud.Addr, cloud.URL, fakecloud.Token)
	client.Identity = "demo" // each process has its own cloud on its own port; one identity lets them share a cache
	return server.Options{
		LocalCloud:     &config.Cloud{Client: client, Scope: infra.Config{Folders: company.Connected}},
		DataCatalogURL: catalog.URL,
		Connected:      connected.Config{"tickets": {URL: tickets.URL, Token: ticketToken, Purpose: "support tickets", ReadOnly: []string{"search", "get"}}},
		Costs:          costs,
		Roles:          map[string]policy.Role{"narrow": {Services: []string{"*"}, Folders: []string{"dev"}}},
		Tokens:         []policy.Grant{{Name: "narrow", Role: "narrow"}, {Name: "scheduled", Role: policy.RoleAssistant, Unattended: true}},
		Notice:         "Demo data, not a real account.",
	}, func() { tickets.Close(); catalog.Close(); cloud.Close() }, nil
}

func companyAt(dir datadir.Dir, now time.Time) (*estate.Estate, error) {
	anchor, err := firstStart(dir.Path(folder, "first-start"), now)
	if err != nil {
		return nil, err
	}
	return estate.New(estate.Options{Now: now, Anchor: anchor}), nil
}

// firstStart returns the time of the demo's first start, which is kept at path so that later starts continue the same history.
func firstStart(path string, now time.Time) (time.Time, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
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

// LoadBilling imports the export files that Start wrote.
func LoadBilling(ctx context.Context, s *server.Server) error {
	return follow.LoadFolder(ctx, s.Settings.Dir.Path(folder, "export"), s.Stores.Billing)
}

const manualSource = "yclens-manual"

// IndexManual indexes yclens's own manual, so that the demo has documentation to search.
func IndexManual(ctx context.Context, library *docsearch.Library) error {
	manual, err := os.MkdirTemp("", "yclens-manual-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(manual)
	if err := os.CopyFS(manual, docs.Manual); err != nil {
		return err
	}
	_, err = library.Index(ctx, manual, docsearch.Options{Name: manualSource})
	return err
}

// ReplaceManual indexes the documentation in dir, and removes the manual from the index.
func ReplaceManual(ctx context.Context, library *docsearch.Library, dir string, progress docsearch.Progress) (docsearch.Result, error) {
	result, err := library.Index(ctx, dir, docsearch.Options{Progress: progress})
	if err != nil {
		return result, err
	}
	if err := library.Remove(ctx, manualSource); !errors.Is(err, docsearch.ErrNoSource) {
		return result, err
	}
	return result, nil
}
