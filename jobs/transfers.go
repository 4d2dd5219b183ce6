package jobs

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"github.com/intake/intake/internal/transfer"
)

const (
	moveWorkers = 8
	// transferTimeout is longer than any copy or scan. A crash is healed by the
	// transfer's lease; River's rescue only tidies away the dead job's row.
	transferTimeout = 30 * 24 * time.Hour
)

type transferWorker struct {
	river.WorkerDefaults[transfer.AdvanceArgs]
	transfers *transfer.Service
}

func (transferWorker) Timeout(*river.Job[transfer.AdvanceArgs]) time.Duration { return transferTimeout }

func (w transferWorker) Work(ctx context.Context, job *river.Job[transfer.AdvanceArgs]) error {
	return w.transfers.Advance(ctx, job.Args)
}

// AddTransfers adds the jobs of transfers, and returns their reconciler to be run
// beside them. It isn't a periodic job, since those wait for River to elect a
// leader after a crash, and that leader may be a server without transfers.
func (r *Runner) AddTransfers(transfers *transfer.Service, settings transfer.Settings) (reconcile func(context.Context) error) {
	river.AddWorker(r.config.Workers, &transferWorker{transfers: transfers})
	r.queue(transfer.RetrievalQueue, settings.TransferRetrievals)
	r.queue(transfer.ProcessingQueue, settings.TransferWorkers)
	r.queue(transfer.MoveQueue, moveWorkers)

	return func(ctx context.Context) error {
		for {
			if err := transfers.Reconcile(ctx); err != nil && ctx.Err() == nil {
				r.log.WarnContext(ctx, "could not look for unattended transfers", "error", err)
			}
			select {
			case <-time.After(settings.TransferLease / 5):
			case <-ctx.Done():
				return nil
			}
		}
	}
}
