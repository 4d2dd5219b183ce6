package client

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/intake/intake/api/schema"
)

const firstBackoff, maxBackoff = 250 * time.Millisecond, 15 * time.Second

// partError is a failure to store a part, which another try may cure.
type partError struct{ error }

func (e partError) Unwrap() error { return e.error }

// transient reports whether the same request may succeed later. A stranger's
// answer counts: half-way through an upload, it is a hotel's sign-in page.
func transient(err error) bool {
	if _, ok := errors.AsType[partError](err); ok {
		return true
	}
	if problem, ok := errors.AsType[*schema.Problem](err); ok {
		return transientStatus(problem.Status)
	}
	return errors.Is(err, ErrUnreachable) || errors.Is(err, ErrNotIntake)
}

// retry repeats attempt while it fails in a way that may pass. It stops when
// nothing that it was given, by any goroutine, has succeeded for GiveUpAfter.
func (u *uploader) retry(ctx context.Context, attempt func() error) error {
	for failures := 0; ; failures++ {
		err := attempt()
		switch {
		case err == nil:
			u.state.succeeded()
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case !transient(err):
			return err
		}
		left := u.options.GiveUpAfter - u.state.failed(err)
		if left <= 0 {
			return err
		}
		if err := sleep(ctx, min(backoff(failures), left)); err != nil {
			return err
		}
	}
}

// backoff is the pause after that many earlier failures. The first retry is at
// once, since the usual cause is a kept connection that has just been closed.
func backoff(failures int) time.Duration {
	if failures == 0 {
		return 0
	}
	ceiling := min(firstBackoff<<min(failures-1, 10), maxBackoff)
	return ceiling/2 + rand.N(ceiling/2)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// until returns a context that also ends when signal is closed.
func until(ctx context.Context, signal <-chan struct{}) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-signal:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}
