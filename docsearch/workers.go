package docsearch

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
)

// workers runs tasks on all cores. A panic fails the group's call or build, not the server that it runs in.
type workers struct{ *errgroup.Group }

func newWorkers(ctx context.Context) (workers, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	return workers{group}, ctx
}

func (w workers) Go(task func() error) {
	w.Group.Go(func() (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		return task()
	})
}
