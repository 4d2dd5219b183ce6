package upload

import (
	"context"

	"github.com/google/uuid"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/db"
	"github.com/intake/intake/internal/crashpoint"
	"github.com/intake/intake/internal/tracing"
)

// SweepLeases aborts every upload whose client has been silent for a whole lease.
func (s *Service) SweepLeases(ctx context.Context) error {
	due, err := s.db.Shared().ListLapsedUploads(ctx)
	return db.EachDue(due, err, func(orgID, id uuid.UUID) error {
		return s.db.InTenant(ctx, db.System(orgID, "lease-sweep"), func(tx *db.Tx) error {
			row, err := tx.BeginAbort(ctx, db.BeginAbortParams{
				ID: id, EndsAs: string(schema.UploadAbandoned), PartRequestMax: s.timings.PartRequestMax,
				FailureReason: new("lease-expired: the server heard nothing from the client for too long; upload again"),
			})
			return follow(ctx, tx, row, err)
		})
	})
}

// Reconcile enqueues a job for each live upload that has neither a job nor a
// lease: its agent has gone quiet, its job died with a process, or River
// discarded it. A job that was only slow is safe beside its twin.
func (s *Service) Reconcile(ctx context.Context) error {
	due, err := s.db.Shared().ListUnattendedUploads(ctx, 2*s.timings.SweepInterval)
	return db.EachDue(due, err, func(orgID, id uuid.UUID) error {
		return s.db.InTenant(ctx, db.System(orgID, "reconciler"), func(tx *db.Tx) error {
			row, err := tx.GetUpload(ctx, id)
			if err != nil || jobFor(row) == nil {
				return err
			}
			s.log.InfoContext(ctx, "taking up an unattended upload", "upload", row.ID, "status", row.Status)
			return tx.Enqueue(tracing.Continue(ctx, row.Traceparent), jobFor(row))
		})
	})
}

// DeleteExpiredPayloads deletes the ZIPs of uploads that ended longer ago than
// the retention period.
func (s *Service) DeleteExpiredPayloads(ctx context.Context) error {
	due, err := s.db.Shared().ListExpiredPayloads(ctx, s.timings.StagingRetention)
	return db.EachDue(due, err, func(orgID, id uuid.UUID) error {
		actor := db.System(orgID, "retention")
		staged, err := db.Get(ctx, s.db, actor, func(tx *db.Tx) (db.StagedPayload, error) { return tx.GetStagedPayload(ctx, id) })
		if err != nil {
			return err
		}
		call, cancel := s.storageCall(ctx)
		defer cancel()
		key := stagingKey(staged.ProjectID, staged.SearchID, staged.UploadID)
		if _, err := s.abortMultiparts(call, key); err != nil {
			return err
		}
		if err := s.store.Delete(call, key); err != nil {
			return err
		}
		crashpoint.At("upload.retention.deleted")
		return s.db.InTenant(ctx, actor, func(tx *db.Tx) error { return tx.ForgetStagedPayload(ctx, id) })
	})
}
