package document

import (
	"context"
	"time"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/db"
	"github.com/intake/intake/internal/audit"
)

// finding is a verdict on a document's pinned bytes.
type finding struct {
	verdict         schema.Verdict
	detail, scanner string
	// at is set on a verdict that a copy takes over from its source.
	at *time.Time
}

// content is what the server itself found in the pinned bytes. It is empty if they are gone.
type content struct {
	sha256, mimeType string
}

var altered = finding{verdict: schema.VerdictUnscannable, detail: audit.Changed.Detail}

// applyVerdict is the gate: the only way to stored, and into quarantine. It
// returns the verdict that prevailed. Applying one again changes nothing.
func applyVerdict(ctx context.Context, tx *db.Tx, ref Ref, found finding, bytes content) (schema.Verdict, error) {
	id := ref.DocumentID
	if err := tx.LockContent(ctx, bytes.sha256); err != nil {
		return "", err
	}
	if _, err := tx.LockDocument(ctx, id); err != nil { // so that no threat is kept between here and the move
		return "", err
	}
	if found.verdict != schema.VerdictThreat {
		threat, err := tx.KnownThreat(ctx, db.KnownThreatParams{ID: id, SHA256: bytes.sha256})
		if err == nil {
			found = finding{verdict: schema.VerdictThreat, detail: threat.Detail, scanner: threat.Scanner}
		} else if !db.NoRow(err) {
			return "", err
		}
	}
	switch found.verdict {
	case schema.VerdictClean:
		stored, err := tx.StoreDocument(ctx, db.StoreDocumentParams{ID: id, SHA256: bytes.sha256, MIMEType: bytes.mimeType, Scanner: found.scanner, ScannedAt: found.at})
		if err != nil {
			return found.verdict, db.IgnoreNoRow(err)
		}
		if err := mendTwins(ctx, tx, stored); err != nil {
			return "", err
		}
		return found.verdict, tx.Enqueue(ctx, ExtractArgs{ref})
	case schema.VerdictThreat:
		return found.verdict, tx.QuarantineDocuments(ctx, db.QuarantineDocumentsParams{
			ID: id, SHA256: bytes.sha256, MIMEType: bytes.mimeType, Detail: found.detail, Scanner: found.scanner,
			FailureReason: "infected: " + found.detail + " was found in this file, which is kept in quarantine",
		})
	default:
		return found.verdict, tx.HoldDocument(ctx, db.HoldDocumentParams{
			ID: id, SHA256: bytes.sha256, MIMEType: bytes.mimeType, Detail: found.detail, Scanner: found.scanner,
		})
	}
}
