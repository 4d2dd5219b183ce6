package jobs

import (
	"context"

	"github.com/riverqueue/river"

	"github.com/intake/intake/internal/study"
)

// AddSuggestions adds the worker that reads unmatched files. One is enough, since
// a server reads one PDF at a time; searches take turns.
func (r *Runner) AddSuggestions(suggester *study.Suggester) {
	r.queue(study.SuggestQueue, 1)
	work(r, func(ctx context.Context, args study.SuggestArgs) error {
		more, err := suggester.Step(ctx, args)
		if err == nil && more {
			return river.JobSnooze(0)
		}
		return err
	})
}
