package upload

import (
	"context"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/db"
	"github.com/intake/intake/internal/wire"
)

// upholdAudits keeps an agent from undoing what an audit has found. Its signatures may be
// older than the rescan's, and one that doesn't ask for records keeps a damaged file as skipped.
func upholdAudits(ctx context.Context, tx *db.Tx, row db.Upload, results []wire.File) error {
	withheld, err := tx.ListWithheldFiles(ctx, row.SearchID)
	recorded, threats := map[string]string{}, map[string]string{} // hashes by path, and findings by hash
	for _, file := range withheld {
		recorded[file.Path] = file.SHA256
		if file.Fault == schema.FaultInfected {
			threats[file.SHA256] = file.Detail
		}
	}
	for i := range results {
		result := &results[i]
		hash, isWithheld := recorded[result.StoredPath]
		switch threat := threats[result.SHA256]; {
		case !result.Delivered():
		case threat != "":
			result.Outcome, result.Detail = schema.OutcomeInvalid, "an audit has withheld this very file, since "+threat
			result.ExistingUnsafe = !isWithheld // the record of a withheld file is what keeps the finding
		case isWithheld && result.Outcome == schema.OutcomeSkipped && result.SHA256 != hash:
			result.Outcome, result.Detail = schema.OutcomeInvalid, "the stored copy is damaged, and was kept: upload it with replace-always"
		}
	}
	return err
}
