package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"yclens/internal/feed"
)

// rememberEstate surveys the connected folders on schedule, on their share of the cloud's rate.
func (s *Server) rememberEstate(ctx context.Context) {
	if s.cloud.client.Configured() {
		s.cloud.estate.Remember(ctx, s.cloud.client.Share(s.Settings.History.RateShare), slog.Default())
	}
}

// TrailsFeed returns the bucket or folder that audit trails are loaded from.
func TrailsFeed(c feed.Config) (*feed.Feed, error) {
	if c.Source == "" {
		return nil, errors.New("no trail to follow: name s3://BUCKET/PREFIX or a folder, or set trails.source in the config")
	}
	err := c.Validate()
	var from *feed.Feed
	if err == nil {
		from, err = feed.Open(withKeyFromEnvironment(c))
	}
	if err != nil {
		return nil, fmt.Errorf("trails: %w", err)
	}
	return from, nil
}

// followTrails loads trail files on schedule. If it cannot start, history replies say where the loaded events end.
func (s *Server) followTrails(ctx context.Context) {
	if c := s.Settings.Trails; c.Source != "" {
		if from, err := TrailsFeed(c); err != nil {
			slog.Error("trails sync cannot start", "cause", err)
		} else {
			s.Stores.Trails.Follow(ctx, from, c.StaleAfter, slog.Default())
		}
	}
}

// checkTrails is doctor's check that the trail's files can be listed.
func checkTrails(ctx context.Context, c feed.Config) []Finding {
	const check = "audit trails"
	if c.Source == "" {
		return single(check, StatusOff, "none is followed", "Set trails.source to a trail's bucket, to learn who deleted a resource.")
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	from, err := TrailsFeed(c)
	if err == nil {
		err = errors.New(c.Source + " has no files")
		for _, err = range from.Files(ctx) {
			break
		}
	}
	if err != nil {
		return single(check, StatusFail, explain(err), "Check trails.source. A bucket needs access_key_id and secret_key_file of an account with storage.viewer on it.")
	}
	return single(check, StatusOK, c.Source, "")
}

// expireHistory deletes what is older than history.retention_days, every hour.
func (s *Server) expireHistory(ctx context.Context) {
	for wait := time.Minute; ; wait = time.Hour {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		cutoff := s.Settings.History.Cutoff(time.Now())
		if err := errors.Join(s.Stores.Past.Expire(ctx, cutoff), s.Stores.Trails.Expire(ctx, cutoff)); err != nil && ctx.Err() == nil {
			slog.Warn("old history could not be deleted", "cause", err)
		}
	}
}
