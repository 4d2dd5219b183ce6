package document

import (
	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"github.com/intake/intake/db"
)

// Ref names a document in a job. The job acts in that one organisation.
type Ref struct {
	OrgID      uuid.UUID `json:"orgId"`
	DocumentID uuid.UUID `json:"documentId"`
}

func refOf(row db.Document) Ref { return Ref{OrgID: row.OrgID, DocumentID: row.ID} }

// Subject implements db.Job.
func (r Ref) Subject() uuid.UUID { return r.DocumentID }

func (r Ref) as(name string) db.Actor { return db.System(r.OrgID, name) }

// The jobs that move one document on. The SQL function unattended_documents knows their kinds.
type (
	// ScanArgs gets a verdict from clamd.
	ScanArgs struct{ Ref }
	// VerdictArgs acts on the verdicts that an outside scanner has sent.
	VerdictArgs struct{ Ref }
	// ExtractArgs indexes a usable document's text.
	ExtractArgs struct{ Ref }
)

// The queues keep long reads from holding up other jobs, and text from holding up verdicts.
const (
	GateQueue = "document_gate"
	TextQueue = "document_text"
)

// Kind implements river.JobArgs.
func (ScanArgs) Kind() string { return "document_scan" }

// Kind implements river.JobArgs.
func (VerdictArgs) Kind() string { return "document_verdict" }

// Kind implements river.JobArgs.
func (ExtractArgs) Kind() string { return "document_extract" }

// InsertOpts names the queue.
func (ScanArgs) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: GateQueue} }

// InsertOpts names the queue.
func (VerdictArgs) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: GateQueue} }

// InsertOpts names the queue.
func (ExtractArgs) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: TextQueue} }
