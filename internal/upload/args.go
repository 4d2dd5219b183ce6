package upload

import (
	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/db"
	"github.com/intake/intake/internal/wire"
)

// Ref names an upload in a job. The job acts in that one organisation.
type Ref struct {
	OrgID    uuid.UUID `json:"orgId"`
	UploadID uuid.UUID `json:"uploadId"`
}

func refOf(row db.Upload) Ref { return Ref{OrgID: row.OrgID, UploadID: row.ID} }

// Subject implements db.Job.
func (r Ref) Subject() uuid.UUID { return r.UploadID }

func (r Ref) as(name string) db.Actor { return db.System(r.OrgID, name) }

// The jobs that move one upload on. The SQL function unattended_uploads knows their kinds.
type (
	// CompleteArgs assembles the parts into an object.
	CompleteArgs struct{ Ref }
	// AbortSweepArgs proves that an aborted upload has left nothing behind.
	AbortSweepArgs struct{ Ref }
	// DispatchArgs offers the upload to the agents until one claims it.
	DispatchArgs struct{ Ref }
	// FinalizeArgs links the studies and stores the report.
	FinalizeArgs struct{ Ref }
)

// ClaimArgs answers an agent's claim.
type ClaimArgs struct {
	wire.Claim
	ReplyTo string `json:"replyTo"`
}

// ClaimQueue keeps claims, which an agent is waiting on, clear of slow storage calls.
const ClaimQueue = "claims"

// Kind implements river.JobArgs.
func (CompleteArgs) Kind() string { return "upload_complete" }

// Kind implements river.JobArgs.
func (AbortSweepArgs) Kind() string { return "upload_abort_sweep" }

// Kind implements river.JobArgs.
func (DispatchArgs) Kind() string { return "upload_dispatch" }

// Kind implements river.JobArgs.
func (FinalizeArgs) Kind() string { return "upload_finalize" }

// Kind implements river.JobArgs.
func (ClaimArgs) Kind() string { return "upload_claim" }

// Subject implements db.Job.
func (a ClaimArgs) Subject() uuid.UUID { return a.UploadID }

// InsertOpts allows one attempt: an agent that gets no answer asks again.
func (ClaimArgs) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: ClaimQueue, MaxAttempts: 1}
}

// jobFor returns the job that an upload's status calls for, or nil.
func jobFor(row db.Upload) db.Job {
	switch ref := refOf(row); row.Status {
	case schema.UploadCompleting:
		return CompleteArgs{ref}
	case schema.UploadAborting:
		return AbortSweepArgs{ref}
	case schema.UploadUploaded, schema.UploadScanning, schema.UploadCopying:
		return DispatchArgs{ref}
	case schema.UploadFinalizing:
		return FinalizeArgs{ref}
	default:
		return nil
	}
}
