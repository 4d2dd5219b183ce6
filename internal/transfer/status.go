package transfer

import (
	"context"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/db"
)

// The statuses of a row. The migration lists the moves between them.
const (
	retrieving = "retrieving"
	waiting    = "waiting"
	accepted   = "accepted"
	processing = "processing"
	rejecting  = "rejecting"
	failing    = "failing"
	complete   = "complete"
	rejected   = "rejected"
	failed     = "failed"
)

// The queues. A rename waits behind no copy, and neither a slow source nor a long scan holds up the other.
const (
	RetrievalQueue  = "transfer_retrieval"
	ProcessingQueue = "transfer_processing"
	MoveQueue       = "transfer_moves"
)

// statuses says of each status what users see, which step it begins, and in which queue its job waits.
var statuses = map[string]struct {
	public      schema.TransferStatus
	step, queue string
}{
	retrieving: {schema.TransferProcessing, stepRetrieve, RetrievalQueue},
	waiting:    {schema.TransferAwaitingApproval, stepApprove, ""},
	accepted:   {schema.TransferProcessing, stepCopy, MoveQueue},
	processing: {schema.TransferProcessing, stepCopy, ProcessingQueue},
	rejecting:  {schema.TransferProcessing, stepReject, MoveQueue},
	failing:    {schema.TransferProcessing, "", MoveQueue},
	complete:   {public: schema.TransferComplete},
	rejected:   {public: schema.TransferRejected},
	failed:     {public: schema.TransferFailed},
}

// The kinds of step.
const (
	stepRetrieve = "retrieve"
	stepApprove  = "approve"
	stepCopy     = "copy"
	stepUnpack   = "unpack"
	stepCheck    = "check"
	stepScan     = "scan"
	stepVerify   = "verify"
	stepStore    = "store"
	stepReject   = "reject"
)

// stepNames are matched by clients' scripts, so they never change.
var stepNames = map[string]string{
	stepRetrieve: "Retrieve transfer source",
	stepApprove:  "Approve transfer",
	stepCopy:     "Move to processing directory",
	stepUnpack:   "Extract archive",
	stepCheck:    "Check transfer structure",
	stepScan:     "Scan for viruses",
	stepVerify:   "Verify checksums",
	stepStore:    "Store bag",
	stepReject:   "Move to the rejected directory",
}

// AdvanceArgs is the job that takes a transfer out of one status. The SQL
// function unattended_transfers knows its kind and its fields.
type AdvanceArgs struct {
	OrgID      uuid.UUID `json:"orgId"`
	TransferID uuid.UUID `json:"transferId"`
	Status     string    `json:"status"`

	queue string
}

// Kind implements river.JobArgs.
func (AdvanceArgs) Kind() string { return "transfer_advance" }

// Subject implements db.Job.
func (a AdvanceArgs) Subject() uuid.UUID { return a.TransferID }

// InsertOpts implements river.JobArgsWithInsertOpts.
func (a AdvanceArgs) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: a.queue} }

// enqueue adds the job that a transfer's status calls for, if any.
func enqueue(ctx context.Context, tx *db.Tx, row db.Transfer) error {
	queue := statuses[row.Status].queue
	if queue == "" {
		return nil
	} else if row.Status == retrieving && inShared(row) != "" {
		queue = MoveQueue
	}
	return tx.Enqueue(ctx, AdvanceArgs{OrgID: row.OrgID, TransferID: row.ID, Status: row.Status, queue: queue})
}

// inShared returns where the content to retrieve is, if it need only be moved.
func inShared(row db.Transfer) string {
	if _, staged := stagingRoots[row.Source]; staged && row.Path == "" {
		return string(row.SourcePath)
	}
	return row.Path
}

// follow completes a move: it begins the new status's step, and enqueues its job.
func (s *Service) follow(ctx context.Context, tx *db.Tx, row db.Transfer) (schema.Transfer, error) {
	status := schema.StepQueued
	if row.Status == waiting {
		status = schema.StepWaiting
	}
	if err := beginStep(ctx, tx, row, statuses[row.Status].step, status); err != nil {
		return schema.Transfer{}, err
	}
	if err := enqueue(ctx, tx, row); err != nil {
		return schema.Transfer{}, err
	}
	return s.withSteps(ctx, tx, row.ID)
}

// beginStep completes the open step, if there is one, and begins another, if kind names one.
func beginStep(ctx context.Context, tx *db.Tx, row db.Transfer, kind string, status schema.StepStatus) error {
	if err := tx.EndTransferStep(ctx, db.EndTransferStepParams{TransferID: row.ID, Status: string(schema.StepComplete)}); err != nil || kind == "" {
		return err
	}
	return tx.BeginTransferStep(ctx, db.BeginTransferStepParams{TransferID: row.ID, Round: row.Round, Kind: kind, Status: string(status)})
}
