package document

import (
	"context"
	"strings"

	"github.com/google/uuid"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/db"
	"github.com/intake/intake/internal/access"
)

// Review sends a document that could not be scanned back to the gate, or fails it.
func (s *Service) Review(ctx context.Context, scope access.Scope, id uuid.UUID, review schema.DocumentReview) (schema.Document, error) {
	reason := strings.TrimSpace(review.Reason)
	if reason == "" {
		return schema.Document{}, schema.Refuse(schema.CodeInvalidInput, "the reason is blank: say why, for the custody record")
	}
	row, err := db.Get(ctx, s.db, scope.Actor, func(tx *db.Tx) (db.Document, error) {
		row, err := inProject(ctx, scope, id, tx.LockDocument)
		if err != nil {
			return row, err
		}
		if statusOf(row) != schema.DocumentNeedsReview {
			return row, schema.Refuse(schema.CodeNotInReview, "this document is %s: only one that needs review can be rescanned or rejected", row.Status)
		}
		if err := tx.Record(ctx, "document.reviewed", id, db.Detail{"action": review.Action, "reason": reason}); err != nil {
			return row, err
		}
		if review.Action == schema.ReviewReject {
			return tx.RejectDocument(ctx, db.RejectDocumentParams{ID: id, FailureReason: "rejected: " + reason})
		}
		if row, err = tx.RescanDocument(ctx, id); err != nil {
			return row, err
		}
		return row, s.seekVerdict(ctx, tx, refOf(row))
	})
	if err != nil {
		return schema.Document{}, err
	}
	return s.show(ctx, scope, row)
}
