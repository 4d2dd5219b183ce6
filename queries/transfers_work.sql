-- A transfer in a job's hands. After the claim, no row means that another job has taken over.

-- name: ClaimTransfer :one
-- No row means that it has moved on, or that another job holds it.
UPDATE transfers
SET claims = claims + 1, lapses = lapses + (lease_expires_at IS NOT NULL)::integer, lease_expires_at = now() + @lease::interval
WHERE id = @id AND status = @status AND coalesce(lease_expires_at <= now(), true)
RETURNING *;

-- name: RenewTransferLease :one
-- This also locks the row, so it begins each transaction of the holder.
UPDATE transfers SET lease_expires_at = now() + @lease::interval
WHERE id = @id AND status = @status AND claims = @claim AND lease_expires_at IS NOT NULL
RETURNING id;

-- name: ReleaseTransfer :exec
UPDATE transfers SET lease_expires_at = NULL WHERE id = @id AND claims = @claim;

-- name: IntendTransferMove :one
UPDATE transfers SET moving_from = @moving_from::text, moving_inode = @moving_inode::bigint WHERE id = @id AND claims = @claim RETURNING *;

-- name: DescribeTransferBag :exec
UPDATE transfers
SET files = @files, size_bytes = @size_bytes, unscanned = @unscanned, scanner = @scanner, bag_sha256 = @bag_sha256, content_sha256 = @content_sha256
WHERE id = @id AND claims = @claim;

-- name: AdvanceTransfer :one
-- Ends a job's work: the next status and the place where the content now is are committed together.
UPDATE transfers
SET status = @next, path = @path::text, materialized_at = coalesce(materialized_at, CASE WHEN @path::text <> '' THEN now() END),
    failure = @failure, failure_reason = @failure_reason,
    completed_at = CASE WHEN @next IN ('complete', 'failed', 'rejected') THEN now() END,
    moving_from = NULL, moving_inode = NULL, lease_expires_at = NULL, lapses = 0
WHERE id = @id AND status = @status AND claims = @claim
RETURNING *;

-- name: ListUnattendedTransfers :many
SELECT org_id::uuid, id::uuid FROM unattended_transfers(@patience::interval);

-- name: BeginTransferStep :exec
-- A step that is begun again, after a restart, takes with it those that had followed.
WITH undone AS (
    DELETE FROM transfer_steps later USING transfer_steps again
    WHERE again.transfer_id = @transfer_id AND again.round = @round AND again.kind = @kind
      AND later.transfer_id = @transfer_id AND later.seq > again.seq
), latest AS (
    UPDATE transfers SET step = @kind WHERE transfers.id = @transfer_id
)
INSERT INTO transfer_steps (transfer_id, round, kind, status, started_at)
VALUES (@transfer_id, @round, @kind, @status, CASE WHEN @status::text <> 'queued' THEN now() END)
ON CONFLICT (transfer_id, round, kind) DO UPDATE
SET status = excluded.status, started_at = excluded.started_at, ended_at = NULL, notes = '{}', bytes_done = 0, bytes_total = 0;

-- name: ReportTransferStep :exec
UPDATE transfer_steps SET bytes_done = @bytes_done, bytes_total = @bytes_total, notes = coalesce(@notes::text[], '{}')
WHERE transfer_id = @transfer_id AND kind = @kind AND ended_at IS NULL;

-- name: EndTransferStep :exec
UPDATE transfer_steps SET status = @status, notes = coalesce(@notes::text[], '{}') || notes, started_at = coalesce(started_at, now()), ended_at = now()
WHERE transfer_id = @transfer_id AND ended_at IS NULL;

-- name: AnnotateTransferStep :exec
-- Adds to the latest step, whether or not it has ended.
UPDATE transfer_steps SET notes = notes || @note::text
WHERE transfer_steps.id = (SELECT s.id FROM transfer_steps s WHERE s.transfer_id = @transfer_id ORDER BY s.seq DESC LIMIT 1);

-- name: ListTransferSteps :many
SELECT * FROM transfer_steps WHERE transfer_id = @transfer_id ORDER BY seq;
