package reports

import (
	"io"
	"strings"

	"github.com/intake/intake/api/schema"
)

// Upload writes the report of a folder upload.
func Upload(w io.Writer, rows []schema.ReportRow) error {
	sheet := NewUploadSheet(w)
	sheet.Add(rows)
	return sheet.Close()
}

// UploadSheet is the report of a folder upload, for rows that come in pages.
type UploadSheet struct{ *Sheet }

// NewUploadSheet starts one with its header.
func NewUploadSheet(w io.Writer) UploadSheet {
	return UploadSheet{NewSheet(w, "file_path", "normalized_path", "outcome", "study_id", "study_title", "detail")}
}

// Add writes rows.
func (s UploadSheet) Add(rows []schema.ReportRow) {
	for _, row := range rows {
		var ids, titles []string
		for _, study := range row.Studies {
			ids, titles = append(ids, study.ID.String()), append(titles, study.Title)
		}
		s.Row(row.Path, row.NormalizedPath, string(row.Outcome), strings.Join(ids, "; "), strings.Join(titles, "; "), row.Detail)
	}
}
