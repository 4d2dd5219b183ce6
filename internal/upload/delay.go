package upload

import (
	"context"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/db"
)

// delayReasons says, by status, what a failing job means to the uploader.
var delayReasons = map[schema.UploadStatus]string{
	schema.UploadCompleting: "the object store can't assemble the parts: it may be down or full",
	schema.UploadUploaded:   "the scanning agents can't be reached",
	schema.UploadFinalizing: "the report can't be stored: the object store may be down or full",
	schema.UploadAborting:   "the parts can't be cleared away: the object store may be down",
}

// NoteAttempt shows in the snapshot whether the job for a status has just
// failed. Faults are retried for as long as they last, and nobody should be left
// to watch that in silence.
func (s *Service) NoteAttempt(ctx context.Context, ref Ref, status schema.UploadStatus, failed bool) error {
	return s.db.InTenant(ctx, ref.as("job"), func(tx *db.Tx) error {
		return tx.SetDelayed(ctx, db.SetDelayedParams{ID: ref.UploadID, Status: status, Delayed: failed})
	})
}

func delayReason(row db.Upload) string {
	if row.DelayedIn == nil || *row.DelayedIn != string(row.Status) {
		return ""
	}
	return delayReasons[row.Status] + "; intake keeps trying, so tell the operator if this lasts"
}
