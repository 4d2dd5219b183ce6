package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/intake/intake/api/schema"
)

// maxRefusals is how often a part may be turned down before the cause is taken to be lasting.
const maxRefusals = 5

// errRefused marks a part that arrived and was not accepted, unlike one that did not arrive.
var errRefused = errors.New("a part was refused")

// send gets every part verified and asks for completion, renewing the lease
// meanwhile. All its requests stop as soon as the upload is past uploading.
func (u *uploader) send(ctx context.Context) error {
	ctx, cancel := until(ctx, u.state.sent)
	defer cancel()
	upload := u.state.snapshot()
	if upload.PartSize != schema.PartBytes {
		return fmt.Errorf("the server wants parts of %d bytes, which this client can't make: update it", upload.PartSize)
	}
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() error { return u.keepAlive(ctx, upload) })
	both.Go(func() error {
		if err := u.sendParts(ctx, upload); err != nil {
			return err
		}
		if err := u.payload.Verify(); err != nil {
			return err
		}
		return u.retry(ctx, func() error { return u.state.observe(u.client.CompleteUpload(ctx, u.search, upload.ID)) })
	})
	return both.Wait()
}

func (u *uploader) keepAlive(ctx context.Context, upload schema.Upload) error {
	interval := max(time.Duration(upload.HeartbeatSeconds)*time.Second, firstBackoff)
	pause := interval
	if u.state.progress().Resumed {
		pause = 0 // little may be left of the lease
	}
	for failures := 0; ; {
		if err := sleep(ctx, pause); err != nil {
			return err
		}
		switch err := u.state.observe(u.client.Heartbeat(ctx, u.search, upload.ID)); {
		case err == nil:
			pause, failures = interval, 0
		case transient(err):
			failures++
			pause = min(backoff(failures), interval)
		default:
			return err
		}
	}
}

func (u *uploader) sendParts(ctx context.Context, upload schema.Upload) error {
	pace := newPacer(u.options.Parallel, time.Duration(max(upload.PartRequestMaxSeconds, 1))*time.Second)
	parts, ctx := errgroup.WithContext(ctx)
	parts.SetLimit(u.options.Parallel)
	for i, part := range u.payload.Parts {
		number := int32(i + 1)
		if slices.Contains(u.state.snapshot().VerifiedParts, number) {
			continue
		}
		sender := &partSender{uploader: u, pace: pace, number: number, part: part, started: make(chan struct{})}
		parts.Go(func() error { return u.retry(ctx, func() error { return sender.attempt(ctx) }) })
		// Parts start in order, so that the short last one is not the one to measure the link.
		select {
		case <-sender.started:
		case <-ctx.Done():
			return cmp.Or(parts.Wait(), ctx.Err())
		}
	}
	return parts.Wait()
}

// attempt takes a part as far as it can. A stored part is not sent again for a failure to acknowledge it.
func (s *partSender) attempt(ctx context.Context) (err error) {
	if s.etag == "" {
		s.etag, err = s.store(ctx)
	}
	if err == nil {
		err = s.state.observe(s.client.AcknowledgePart(ctx, s.search, s.state.snapshot().ID, s.number, s.etag))
	}
	switch schema.CodeOf(err) {
	case schema.CodePartAlreadyVerified:
		return nil
	case schema.CodePartNotFound, schema.CodePartMismatch:
		s.etag, err = "", fmt.Errorf("%w by the server: %w", errRefused, err)
	default:
	}
	if s.etag == "" {
		s.state.sending(s.number, 0, false)
	}
	if errors.Is(err, errRefused) {
		if s.refusals++; s.refusals < maxRefusals {
			return partError{err}
		}
	}
	return err
}

// store waits its turn, and only then asks for a signature, so that it is fresh.
func (s *partSender) store(ctx context.Context) (etag string, err error) {
	sharing, err := s.pace.enter(ctx)
	if err != nil {
		return "", err
	}
	defer s.pace.leave()
	closeOnce(s.started)
	signed, err := s.client.SignPart(ctx, s.search, s.state.snapshot().ID, s.number, s.part.SHA256)
	if err := s.state.observe(signed.Upload, err); err != nil {
		return "", err
	}
	start := time.Now()
	etag, err = s.put(ctx, signed)
	if err == nil && s.part.Size == schema.PartBytes {
		s.pace.finished(time.Since(start), sharing)
	} else if transient(err) {
		s.pace.failed()
	}
	return etag, err
}
