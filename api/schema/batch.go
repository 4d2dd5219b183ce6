package schema

import "github.com/google/uuid"

// MaxBatchFiles is how many files a batch, or a preview, may list.
const MaxBatchFiles = 100_000

// NewBatch lists every file of a folder that is to be uploaded.
type NewBatch struct {
	ConflictPolicy ConflictPolicy `json:"conflictPolicy,omitempty" enum:"skip-existing,replace-always,replace-if-differs" default:"skip-existing"`
	Files          []BatchFile    `json:"files" minItems:"1" maxItems:"100000"`
}

// BatchFile is a file of a folder, as its client has read it.
type BatchFile struct {
	Path      string `json:"path" maxLength:"4096" doc:"Relative to the inside of the folder. It must pass the path rules."`
	SizeBytes int64  `json:"sizeBytes" minimum:"0" maximum:"524288000"`
	SHA256    string `json:"sha256" pattern:"^[0-9a-fA-F]{64}$" patternDescription:"64 hex digits"`
}

// BatchStatus says whether a batch takes more uploads.
type BatchStatus string

// The statuses of a batch. One whose upload failed or was aborted stays open.
const (
	BatchOpen     BatchStatus = "open"
	BatchComplete BatchStatus = "complete"
	BatchInfected BatchStatus = "infected"
)

// Batch is one folder on its way to a search, in consecutive uploads that carry
// only what the search lacks. All-or-nothing holds for each upload, not for the batch.
type Batch struct {
	ID             uuid.UUID      `json:"id"`
	Status         BatchStatus    `json:"status" enum:"open,complete,infected"`
	ConflictPolicy ConflictPolicy `json:"conflictPolicy" enum:"skip-existing,replace-always,replace-if-differs"`
	TotalFiles     int            `json:"totalFiles"`
	DoneFiles      int            `json:"doneFiles" doc:"Files that a complete upload has dealt with."`
	DoneBytes      int64          `json:"doneBytes" doc:"The share of plan.sendBytes that complete uploads have carried."`
	DoneUploads    int32          `json:"doneUploads"`
	Plan           BatchPlan      `json:"plan"`
	Counts         Counts         `json:"counts" doc:"Of the combined report so far, in which a file that is still to come is withheld."`
	Next           *BatchStep     `json:"next,omitempty" doc:"Present while the batch is open. If one of its uploads is live, this is that upload's step."`
	LastUpload     *Upload        `json:"lastUpload,omitempty"`
}

// BatchPlan is what a whole batch takes, done and to come. It grows when an
// unchanged file turns out to be gone from the output folder.
type BatchPlan struct {
	UnchangedFiles int   `json:"unchangedFiles" doc:"Files that the search has by path and hash, which are neither sent nor scanned."`
	SendFiles      int   `json:"sendFiles"`
	SendBytes      int64 `json:"sendBytes" doc:"The size of all the ZIPs."`
	Uploads        int32 `json:"uploads"`
}

// BatchStep is one upload of a batch.
type BatchStep struct {
	Step           int32    `json:"step" doc:"From 1. An upload that doesn't complete leaves its step to the next."`
	Paths          []string `json:"paths" doc:"What its ZIP must hold. With no paths, send an empty ZIP."`
	UnchangedFiles int      `json:"unchangedFiles" doc:"How many more files the agent will confirm on disk."`
}
