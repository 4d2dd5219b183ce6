package transfer

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/db"
	"github.com/intake/intake/internal/crashpoint"
	"github.com/intake/intake/internal/wire"
)

const (
	// maxLapses ends a transfer that takes its server down each time it is tried.
	maxLapses      = 20
	reportInterval = time.Second
	releaseTimeout = 2 * time.Second
	maxNotes       = 100
	maxNoteBytes   = 2000
)

// errTakenOver stops a job whose lease has passed to another.
var errTakenOver = errors.New("another job has taken the transfer over")

// outageError says nothing of the transfer: its job is simply run again.
type outageError struct{ error }

func (e outageError) Unwrap() error { return e.error }

// job is one claim on a transfer. It may write only in a work folder of its own,
// and moves nothing until the database has confirmed that it still holds the claim.
type job struct {
	*Service
	row   db.Transfer
	actor db.Actor
	lease db.RenewTransferLeaseParams
	step  atomic.Pointer[progress]
}

// progress is what a running step has to report.
type progress struct {
	kind        string
	done, total atomic.Int64

	mu    sync.Mutex
	notes []string
	more  int // notes past maxNotes
}

// Advance does the work of a transfer's status, unless another job is doing it or has.
func (s *Service) Advance(ctx context.Context, args AdvanceArgs) error {
	if err := s.Ping(ctx); err != nil {
		return err
	}
	j := &job{Service: s, actor: db.System(args.OrgID, "transfers")}
	row, err := db.Get(ctx, s.db, j.actor, func(tx *db.Tx) (db.Transfer, error) {
		return tx.ClaimTransfer(ctx, db.ClaimTransferParams{ID: args.TransferID, Status: args.Status, Lease: s.config.TransferLease})
	})
	if db.NoRow(err) {
		return nil
	} else if err != nil {
		return err
	}
	crashpoint.At("transfer.claimed")
	j.row, j.lease = row, db.RenewTransferLeaseParams{ID: row.ID, Status: row.Status, Claim: row.Claims, Lease: s.config.TransferLease}
	j.step.Store(&progress{})

	held, lose := context.WithCancelCause(ctx)
	var renewal sync.WaitGroup
	renewal.Go(func() { j.renew(held, lose) })
	defer renewal.Wait()
	defer lose(nil)

	if err = j.run(held); err == nil || errors.Is(err, errTakenOver) || errors.Is(context.Cause(held), errTakenOver) {
		return nil
	}
	j.release(ctx)
	return err
}

func (j *job) run(ctx context.Context) error {
	var work func(context.Context) error
	switch j.row.Status {
	case rejecting, failing:
		return j.setAside(ctx)
	case retrieving:
		work = j.retrieve
	case accepted:
		work = j.take
	default:
		work = j.process
	}
	err := fmt.Errorf("the server stopped %d times during this step: ask the operator to read its log", j.row.Lapses)
	if j.row.Lapses < maxLapses {
		err = work(ctx)
	}
	if _, outage := errors.AsType[outageError](err); err == nil || outage || ctx.Err() != nil || j.Ping(ctx) != nil {
		return err
	}
	return j.fail(ctx, err)
}

// renew keeps the lease and reports progress. A renewal that fails is left to
// the next: work that goes on without a lease can commit nothing once it is taken over.
func (j *job) renew(ctx context.Context, lose context.CancelCauseFunc) {
	ticker := time.NewTicker(min(reportInterval, j.config.TransferLease/4))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if err := j.commit(ctx, nil); errors.Is(err, errTakenOver) {
				lose(errTakenOver)
			}
		}
	}
}

// release lets the next job start at once. If it fails, the lease runs out instead.
func (j *job) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	_ = j.db.InTenant(ctx, j.actor, func(tx *db.Tx) error {
		return tx.ReleaseTransfer(ctx, db.ReleaseTransferParams{ID: j.lease.ID, Claim: j.lease.Claim})
	})
}

// commit runs change, if there is one, in a transaction that first proves the claim and reports progress.
func (j *job) commit(ctx context.Context, change func(*db.Tx) error) error {
	err := j.db.InTenant(ctx, j.actor, func(tx *db.Tx) error {
		if _, err := tx.RenewTransferLease(ctx, j.lease); db.NoRow(err) {
			return errTakenOver
		} else if err != nil {
			return err
		}
		p := j.step.Load()
		report := db.ReportTransferStepParams{TransferID: j.lease.ID, Kind: p.kind, BytesDone: p.done.Load(), BytesTotal: p.total.Load(), Notes: p.said()}
		if err := tx.ReportTransferStep(ctx, report); err != nil || change == nil {
			return err
		}
		return change(tx)
	})
	if err != nil {
		return outageError{err}
	}
	return nil
}

// begin completes the running step and starts the next.
func (j *job) begin(ctx context.Context, kind string) (*progress, error) {
	next := &progress{kind: kind}
	err := j.commit(ctx, func(tx *db.Tx) error { return beginStep(ctx, tx, j.row, kind, schema.StepRunning) })
	j.step.Store(next)
	crashpoint.At("transfer.step.begun")
	return next, err
}

// advance ends the job's work: the transfer gets its next status, with its content at a path.
// before, if given, is part of the same transaction.
func (j *job) advance(ctx context.Context, next, at string, before func(*db.Tx) error) error {
	crashpoint.At("transfer.advancing")
	return j.commit(ctx, func(tx *db.Tx) error {
		if before != nil {
			if err := before(tx); err != nil {
				return err
			}
		}
		row, err := tx.AdvanceTransfer(ctx, db.AdvanceTransferParams{
			ID: j.row.ID, Status: j.row.Status, Claim: j.row.Claims, Next: next, Path: at, Failure: j.row.Failure, FailureReason: j.row.FailureReason,
		})
		if err == nil {
			_, err = j.follow(ctx, tx, row)
		}
		return err
	})
}

func (p *progress) note(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.notes) == maxNotes {
		p.more++
		return
	}
	p.notes = append(p.notes, wire.Cut(fmt.Sprintf(format, args...), maxNoteBytes))
}

func (p *progress) said() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	notes := p.notes[:len(p.notes):len(p.notes)]
	if p.more > 0 {
		notes = append(notes, fmt.Sprintf("and %d more", p.more))
	}
	return notes
}

// Reconcile enqueues a job for each transfer that has neither a job nor a lease:
// its job died with a process, or River gave up on it. A twin does no harm.
func (s *Service) Reconcile(ctx context.Context) error {
	due, err := s.db.Shared().ListUnattendedTransfers(ctx, s.config.TransferLease)
	for _, ids := range due {
		err = errors.Join(err, s.db.InTenant(ctx, db.System(ids.OrgID, "reconciler"), func(tx *db.Tx) error {
			row, err := tx.GetTransfer(ctx, ids.ID)
			if err != nil {
				return err
			}
			s.config.Log.InfoContext(ctx, "taking up an unattended transfer", "transfer", row.ID, "status", row.Status)
			return enqueue(ctx, tx, row)
		}))
	}
	return err
}
