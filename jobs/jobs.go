// Package jobs runs intake's background work on River: the workers, the
// sweeps beside them, and the server's end of the bridge to the agents. Each
// worker only calls a domain package, and any of them may run twice.
package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/intake/intake/db"
	"github.com/intake/intake/internal/crashpoint"
	"github.com/intake/intake/internal/tracing"
)

const (
	defaultWorkers = 16
	// jobTimeout is a backstop: each network call has its own, shorter timeout.
	// River rescues a crashed job only after it, so a domain that can't wait as
	// long has a reconciler.
	jobTimeout = 15 * time.Minute
	// lengthyTimeout is longer than any copy or scan. A crash is healed by the
	// domain's reconciler; River's rescue only tidies away the dead job's row.
	lengthyTimeout = 30 * 24 * time.Hour
	// stopTimeout is how long running jobs get at shutdown before they are cancelled.
	stopTimeout = 5 * time.Second
	maxBackoff  = 30 * time.Second
)

// Runner collects workers and schedules, then runs them.
type Runner struct {
	config river.Config
	sweeps []func(context.Context)
	log    *slog.Logger
}

// New returns a runner with no workers.
func New(log *slog.Logger) *Runner {
	r := &Runner{log: log, config: river.Config{
		Schema:  db.JobSchema,
		Workers: river.NewWorkers(),
		Queues:  map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: defaultWorkers}},
		Logger:  Quiet(log),

		FetchCooldown:        river.FetchCooldownMin, // someone is waiting on most jobs
		JobTimeout:           jobTimeout,
		RescueStuckJobsAfter: jobTimeout + time.Minute,
		SoftStopTimeout:      stopTimeout,
		RetryPolicy:          shortBackoff{},
		ReindexerSchedule:    river.NeverSchedule(), // only an index's owner may rebuild it
	}}
	r.config.Middleware = []rivertype.Middleware{river.WorkerMiddlewareFunc(r.traced)}
	return r
}

// Run works jobs until ctx ends and those that were running have stopped.
func (r *Runner) Run(ctx context.Context, d *db.DB) error {
	client, err := river.NewClient(d.JobDriver(), &r.config)
	if err == nil {
		err = client.Start(ctx)
	}
	if err != nil {
		return fmt.Errorf("start the job workers: %w", err)
	}
	var sweeping sync.WaitGroup
	for _, sweep := range r.sweeps {
		sweeping.Go(func() { sweep(ctx) })
	}
	<-client.Stopped()
	sweeping.Wait()
	return nil
}

// queue adds a queue, whose jobs don't wait behind any other's.
func (r *Runner) queue(name string, workers int) {
	r.config.Queues[name] = river.QueueConfig{MaxWorkers: workers}
}

// work adds the worker for a kind of job.
func work[Args river.JobArgs](r *Runner, do func(context.Context, Args) error) {
	river.AddWorker(r.config.Workers, river.WorkFunc(func(ctx context.Context, job *river.Job[Args]) error { return do(ctx, job.Args) }))
}

// workAtLength is work for a kind of job that may take hours.
func workAtLength[Args river.JobArgs](r *Runner, do func(context.Context, Args) error) {
	river.AddWorker(r.config.Workers, &lengthy[Args]{do: do})
}

type lengthy[Args river.JobArgs] struct {
	river.WorkerDefaults[Args]
	do func(context.Context, Args) error
}

func (lengthy[Args]) Timeout(*river.Job[Args]) time.Duration { return lengthyTimeout }

func (w lengthy[Args]) Work(ctx context.Context, job *river.Job[Args]) error {
	return w.do(ctx, job.Args)
}

// every runs a sweep at start-up, and then with a pause between two runs, on each
// server. River's periodic jobs would stop for as long as it has no leader,
// which is just when there is a crash to mend.
func (r *Runner) every(pause time.Duration, name string, sweep func(context.Context) error) {
	r.sweeps = append(r.sweeps, func(ctx context.Context) {
		for ctx.Err() == nil {
			run, span := tracing.Start(ctx, "sweep "+name)
			run, cancel := context.WithTimeout(run, jobTimeout)
			if err := span.End(sweep(run)); err != nil && ctx.Err() == nil {
				r.log.WarnContext(run, "a sweep failed", "sweep", name, "error", err)
			}
			cancel()
			select {
			case <-time.After(pause):
			case <-ctx.Done():
			}
		}
	})
}

// snooze turns a domain's "again after this long" into River's, which doesn't count as an attempt.
func snooze(again time.Duration, err error) error {
	if err == nil && again > 0 {
		return river.JobSnooze(again)
	}
	return err
}

// traced runs each job in the trace of whatever enqueued it, and logs its failure there.
func (r *Runner) traced(ctx context.Context, job *rivertype.JobRow, next func(context.Context) error) error {
	var metadata struct {
		Traceparent string `json:"traceparent"`
	}
	_ = json.Unmarshal(job.Metadata, &metadata) // without it, the job starts a trace
	ctx, span := tracing.Receive(ctx, metadata.Traceparent, "job "+job.Kind,
		slog.String("kind", job.Kind), slog.Int64("job", job.ID), slog.String("subject", strings.Join(job.Tags, ",")))
	crashpoint.At("job.fetched")
	err := next(ctx)
	crashpoint.At("job.worked")
	fault := err
	if ctx.Err() != nil || errors.Is(err, &river.JobSnoozeError{}) {
		fault = nil
	}
	if span.End(fault) != nil {
		r.log.WarnContext(ctx, "a job failed", "attempt", job.Attempt, "error", err)
	}
	return err
}

// shortBackoff retries within half a minute, where River would back off for
// days: most failures here are outages, and work should resume when they end.
type shortBackoff struct{}

func (shortBackoff) NextRetry(job *rivertype.JobRow) time.Time {
	wait := min(time.Second<<min(len(job.Errors), 8), maxBackoff)
	return time.Now().Add(wait/2 + rand.N(wait/2))
}

// Quiet keeps River's own chatter out of a log, but not its warnings.
func Quiet(log *slog.Logger) *slog.Logger { return slog.New(quiet{log.Handler()}) }

type quiet struct{ slog.Handler }

func (q quiet) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && q.Handler.Enabled(ctx, level)
}
