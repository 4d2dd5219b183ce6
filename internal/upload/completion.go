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

// errClaimLost says that another worker has taken the completion over.
var errClaimLost = errors.New("the completion claim was taken over")

// completion is one worker's hold on a completing upload.
type completion struct {
	*Service
	actor db.Actor
	token uuid.UUID
	row   db.Upload
	parts []objectstore.Part
	// unanswered says that the store never answered a call, which may yet take effect.
	unanswered bool
}

// RunCompletion assembles an upload's parts, and lets a HEAD of the result decide
// what comes next. Like every job here, it returns how long to wait before
// running again, or zero when there is nothing left for it to do.
func (s *Service) RunCompletion(ctx context.Context, ref Ref) (again time.Duration, err error) {
	c := &completion{Service: s, actor: ref.as("completion"), token: uuid.New()}
	err = s.db.InTenant(ctx, c.actor, func(tx *db.Tx) error { return c.claim(ctx, tx, ref.UploadID) })
	if err == nil {
		if err = c.run(ctx); err == nil {
			return 0, nil
		}
		err = errors.Join(err, c.release(ctx))
	}
	if db.NoRow(err) || errors.Is(err, errClaimLost) {
		return s.againWhile(ctx, ref, schema.UploadCompleting)
	}
	return 0, err
}

func (c *completion) claim(ctx context.Context, tx *db.Tx, id uuid.UUID) (err error) {
	c.row, err = tx.ClaimCompletion(ctx, db.ClaimCompletionParams{ID: id, Token: c.token, Claim: c.timings.CompletionClaim})
	if err != nil {
		return err
	}
	parts, err := tx.ListVerifiedParts(ctx, id)
	for _, part := range parts {
		c.parts = append(c.parts, objectstore.Part{Number: part.Number, ETag: part.ETag, SHA256: part.SHA256})
	}
	return err
}

func (c *completion) run(ctx context.Context) error {
	crashpoint.At("upload.completion.claimed")
	call, cancel := c.storageCall(ctx)
	etag, refusal := c.store.CompleteMultipart(call, payloadKey(c.row), *c.row.MultipartID, c.parts)
	cancel()
	crashpoint.At("upload.completion.assembled")
	c.unanswered = refusal != nil && !errors.Is(refusal, objectstore.ErrNoSuchUpload) && !errors.Is(refusal, objectstore.ErrBadParts)

	// Stores report failure after succeeding, and success with no object.
	if err := c.renew(ctx); err != nil {
		return err
	}
	object, err := c.head(ctx, payloadKey(c.row))
	if err != nil {
		return fmt.Errorf("look for the assembled object: %w", err)
	}
	crashpoint.At("upload.completion.observed")
	fault := c.faultIn(object, etag)
	if fault != "" && c.unanswered {
		return fmt.Errorf("assemble the parts: %w", refusal)
	}
	return c.db.InTenant(ctx, c.actor, func(tx *db.Tx) error {
		if fault == "" {
			row, err := tx.RecordObject(ctx, db.RecordObjectParams{ID: c.row.ID, Token: c.token})
			return follow(ctx, tx, row, err)
		}
		row, err := tx.AbortCompletion(ctx, db.AbortCompletionParams{
			ID: c.row.ID, Token: c.token, PartRequestMax: c.timings.PartRequestMax,
			FailureReason: "completion-failed: " + fault + "; upload again",
		})
		return follow(ctx, tx, row, err)
	})
}

// faultIn says how object isn't this upload's payload, or "" if it is. etag is
// what the store gave for this very completion, if it gave one.
func (c *completion) faultIn(object *objectstore.Object, etag string) string {
	switch {
	case object == nil:
		return "the object store could not assemble the parts"
	case object.Size != c.row.SizeBytes:
		return "the assembled object has another size"
	case object.ContentType != payloadType:
		return "the assembled object has another content type"
	case object.ETag != objectstore.MultipartETag(c.parts) && (etag == "" || object.ETag != etag):
		return "the assembled object is not made of the verified parts"
	}
	for name, want := range identity(c.row) {
		if object.Metadata[name] != want {
			return "the assembled object belongs to another upload"
		}
	}
	return ""
}

func (c *completion) renew(ctx context.Context) error {
	held, err := db.Get(ctx, c.db, c.actor, func(tx *db.Tx) (int64, error) {
		return tx.RenewCompletion(ctx, db.RenewCompletionParams{ID: c.row.ID, Token: c.token, Claim: c.timings.CompletionClaim})
	})
	if err == nil && held == 0 {
		return errClaimLost
	}
	return err
}

// release lets the next attempt start without waiting for the claim to expire.
func (c *completion) release(ctx context.Context) error {
	ctx, cancel := detached(ctx)
	defer cancel()
	return c.db.InTenant(ctx, c.actor, func(tx *db.Tx) error {
		return tx.ReleaseCompletion(ctx, db.ReleaseCompletionParams{ID: c.row.ID, Token: c.token, Unanswered: c.unanswered})
	})
}

// againWhile asks for another run, one sweep interval on, if the upload is still in status.
func (s *Service) againWhile(ctx context.Context, ref Ref, status schema.UploadStatus) (time.Duration, error) {
	row, err := db.Get(ctx, s.db, ref.as("job"), func(tx *db.Tx) (db.Upload, error) { return tx.GetUpload(ctx, ref.UploadID) })
	switch {
	case err != nil && !db.NoRow(err):
		return 0, err
	case row.Status == status:
		return s.timings.SweepInterval, nil
	}
	return 0, nil
}

// detached gives a last write a moment of its own, so that a shutdown doesn't
// leave a claim to expire.
func detached(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
}
