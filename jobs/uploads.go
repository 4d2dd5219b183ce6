package jobs

import (
	"context"
	"time"

	"github.com/intake/intake/internal/upload"
)

const claimWorkers = 8

type (
	leaseSweepArgs struct{}
	reconcileArgs  struct{}
	retentionArgs  struct{}
)

func (leaseSweepArgs) Kind() string { return "upload_lease_sweep" }
func (reconcileArgs) Kind() string  { return "upload_reconcile" }
func (retentionArgs) Kind() string  { return "upload_retention" }

// AddUploads adds the jobs of folder uploads.
func (r *Runner) AddUploads(uploads *upload.Service, bridge *Bridge, sweepInterval time.Duration) {
	work(r, func(ctx context.Context, args upload.CompleteArgs) error {
		return snooze(uploads.RunCompletion(ctx, args.Ref))
	})
	work(r, func(ctx context.Context, args upload.AbortSweepArgs) error {
		return snooze(uploads.RunAbortSweep(ctx, args.Ref))
	})
	work(r, func(ctx context.Context, args upload.DispatchArgs) error {
		return snooze(bridge.dispatch(ctx, args.Ref))
	})
	work(r, func(ctx context.Context, args upload.FinalizeArgs) error { return uploads.Finalize(ctx, args.Ref) })

	r.queue(upload.ClaimQueue, claimWorkers)
	work(r, bridge.claim)

	every[leaseSweepArgs](r, sweepInterval, uploads.SweepLeases)
	every[reconcileArgs](r, sweepInterval, uploads.Reconcile)
	every[retentionArgs](r, sweepInterval, uploads.DeleteExpiredPayloads)
}
