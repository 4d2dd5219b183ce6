package jobs

import (
	"context"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/db"
)

const mostListed = 100

// Of lists the latest jobs that work on one thing, newest first. River forgets a job a day after it has succeeded.
func Of(ctx context.Context, d *db.DB, subject uuid.UUID) ([]schema.Job, error) {
	found, err := d.Jobs().JobList(ctx, river.NewJobListParams().TagsAny(subject.String()).OrderBy(river.JobListOrderByID, river.SortOrderDesc).First(mostListed))
	if err != nil {
		return nil, err
	}
	listed := make([]schema.Job, len(found.Jobs))
	for i, job := range found.Jobs {
		listed[i] = schema.Job{ID: job.ID, Kind: job.Kind, State: string(job.State), Failures: len(job.Errors), CreatedAt: job.CreatedAt}
	}
	return listed, nil
}
