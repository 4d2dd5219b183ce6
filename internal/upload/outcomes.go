package upload

import (
	"context"
	"slices"
	"strings"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/db"
	"github.com/intake/intake/internal/access"
	"github.com/intake/intake/internal/pathkey"
	"github.com/intake/intake/internal/study"
	"github.com/intake/intake/internal/wire"
)

// Preview makes the report that an upload of these paths would get if every
// file were a clean PDF, by the same functions that finalizing uses.
func (s *Service) Preview(ctx context.Context, scope access.Scope, request schema.PreviewRequest) (schema.Preview, error) {
	files := make([]wire.File, 0, len(request.Files))
	var change study.Change
	for _, file := range request.Files {
		if pathkey.IsJunk(file.Path) {
			continue
		}
		if stored, err := pathkey.Stored(file.Path); err != nil {
			files = append(files, wire.File{Path: file.Path, Outcome: schema.OutcomeInvalid, Detail: err.Error()})
		} else {
			files = append(files, wire.File{Path: file.Path, Outcome: schema.OutcomeCopied, StoredPath: stored})
			change.Arriving = append(change.Arriving, stored)
		}
	}
	plan, err := db.Get(ctx, s.db, scope.Actor, func(tx *db.Tx) (*study.Plan, error) { return study.PlanLinks(ctx, tx, scope.SearchID, change) })
	if err != nil {
		return schema.Preview{}, err
	}
	preview := schema.Preview{Matched: []schema.PreviewRow{}, Unmatched: []schema.PreviewRow{}, Missing: []schema.PreviewRow{}, Invalid: []schema.PreviewRow{}}
	lists := map[schema.Outcome]*[]schema.PreviewRow{
		schema.OutcomeCopied: &preview.Matched, schema.OutcomeUnmatched: &preview.Unmatched,
		schema.OutcomeMissing: &preview.Missing, schema.OutcomeInvalid: &preview.Invalid,
	}
	for _, row := range reportRows(files, plan, true) {
		list := lists[row.Outcome]
		*list = append(*list, schema.PreviewRow{Path: row.Path, Studies: row.Studies, Detail: row.Detail})
	}
	return preview, nil
}

// reportRows returns a row for each file, then one for each missing study.
func reportRows(files []wire.File, plan *study.Plan, complete bool) []schema.ReportRow {
	rows := make([]schema.ReportRow, 0, len(files)+len(plan.Missing()))
	offered := make(map[string]schema.Outcome, len(files)) // by key
	for _, file := range files {
		row := schema.ReportRow{Path: file.Path, NormalizedPath: pathkey.Key(file.Path), Outcome: file.Outcome, Studies: []schema.StudyRef{}, Detail: file.Detail}
		offered[row.NormalizedPath] = file.Outcome
		// Where an upload didn't complete, only a file from an earlier one has studies.
		if match := plan.File(file.StoredPath); file.Delivered() && (complete || len(match.Studies) > 0) {
			explainMatch(&row, match)
		} else if file.Delivered() {
			row.Detail = sentences("in the output folder, but linked to no study, since the upload did not complete", row.Detail)
		}
		rows = append(rows, row)
	}
	for _, missing := range plan.Missing() {
		row := schema.ReportRow{Path: missing.Path, NormalizedPath: pathkey.Key(missing.Path), Outcome: schema.OutcomeMissing, Studies: []schema.StudyRef{missing.Study}}
		switch outcome, wasOffered := offered[row.NormalizedPath]; {
		case outcome == schema.OutcomeInvalid || outcome == schema.OutcomeInfected:
			row.Detail = "its file is " + string(outcome) + ": upload a good copy"
		case wasOffered && !complete:
			row.Detail = "its file was in this upload, which did not complete: upload it again"
		case wasOffered:
			row.Detail = "its file is here, but was unlinked from it by hand"
		case missing.Ambiguous:
			row.Detail = "its path ends like a file's, but not in just one way: link the two by hand, or give the study a longer path"
		default:
			row.Detail = "no file has this path: add the file and upload again, or correct the study's path"
		}
		rows = append(rows, row)
	}
	return rows
}

func explainMatch(row *schema.ReportRow, match study.FileMatch) {
	switch {
	case len(match.Studies) > 0:
		row.Studies = match.Studies
		if match.Ending != "" {
			row.Detail = sentences(row.Detail, "matched by the ending of its path with "+match.Ending)
		}
		return
	case match.Ambiguous:
		row.Detail = sentences(row.Detail, "its path ends like a study's, but not in just one way: link the two by hand")
	default:
		row.Detail = sentences(row.Detail, "no study names this file: link it to one, or add its path to the study list")
	}
	row.Outcome = schema.OutcomeUnmatched
}

func sentences(parts ...string) string {
	return wire.Cut(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; "), wire.MaxDetail)
}

// tally counts a report's rows, and lists its infected files.
func tally(rows []schema.ReportRow) (counts schema.Counts, infected []string) {
	infected = []string{}
	counters := map[schema.Outcome]*int{
		schema.OutcomeCopied: &counts.Copied, schema.OutcomeSkipped: &counts.Skipped, schema.OutcomeReplaced: &counts.Replaced,
		schema.OutcomeUnmatched: &counts.Unmatched, schema.OutcomeInvalid: &counts.Invalid, schema.OutcomeInfected: &counts.Infected,
		schema.OutcomeWithheld: &counts.Withheld, schema.OutcomeMissing: &counts.Missing,
	}
	for _, row := range rows {
		*counters[row.Outcome]++
		if row.Outcome == schema.OutcomeInfected {
			infected = append(infected, row.Path)
		}
	}
	counts.Total = len(rows) - counts.Missing
	return counts, infected
}
