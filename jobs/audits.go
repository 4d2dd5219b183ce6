package jobs

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"github.com/intake/intake/internal/audit"
)

// auditWorkers lets one audit go on while another is in a very large bag.
const auditWorkers = 2

// AddAudits adds the job that carries audits on, and their schedule.
func (r *Runner) AddAudits(audits *audit.Service, sweepInterval time.Duration) {
	r.queue(audit.Queue, auditWorkers)
	workAtLength(r, func(ctx context.Context, args audit.TurnArgs) error {
		more, err := audits.Step(ctx, args)
		if more {
			return river.JobSnooze(0)
		}
		return err
	})
	r.every(sweepInterval, "due audits", audits.Schedule)
	r.every(sweepInterval, "unattended audits", audits.Reconcile)
}
