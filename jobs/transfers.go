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

// AddTransfers adds the jobs of transfers.
func (r *Runner) AddTransfers(transfers *transfer.Service, settings transfer.Settings) {
	river.AddWorker(r.config.Workers, &transferWorker{transfers: transfers})
	r.queue(transfer.RetrievalQueue, settings.TransferRetrievals)
	r.queue(transfer.ProcessingQueue, settings.TransferWorkers)
	r.queue(transfer.MoveQueue, moveWorkers)

	r.every(settings.TransferLease/5, "unattended transfers", transfers.Reconcile)
	r.every(6*settings.TransferLease, "shared directory", transfers.SweepDebris)
}
