package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/internal/upload"
)

const claimWorkers = 8

// AddUploads adds the jobs of folder uploads.
func (r *Runner) AddUploads(uploads *upload.Service, bridge *Bridge, sweepInterval time.Duration) {
	step := func(ctx context.Context, ref upload.Ref, status schema.UploadStatus, run func(context.Context, upload.Ref) (time.Duration, error)) error {
		again, err := run(ctx, ref)
		return snooze(again, errors.Join(err, uploads.NoteAttempt(ctx, ref, status, err != nil)))
	}
	work(r, func(ctx context.Context, args upload.CompleteArgs) error {
		return step(ctx, args.Ref, schema.UploadCompleting, uploads.RunCompletion)
	})
	work(r, func(ctx context.Context, args upload.AbortSweepArgs) error {
		return step(ctx, args.Ref, schema.UploadAborting, uploads.RunAbortSweep)
	})
	work(r, func(ctx context.Context, args upload.DispatchArgs) error {
		return step(ctx, args.Ref, schema.UploadUploaded, bridge.dispatch)
	})
	work(r, func(ctx context.Context, args upload.FinalizeArgs) error {
		return step(ctx, args.Ref, schema.UploadFinalizing, func(ctx context.Context, ref upload.Ref) (time.Duration, error) {
			return 0, uploads.Finalize(ctx, ref)
		})
	})

	r.queue(upload.ClaimQueue, claimWorkers)
	work(r, bridge.claim)

	r.every(sweepInterval, "upload leases", uploads.SweepLeases)
	r.every(sweepInterval, "unattended uploads", uploads.Reconcile)
	r.every(sweepInterval, "staged uploads", uploads.DeleteExpiredPayloads)
}
