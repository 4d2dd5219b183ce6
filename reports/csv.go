// Package reports writes CSV files that people open in spreadsheets. It takes
// plain rows, and reads nothing itself.
package reports

import (
	"encoding/csv"
	"io"
	"strings"
)

// ContentType is the media type of every report.
const ContentType = "text/csv; charset=utf-8"

// Sheet writes RFC 4180 rows in UTF-8 with a byte-order mark, without which
// Excel misreads accents.
type Sheet struct {
	out *csv.Writer
	err error
}

// NewSheet starts a sheet with its header row.
func NewSheet(w io.Writer, header ...string) *Sheet {
	sheet := &Sheet{out: csv.NewWriter(w)}
	sheet.out.UseCRLF = true
	_, sheet.err = io.WriteString(w, "\ufeff")
	sheet.Row(header...)
	return sheet
}

// Row adds a row. A cell that a spreadsheet would run as a formula gets a
// leading apostrophe. Close reports any error.
func (s *Sheet) Row(cells ...string) {
	if s.err != nil {
		return
	}
	safe := make([]string, len(cells))
	for i, cell := range cells {
		if cell != "" && strings.ContainsRune("=+-@\t\r", rune(cell[0])) {
			cell = "'" + cell
		}
		safe[i] = cell
	}
	s.err = s.out.Write(safe)
}

// Close writes what is buffered, and returns the first error.
func (s *Sheet) Close() error {
	if s.err != nil {
		return s.err
	}
	s.out.Flush()
	return s.out.Error()
}
