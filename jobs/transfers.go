package jobs

import "github.com/intake/intake/internal/transfer"

const moveWorkers = 8

// AddTransfers adds the jobs of transfers.
func (r *Runner) AddTransfers(transfers *transfer.Service, settings transfer.Settings) {
	workAtLength(r, transfers.Advance)
	r.queue(transfer.RetrievalQueue, settings.TransferRetrievals)
	r.queue(transfer.ProcessingQueue, settings.TransferWorkers)
	r.queue(transfer.MoveQueue, moveWorkers)

	r.every(settings.TransferLease/5, "unattended transfers", transfers.Reconcile)
	r.every(6*settings.TransferLease, "shared directory", transfers.SweepDebris)
}
