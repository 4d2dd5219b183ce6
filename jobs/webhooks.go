package jobs

import (
	"context"
	"time"

	"github.com/intake/intake/internal/webhook"
)

// webhookWorkers are many, since each mostly waits for a receiver.
const webhookWorkers = 32

// AddWebhooks adds the job that sends deliveries.
func (r *Runner) AddWebhooks(webhooks *webhook.Service, sweepInterval time.Duration) {
	r.queue(webhook.Queue, webhookWorkers)
	work(r, func(ctx context.Context, args webhook.DeliverArgs) error { return snooze(webhooks.Deliver(ctx, args)) })
	r.every(sweepInterval, "unattended deliveries", webhooks.Reconcile)
}
