package study

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"github.com/intake/intake/db"
	"github.com/intake/intake/internal/pdftext"
	"github.com/intake/intake/internal/suggest"
)

// SuggestQueue keeps the reading of PDFs from holding up other jobs.
const SuggestQueue = "suggestions"

// SuggestArgs asks for a search's suggestions to be brought up to date.
type SuggestArgs struct {
	OrgID    uuid.UUID `json:"orgId"`
	SearchID uuid.UUID `json:"searchId"`
}

// Kind names the job.
func (SuggestArgs) Kind() string { return "study_suggest" }

// Subject implements db.Job.
func (a SuggestArgs) Subject() uuid.UUID { return a.SearchID }

// InsertOpts puts the job in its own queue.
func (SuggestArgs) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: SuggestQueue} }

// wantSuggestions marks the search's suggestions as out of date, and enqueues the
// job that renews them.
func wantSuggestions(ctx context.Context, tx *db.Tx, searchID uuid.UUID) error {
	orgID, err := tx.WantSuggestions(ctx, searchID)
	if db.NoRow(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("ask for suggestions: %w", err)
	}
	return tx.Enqueue(ctx, SuggestArgs{OrgID: orgID, SearchID: searchID})
}

// reviveSuggestions enqueues the job again if it has gone quiet. River would take a
// quarter of an hour to miss a crashed job, and someone is waiting for this one.
func reviveSuggestions(ctx context.Context, tx *db.Tx, args SuggestArgs) error {
	if quiet, err := tx.ReviveSuggestionRun(ctx, args.SearchID); err != nil || quiet == 0 {
		return err
	}
	return tx.Enqueue(ctx, args)
}

// Suggester reads the files that no study names, and proposes studies for them.
type Suggester struct {
	db     *db.DB
	folder string
	reader *pdftext.Reader
	turn   time.Duration
}

// NewSuggester returns a Suggester for the output folder, which is "" on a server
// that doesn't have it mounted. It reads one search's files for turn at a time.
func NewSuggester(d *db.DB, outputFolder string, reader *pdftext.Reader, turn time.Duration) *Suggester {
	return &Suggester{db: d, folder: outputFolder, reader: reader, turn: turn}
}

// suggestRun is one turn at renewing a search's suggestions.
type suggestRun struct {
	*Suggester
	actor db.Actor
	db.GetSuggestionRunRow
	unmatched []db.ListFilesToSuggestRow
}

// Step takes one turn at a search, and reports whether it needs another. What
// each turn reads is kept, so a crash costs one file's work at most.
func (s *Suggester) Step(ctx context.Context, args SuggestArgs) (more bool, err error) {
	run := &suggestRun{Suggester: s, actor: db.System(args.OrgID, "suggestions")}
	err = s.db.InTenant(ctx, run.actor, func(tx *db.Tx) error { return run.load(ctx, tx, args.SearchID) })
	if db.NoRow(err) || err == nil && run.Done >= run.Wanted {
		return false, nil // the search is gone, or another job did the work
	} else if err != nil {
		return false, err
	}

	left, problem, err := run.readFiles(ctx)
	if err != nil || left > 0 {
		if err != nil && ctx.Err() == nil {
			problem = "the server's PDF reader failed, and will try again: its log has the cause"
		}
		return true, errors.Join(err, s.db.InTenant(ctx, run.actor, func(tx *db.Tx) error {
			_, err := run.report(ctx, tx, db.ReportSuggestionRunParams{FilesToRead: int32(left), Problem: problem})
			return err
		}))
	}
	made, err := run.propose(ctx)
	if err != nil {
		return false, err
	}
	return false, s.db.InTenant(ctx, run.actor, func(tx *db.Tx) error { return run.finish(ctx, tx, made, problem) })
}

func (r *suggestRun) load(ctx context.Context, tx *db.Tx, searchID uuid.UUID) (err error) {
	if r.GetSuggestionRunRow, err = tx.GetSuggestionRun(ctx, searchID); err != nil || r.Done >= r.Wanted {
		return err
	}
	files, err := tx.ListFilesToSuggest(ctx, searchID)
	if err != nil {
		return fmt.Errorf("list the files: %w", err)
	}
	// A study's second file is not its link, but is no stray either.
	plan, err := PlanLinks(ctx, tx, searchID, Change{})
	if err != nil {
		return err
	}
	r.unmatched = slices.DeleteFunc(files, func(file db.ListFilesToSuggestRow) bool { return len(plan.File(file.Path).Studies) > 0 })
	return nil
}

// propose compares the first pages of every unmatched file with the studies.
func (r *suggestRun) propose(ctx context.Context) (made db.SaveSuggestionsParams, err error) {
	made = db.SaveSuggestionsParams{SearchID: r.SearchID, Run: r.Wanted}
	if len(r.unmatched) == 0 {
		return made, nil
	}
	var studies []suggest.Study
	err = r.db.InTenant(ctx, r.actor, func(tx *db.Tx) error {
		return eachStudy(ctx, tx, r.SearchID, func(row *db.ListStudyIdentitiesRow) {
			studies = append(studies, suggest.Study{ID: row.ID, Title: row.Title, DOI: row.DOI, FirstAuthor: row.FirstAuthor, Year: orZero(row.Year)})
		})
	})
	if err != nil {
		return made, err
	}
	index := suggest.NewIndex(studies)
	for files := range slices.Chunk(r.unmatched, 200) {
		query := db.GetFirstPagesParams{SearchID: r.SearchID}
		for _, file := range files {
			query.Paths = append(query.Paths, file.Path)
		}
		texts, err := db.Get(ctx, r.db, r.actor, func(tx *db.Tx) ([]db.GetFirstPagesRow, error) { return tx.GetFirstPages(ctx, query) })
		if err != nil {
			return made, fmt.Errorf("fetch the files' text: %w", err)
		}
		for _, text := range texts {
			for _, proposal := range index.Propose(text.Pages) {
				made.StudyIds, made.Paths, made.Hashes = append(made.StudyIds, proposal.StudyID), append(made.Paths, text.Path), append(made.Hashes, text.SHA256)
				made.Reasons, made.Evidence = append(made.Reasons, string(proposal.Reason)), append(made.Evidence, proposal.Evidence)
			}
		}
	}
	return made, nil
}

// finish puts the run's suggestions in place of the older ones.
func (r *suggestRun) finish(ctx context.Context, tx *db.Tx, made db.SaveSuggestionsParams, problem string) error {
	if err := tx.LockSearch(ctx, r.SearchID); err != nil {
		return fmt.Errorf("wait for the search: %w", err)
	}
	if current, err := r.report(ctx, tx, db.ReportSuggestionRunParams{Finished: true, Problem: problem}); err != nil || !current {
		return err
	}
	if err := tx.SaveSuggestions(ctx, made); err != nil {
		return fmt.Errorf("save the suggestions: %w", err)
	}
	return tx.DeleteOlderSuggestions(ctx, db.DeleteOlderSuggestionsParams{SearchID: r.SearchID, Run: r.Wanted})
}

// report tells those who wait how the run stands, unless a later one has overtaken it.
func (r *suggestRun) report(ctx context.Context, tx *db.Tx, state db.ReportSuggestionRunParams) (current bool, err error) {
	state.SearchID, state.Run = r.SearchID, r.Wanted
	rows, err := tx.ReportSuggestionRun(ctx, state)
	if err != nil {
		return false, fmt.Errorf("record the run: %w", err)
	}
	return rows > 0, tx.Announce(ctx, r.SearchID)
}
