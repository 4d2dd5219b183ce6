//go:build linux

package chaos

import (
	"maps"

	"github.com/google/uuid"

	"github.com/intake/intake/api/schema"
)

// checkBatch is for the combined report, which is the one that users are shown.
// The clients stop after one upload, so a batch's uploads are all tries of its first step.
func (k *checker) checkBatch(s *search, id uuid.UUID, tries []*upload) {
	batch, err := answer(k, func() (schema.Batch, error) { return k.api.Batch(k.ctx, s.ref, id) })
	if !k.expect(err == nil, nothingIsLost, "batch %s can't be read: %v", id, err) {
		return
	}
	rows := all(k, k.api.BatchOutcomes(k.ctx, s.ref, id, ""))
	k.checkCounts(id, &batch.Counts, rows)
	k.checkCombined(id, tries, rows)
}

// checkCombined holds a batch's rows against its uploads', which have been held against the disk.
func (k *checker) checkCombined(id uuid.UUID, tries []*upload, rows []schema.ReportRow) {
	due, said := map[string]schema.Outcome{}, map[string]schema.Outcome{}
	for path := range tries[0].files {
		due[path] = schema.OutcomeWithheld
	}
	for _, up := range tries {
		for path, outcome := range up.reported {
			if written := due[path] == schema.OutcomeCopied || due[path] == schema.OutcomeReplaced; !written || outcome == schema.OutcomeUnmatched {
				due[path] = outcome
			}
		}
	}
	for _, row := range rows {
		if row.Outcome != schema.OutcomeMissing {
			said[row.Path] = row.Outcome
		}
	}
	k.expect(maps.Equal(said, due), reportsAreTrue, "batch %s reports %v, and its uploads come to %v", id, said, due)
}
