package upload

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/db"
	"github.com/intake/intake/internal/crashpoint"
	"github.com/intake/intake/internal/objectstore"
)

// RunAbortSweep makes one pass over an aborting upload. A part that was signed
// earlier can land after the abort, so the upload ends only when two passes, an
// interval apart and both after the last such part could land, find nothing.
func (s *Service) RunAbortSweep(ctx context.Context, ref Ref) (again time.Duration, err error) {
	actor, token := ref.as("abort-sweep"), uuid.New()
	row, err := db.Get(ctx, s.db, actor, func(tx *db.Tx) (db.Upload, error) {
		return tx.ClaimSweep(ctx, db.ClaimSweepParams{ID: ref.UploadID, Token: token, Claim: s.timings.CompletionClaim})
	})
	if db.NoRow(err) {
		return s.againWhile(ctx, ref, schema.UploadAborting)
	} else if err != nil {
		return 0, err
	}

	crashpoint.At("upload.abort.claimed")
	found, passErr := s.clear(ctx, row)
	crashpoint.At("upload.abort.observed")

	ctx, cancel := detached(ctx)
	defer cancel()
	var ended int64
	err = s.db.InTenant(ctx, actor, func(tx *db.Tx) (err error) {
		switch {
		case found:
			err = tx.RecordPresence(ctx, row.ID)
		case passErr == nil: // an error is no observation
			ended, err = tx.EndAbort(ctx, db.EndAbortParams{ID: row.ID, Token: token, Gap: s.timings.SweepInterval, Counts: &schema.Counts{}})
			if err == nil {
				err = tx.RecordFirstAbsence(ctx, db.RecordFirstAbsenceParams{ID: row.ID, Token: token})
			}
		}
		if err != nil {
			return err
		}
		return tx.ReleaseSweep(ctx, db.ReleaseSweepParams{ID: row.ID, Token: token})
	})
	if err = errors.Join(passErr, err); err != nil || ended > 0 {
		return 0, err
	}
	return s.timings.SweepInterval, nil
}

// clear removes what an aborted upload has in the store, and says if it saw
// anything. The whole pass has one timeout, which its claim outlasts.
func (s *Service) clear(ctx context.Context, row db.Upload) (found bool, err error) {
	ctx, cancel := s.storageCall(ctx)
	defer cancel()
	key := payloadKey(row)

	if row.MultipartID != nil {
		if err := s.store.AbortMultipart(ctx, key, *row.MultipartID); err != nil {
			return false, fmt.Errorf("abort the multipart upload: %w", err)
		}
		crashpoint.At("upload.abort.aborted")
		parts, err := s.store.ListParts(ctx, key, *row.MultipartID)
		if err != nil && !errors.Is(err, objectstore.ErrNoSuchUpload) {
			return false, fmt.Errorf("list the parts: %w", err)
		}
		found = len(parts) > 0
	}
	strays, err := s.abortMultiparts(ctx, key)
	found = found || strays
	if err != nil {
		return found, fmt.Errorf("abort stray multipart uploads: %w", err)
	}
	object, err := s.head(ctx, key)
	if err != nil || object == nil {
		return found, err
	}
	return true, s.store.Delete(ctx, key)
}
