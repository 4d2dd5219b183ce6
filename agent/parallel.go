package agent

import (
	"context"
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
)

// diskWorkers is how many files are read, written or synced at once. A file
// system commits fsyncs that wait together as one, and a share hides its latency.
const diskWorkers = 16

// inParallel starts do on each item in order, on so many at once, until one fails.
func inParallel[T any](ctx context.Context, workers int, items []T, do func(context.Context, T) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for _, item := range items {
		if running.Err() != nil {
			break
		}
		group.Go(func() error { return recovering(func() error { return do(running, item) }) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// recovering turns a panic into an error, so that it fails one upload rather
// than each agent that takes the upload over.
func recovering(do func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = faultOf(fmt.Errorf("panic: %v\n%s", value, debug.Stack()))
		}
	}()
	return do()
}
