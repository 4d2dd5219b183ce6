package document

import (
	"context"
	"errors"
	"io"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/db"
	"github.com/intake/intake/internal/clamd"
	"github.com/intake/intake/internal/crashpoint"
	"github.com/intake/intake/internal/objectstore"
)

const scanActor = "scan"

// Scan streams an uploaded document to clamd, and applies the verdict. An outage
// is an error, and no verdict.
func (s *Service) Scan(ctx context.Context, ref Ref) error {
	defer s.scans.begin()()
	row, err := s.load(ctx, ref, scanActor)
	if err != nil || statusOf(row) != schema.DocumentUploaded || s.config.Scanner == nil {
		return db.IgnoreNoRow(err)
	}
	defer s.attend(ctx, ref)()

	var found finding
	bytes, err := s.read(ctx, row, func(bytes io.Reader) (err error) {
		found, err = s.askClamd(ctx, bytes)
		return err
	})
	if errors.Is(err, objectstore.ErrChanged) {
		found = altered
	} else if err != nil {
		return err
	}
	crashpoint.At("document.scan.answered")
	return s.db.InTenant(ctx, ref.as(scanActor), func(tx *db.Tx) error {
		_, err := applyVerdict(ctx, tx, ref, found, bytes)
		return err
	})
}

func (s *Service) askClamd(ctx context.Context, bytes io.Reader) (finding, error) {
	scanner, err := s.config.Scanner.Version(ctx) // each time, since clamd takes up new signatures by itself
	if err != nil {
		return finding{}, err
	}
	switch verdict, err := s.config.Scanner.Scan(ctx, bytes); {
	case err != nil:
		return finding{}, err
	case verdict.Clean():
		return finding{verdict: schema.VerdictClean, scanner: scanner}, nil
	case verdict.Status == clamd.Infected:
		return finding{verdict: schema.VerdictThreat, detail: verdict.Signature, scanner: scanner}, nil
	default:
		return finding{verdict: schema.VerdictUnscannable, detail: verdict.Reason, scanner: scanner}, nil
	}
}
