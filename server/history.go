package server

import (
	"context"
	"log/slog"
	"time"
)

// rememberEstate surveys the connected folders on schedule, on their share of the cloud's rate.
func (s *Server) rememberEstate(ctx context.Context) {
	if s.cloud.client.Configured() {
		s.cloud.estate.Remember(ctx, s.cloud.client.Share(s.Settings.History.RateShare), slog.Default())
	}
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
		if err := s.Stores.Past.Expire(ctx, cutoff); err != nil && ctx.Err() == nil {
			slog.Warn("old history could not be deleted", "cause", err)
		}
	}
}
