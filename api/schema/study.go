package schema

import (
	"time"

	"github.com/google/uuid"
)

// Study is one record of a search's study list.
type Study struct {
	ID              uuid.UUID  `json:"id"`
	CustomID        string     `json:"customId"`
	Title           string     `json:"title"`
	Authors         []string   `json:"authors"`
	Year            *int32     `json:"year"`
	DOI             string     `json:"doi"`
	PDFRelativePath string     `json:"pdfRelativePath" doc:"The first file or web address that the study names, as the list spelled it."`
	PDFPaths        []string   `json:"pdfPaths" doc:"Every local file that the study names."`
	PDFURL          string     `json:"pdfUrl" doc:"Where its PDF is, or empty."`
	DeliveredPath   string     `json:"deliveredPath" doc:"The stored file that it links to, or empty."`
	DeliveredAt     *time.Time `json:"deliveredAt"`
}

// StudyRef names a study in a preview or a report.
type StudyRef struct {
	ID       uuid.UUID `json:"id"`
	CustomID string    `json:"customId"`
	Title    string    `json:"title"`
}

// StudyPath is a study that has a path.
type StudyPath struct {
	StudyRef
	PDFRelativePath string   `json:"pdfRelativePath"`
	PDFPaths        []string `json:"pdfPaths"`
	DeliveredPath   string   `json:"deliveredPath"`
}

// ImportResult says what a study list changed.
type ImportResult struct {
	ProjectID uuid.UUID `json:"projectId"`
	SearchID  uuid.UUID `json:"searchId"`
	Created   int       `json:"created"`
	Updated   int       `json:"updated"`
	Unchanged int       `json:"unchanged"`
}
