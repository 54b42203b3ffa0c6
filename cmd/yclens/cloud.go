package main

import (
	"fmt"

	"yclens/cache"
	"yclens/infra"
	"yclens/internal/yc"
)

// openCloud prepares the cloud client and the connected scope, which in a demo are the made-up ones.
func (a *app) openCloud() (err error) {
	client, scope := a.Cloud.Client, a.Cloud.Scope
	if a.demo != nil {
		client, scope = a.demo.ClientConfig(), infra.Config{Folders: a.demo.Folders}
	}
	var limiter yc.SharedLimiter
	if a.redis != nil {
		shared := cache.NewLimiter(a.redis)
		a.onClose(shared.Close)
		limiter = shared
	}
	if a.cloud, err = yc.New(client, limiter); err != nil {
		return fmt.Errorf("cloud: %w", err)
	}
	a.onClose(a.cloud.Close)
	a.estate = infra.New(a.cloud, scope)
	return nil
}
