package reports

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/intake/intake/api/schema"
)

// Custody writes a document's custody record. Each row names the document, so
// that the records of several can be put in one sheet.
func Custody(w io.Writer, document schema.Document, events []schema.Event) error {
	var sha256 string
	if document.SHA256 != nil {
		sha256 = *document.SHA256
	}
	sheet := NewSheet(w, "at", "actor", "action", "detail", "trace_id", "document_id", "filename", "sha256")
	for _, event := range events {
		sheet.Row(event.At.UTC().Format(time.RFC3339Nano), event.Actor, event.Action, EventDetail(event), event.TraceID, document.ID.String(), document.Filename, sha256)
	}
	return sheet.Close()
}

// EventDetail writes an event's detail on one line, in the order of its names.
func EventDetail(event schema.Event) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(event.Detail)) {
		value := event.Detail[name]
		if number, ok := value.(float64); ok { // which would print as 1.048576e+08
			value = strconv.FormatFloat(number, 'f', -1, 64)
		}
		pairs = append(pairs, fmt.Sprintf("%s: %v", name, value))
	}
	return strings.Join(pairs, "; ")
}
