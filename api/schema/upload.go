package schema

import (
	"time"

	"github.com/google/uuid"
)

// The size of a folder upload's ZIP, and of each part of it but the last.
const (
	MaxPayloadBytes = 1 << 30
	PartBytes       = 16 << 20
)

// UploadStatus is where an upload is in its life. It only moves forward.
type UploadStatus string

// The statuses of an upload. The last five are terminal.
const (
	UploadUploading  UploadStatus = "uploading"
	UploadCompleting UploadStatus = "completing"
	UploadUploaded   UploadStatus = "uploaded"
	UploadScanning   UploadStatus = "scanning"
	UploadCopying    UploadStatus = "copying"
	UploadFinalizing UploadStatus = "finalizing"
	UploadAborting   UploadStatus = "aborting"
	UploadComplete   UploadStatus = "complete"
	UploadFailed     UploadStatus = "failed"
	UploadInfected   UploadStatus = "infected"
	UploadAbandoned  UploadStatus = "abandoned"
	UploadCancelled  UploadStatus = "cancelled"
)

// Terminal reports whether the upload has ended and freed its search.
func (s UploadStatus) Terminal() bool {
	switch s {
	case UploadComplete, UploadFailed, UploadInfected, UploadAbandoned, UploadCancelled:
		return true
	default:
		return false
	}
}

// Aborted reports whether an abort won: the upload is being cleaned up, or was.
func (s UploadStatus) Aborted() bool {
	return s == UploadAborting || s == UploadAbandoned || s == UploadCancelled
}

// ConflictPolicy says what happens to a file that the search already has.
type ConflictPolicy string

// The conflict policies.
const (
	SkipExisting     ConflictPolicy = "skip-existing"
	ReplaceAlways    ConflictPolicy = "replace-always"
	ReplaceIfDiffers ConflictPolicy = "replace-if-differs"
)

// Upload is the snapshot of a folder upload. Of two snapshots of one upload,
// the one with the higher Revision is the later.
type Upload struct {
	ID                    uuid.UUID      `json:"id"`
	Status                UploadStatus   `json:"status" enum:"uploading,completing,uploaded,scanning,copying,finalizing,aborting,complete,failed,infected,abandoned,cancelled"`
	Revision              int64          `json:"revision" doc:"Rises with every change to the snapshot."`
	ConflictPolicy        ConflictPolicy `json:"conflictPolicy" enum:"skip-existing,replace-always,replace-if-differs"`
	SizeBytes             int64          `json:"sizeBytes"`
	SHA256                string         `json:"sha256"`
	PartSize              int64          `json:"partSize"`
	PartCount             int32          `json:"partCount"`
	VerifiedParts         []int32        `json:"verifiedParts" doc:"The numbers of the parts that the server has checked, from 1, in order."`
	LeaseExpiresAt        *time.Time     `json:"leaseExpiresAt" doc:"Null once the upload is past uploading."`
	HeartbeatSeconds      int            `json:"heartbeatSeconds"`
	PartRequestMaxSeconds int            `json:"partRequestMaxSeconds" doc:"A client must cut off a part request that lasts longer."`
	Progress              Progress       `json:"progress"`
	Counts                *Counts        `json:"counts" doc:"Null until the upload has ended."`
	InfectedFiles         []string       `json:"infectedFiles" doc:"The first 100 infected paths. The report names all, with their signatures."`
	FailureReason         *string        `json:"failureReason" doc:"A stable code, a colon, and what to do."`
	DelayReason           string         `json:"delayReason,omitempty" doc:"Present while a fault on the server's side holds the upload up. The server keeps trying."`
	Scanner               string         `json:"scanner" doc:"The engine and signature set behind the verdicts, once there are any."`
	RetryOf               *uuid.UUID     `json:"retryOf"`
	BatchID               *uuid.UUID     `json:"batchId,omitempty" doc:"The batch that this upload is a step of. Progress and counts are this upload's alone."`
	BatchStep             int32          `json:"batchStep,omitempty"`
	CleanupNotBefore      *time.Time     `json:"cleanupNotBefore" doc:"While aborting, the search stays busy until shortly after this time."`
	CreatedBy             uuid.UUID      `json:"createdBy"`
	CreatedByName         string         `json:"createdByName"`
	CreatedAt             time.Time      `json:"createdAt"`
	CompletedAt           *time.Time     `json:"completedAt"`
}

// Progress counts files. It is absolute and never goes back.
type Progress struct {
	FilesScanned int32 `json:"filesScanned"`
	FilesWritten int32 `json:"filesWritten"`
	TotalFiles   int32 `json:"totalFiles"`
}

// Counts sums up a report. All but Missing add up to Total.
type Counts struct {
	Total     int `json:"total"`
	Copied    int `json:"copied"`
	Skipped   int `json:"skipped"`
	Replaced  int `json:"replaced"`
	Unmatched int `json:"unmatched"`
	Invalid   int `json:"invalid"`
	Infected  int `json:"infected"`
	Withheld  int `json:"withheld"`
	Missing   int `json:"missing" doc:"Studies that name a local file and have none."`
}

// NewUpload starts an upload, or retries an ended one.
type NewUpload struct {
	UploadID       uuid.UUID      `json:"uploadId" doc:"Chosen by the client, so that the request can be repeated."`
	SizeBytes      int64          `json:"sizeBytes" minimum:"1"`
	SHA256         string         `json:"sha256" pattern:"^[0-9a-fA-F]{64}$" patternDescription:"64 hex digits"`
	ConflictPolicy ConflictPolicy `json:"conflictPolicy,omitempty" enum:"skip-existing,replace-always,replace-if-differs" default:"skip-existing"`
	BatchID        *uuid.UUID     `json:"batchId,omitempty" doc:"Makes the upload a step of this batch."`
	BatchStep      int32          `json:"batchStep,omitempty" minimum:"1" doc:"The batch's next.step. Required with batchId."`
}

// PartDigest asks for a signature over one part.
type PartDigest struct {
	SHA256 string `json:"sha256" pattern:"^[0-9a-fA-F]{64}$" patternDescription:"64 hex digits"`
}

// SignedPart lets a client PUT exactly one part's bytes to the object store.
type SignedPart struct {
	URL             string            `json:"url"`
	RequiredHeaders map[string]string `json:"requiredHeaders" doc:"Content-Length is signed too, but HTTP clients set it themselves."`
	ExpiresAt       time.Time         `json:"expiresAt" doc:"The request must start before this time."`
	Upload          Upload            `json:"upload"`
}

// PartReceipt is what the object store answered to a part.
type PartReceipt struct {
	ETag string `json:"etag" minLength:"1" maxLength:"200"`
}

// Command identifies a cancel or an abandon, so that it can be repeated.
type Command struct {
	CommandID string `json:"commandId" minLength:"1" maxLength:"100"`
}
