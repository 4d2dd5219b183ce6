package reports

import (
	"io"
	"strings"

	"github.com/intake/intake/api/schema"
)

// Upload writes the report of a folder upload.
func Upload(w io.Writer, rows []schema.ReportRow) error {
	sheet := NewSheet(w, "file_path", "normalized_path", "outcome", "study_id", "study_title", "detail")
	for _, row := range rows {
		var ids, titles []string
		for _, study := range row.Studies {
			ids, titles = append(ids, study.ID.String()), append(titles, study.Title)
		}
		sheet.Row(row.Path, row.NormalizedPath, string(row.Outcome), strings.Join(ids, "; "), strings.Join(titles, "; "), row.Detail)
	}
	return sheet.Close()
}
