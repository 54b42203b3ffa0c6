package demo

import (
	"context"
	"os"
	"time"

	"yclens/demo/estate"
	"yclens/demo/fakecloud"
	"yclens/infra"
	"yclens/infra/past"
	"yclens/internal/feed"
	"yclens/internal/yc"
	"yclens/server"
)

// forever stands for a schedule that never lapses: the made-up cloud does not change while it runs.
const forever = 10 * 365 * 24 * time.Hour

// LoadPast gives the company that Start made at now its past, through the real survey and the real trail loader.
// Recent events are relative to now, so it replaces the past of an earlier start.
func LoadPast(ctx context.Context, s *server.Server, now time.Time) error {
	company, err := companyAt(s.Settings.Dir, now)
	if err != nil {
		return err
	}
	if err := loadTrail(ctx, s, company); err != nil {
		return err
	}
	state, err := s.Stores.Past.State(ctx)
	if err == nil && len(state.Folders) > 0 {
		err = s.Stores.Past.Forget(ctx, company.Connected...)
	}
	if err != nil {
		return err
	}
	// An hourly survey that finds nothing new leaves no trace, so only those around each change are made.
	moments := company.Moments()
	if err := survey(ctx, s.Stores.Past, company, moments[0].At.AddDate(0, 0, -15)); err != nil {
		return err
	}
	for _, m := range moments {
		for _, at := range []time.Time{m.At.Add(-40 * time.Minute), m.At.Add(20 * time.Minute)} {
			if err := survey(ctx, s.Stores.Past, company, at, m.Folder); err != nil {
				return err
			}
		}
	}
	return survey(ctx, s.Stores.Past, company, company.Now)
}

// survey reads the company as it was at a time, in the given folders or in all.
func survey(ctx context.Context, store *past.Store, company *estate.Estate, at time.Time, folders ...string) error {
	cloud, err := fakecloud.Start(company.AsOf(at))
	if err != nil {
		return err
	}
	defer cloud.Close()
	client, err := yc.New(yc.LoopbackConfig(cloud.Addr, cloud.URL, fakecloud.Token), nil)
	if err != nil {
		return err
	}
	defer client.Close()
	remembering := infra.New(client, infra.Config{Folders: company.Connected}).WithMemory(infra.Memory{Store: store, Config: past.Config{Every: forever}})
	return remembering.Survey(ctx, infra.Survey{Now: func() time.Time { return at }, Folders: folders})
}

func loadTrail(ctx context.Context, s *server.Server, company *estate.Estate) error {
	config := feed.DefaultConfig()
	config.Source = s.Settings.Dir.Path(folder, "trail")
	if err := os.RemoveAll(config.Source); err != nil {
		return err
	}
	ids, err := company.WriteTrail(config.Source)
	if err != nil {
		return err
	}
	if err := s.Stores.Trails.Forget(ctx, ids); err != nil {
		return err
	}
	from, err := feed.Open(config)
	if err == nil {
		_, err = s.Stores.Trails.Sync(ctx, from, forever)
	}
	return err
}
