package document

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/db"
	"github.com/intake/intake/internal/crashpoint"
)

const (
	sweepActor = "document-sweep"
	// settling outlasts any job or copy that could still be writing to an ended document's keys.
	settling = time.Hour
)

// Sweep ends the waits that have lasted too long, and deletes what ended documents have left.
func (s *Service) Sweep(ctx context.Context) error {
	return errors.Join(s.expirePending(ctx), s.timeOutVerdicts(ctx), s.purge(ctx))
}

func (s *Service) expirePending(ctx context.Context) error {
	due, err := s.db.Shared().ListOverdueDocuments(ctx, db.ListOverdueDocumentsParams{Status: string(schema.DocumentPending), Patience: s.config.DocumentExpiry})
	return forEach(due, err, func(ref Ref) error {
		return s.expire(ctx, ref.as(sweepActor), ref.DocumentID, "not-completed: its upload was never completed; add the file again")
	})
}

func (s *Service) expire(ctx context.Context, actor db.Actor, id uuid.UUID, reason string) error {
	return s.db.InTenant(ctx, actor, func(tx *db.Tx) error {
		return tx.ExpireDocument(ctx, db.ExpireDocumentParams{ID: id, FailureReason: reason})
	})
}

func (s *Service) timeOutVerdicts(ctx context.Context) error {
	patience := s.config.VerdictTimeout
	due, err := s.db.Shared().ListOverdueDocuments(ctx, db.ListOverdueDocumentsParams{Status: string(schema.DocumentUploaded), Patience: patience})
	return forEach(due, err, func(ref Ref) error {
		return s.db.InTenant(ctx, ref.as(sweepActor), func(tx *db.Tx) error {
			return tx.TimeOutDocument(ctx, db.TimeOutDocumentParams{ID: ref.DocumentID, Patience: patience, Detail: "no verdict came in time"})
		})
	})
}

// purge deletes an expired document's bytes, and a failed one's text. Quarantined bytes stay.
func (s *Service) purge(ctx context.Context) error {
	due, err := s.db.Shared().ListDocumentsToPurge(ctx)
	return forEach(due, err, func(ref Ref) error {
		row, err := s.load(ctx, ref, sweepActor)
		if err != nil {
			return err
		}
		key := textKey(row)
		if statusOf(row) == schema.DocumentExpired {
			key = rawKey(row)
		}
		crashpoint.At("document.purge.due")
		call, cancel := context.WithTimeout(ctx, s.config.StorageTimeout)
		defer cancel()
		if err := s.store.Purge(call, key); err != nil {
			return err
		}
		crashpoint.At("document.purge.deleted")
		return s.db.InTenant(ctx, ref.as(sweepActor), func(tx *db.Tx) error {
			return tx.FinishPurge(ctx, db.FinishPurgeParams{ID: row.ID, Settling: settling})
		})
	})
}

// Reconcile enqueues a job for each document whose own died with its process or
// was discarded. If the first was only slow, the two are safe side by side.
func (s *Service) Reconcile(ctx context.Context) error {
	err := errors.Join(reconcile[VerdictArgs](ctx, s), reconcile[ExtractArgs](ctx, s))
	if s.config.DocumentScanner == Clamd {
		err = errors.Join(err, reconcile[ScanArgs](ctx, s))
	}
	return err
}

func reconcile[Args interface {
	~struct{ Ref }
	db.Job
}](ctx context.Context, s *Service) error {
	kind := Args{}.Kind()
	due, err := s.db.Shared().ListUnattendedDocuments(ctx, db.ListUnattendedDocumentsParams{JobKind: kind, Patience: 3 * s.config.SweepInterval})
	return forEach(due, err, func(ref Ref) error {
		s.log.InfoContext(ctx, "taking up an unattended document", "document", ref.DocumentID, "job", kind)
		return s.db.InTenant(ctx, ref.as(sweepActor), func(tx *db.Tx) error { return tx.Enqueue(ctx, Args{ref}) })
	})
}

func (s *Service) attend(ctx context.Context, ref Ref) (stop func()) {
	return s.db.Attend(ctx, ref.as(sweepActor), s.config.SweepInterval, func(tx *db.Tx) error { return tx.AttendDocument(ctx, ref.DocumentID) })
}

func forEach[Row ~struct{ OrgID, ID uuid.UUID }](due []Row, err error, do func(Ref) error) error {
	return db.EachDue(due, err, func(orgID, id uuid.UUID) error { return do(Ref{OrgID: orgID, DocumentID: id}) })
}
