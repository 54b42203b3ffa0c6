package yc

import (
	"context"

	"golang.org/x/time/rate"
	"google.golang.org/grpc"
)

// A Share is a client for background work. It keeps to a fraction of each rate, so that calls always find the rest free.
type Share struct {
	*Client
	overall  *rate.Limiter
	services map[*service]*rate.Limiter
}

// Share returns a client that takes at most the given fraction of each rate.
func (c *Client) Share(fraction float64) *Share {
	share := &Share{c, rate.NewLimiter(rate.Limit(c.cfg.Rate*fraction), 1), map[*service]*rate.Limiter{}}
	for _, s := range allowList {
		share.services[s] = rate.NewLimiter(rate.Limit(c.cfg.rateOf(s)*fraction), 1)
	}
	return share
}

// Invoke waits for the share's rates, and then makes the call under the client's own.
func (s *Share) Invoke(ctx context.Context, method string, request, reply any, opts ...grpc.CallOption) error {
	if own := s.services[allowed[method]]; own != nil {
		if err := own.Wait(ctx); err != nil {
			return err
		}
	}
	if err := s.overall.Wait(ctx); err != nil {
		return err
	}
	return s.Client.Invoke(ctx, method, request, reply, opts...)
}
