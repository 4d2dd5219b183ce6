-- An upload in an agent's hands, and its end.

-- name: LockUpload :one
SELECT sqlc.embed(uploads), now()::timestamptz AS now FROM uploads WHERE id = @id FOR NO KEY UPDATE;

-- name: HoldUploadAhead :one
-- One of this organisation's that has waited longer for its first agent. The lock
-- waits out a claim in progress, which may not have seen the upload that asks.
SELECT id FROM uploads
WHERE status = 'uploaded' AND (claimable_at, seq) < (@claimable_at::timestamptz, @seq::bigint)
LIMIT 1 FOR SHARE;

-- name: GetLongestWaitingUpload :one
SELECT * FROM uploads WHERE status = 'uploaded' ORDER BY claimable_at, seq LIMIT 1;

-- name: GrantClaim :one
-- A first claim, or a takeover, which leaves the status where it was.
UPDATE uploads
SET status = CASE status WHEN 'uploaded' THEN 'scanning' ELSE status END, revision = revision + 1,
    agent_id = @agent_id::text, claim_token = @token::text, claims = claims + 1,
    claimable_at = now() + @lease::interval, work_done = 0, progressed_at = now()
WHERE id = @id AND status IN ('uploaded', 'scanning', 'copying') AND claimable_at <= now() AND claims < @max_claims
RETURNING *;

-- name: RenewClaim :one
-- Time for which the lease had lapsed doesn't count as time without progress.
UPDATE uploads
SET status = CASE WHEN @copying::boolean THEN 'copying' ELSE status END, revision = revision + 1,
    files_scanned = greatest(files_scanned, @files_scanned::integer),
    files_written = greatest(files_written, @files_written::integer),
    files_total = greatest(files_total, @files_total::integer),
    progressed_at = CASE WHEN @work_done::bigint > work_done THEN now() ELSE progressed_at + greatest(now() - claimable_at, '0') END,
    work_done = greatest(work_done, @work_done::bigint),
    claimable_at = now() + @lease::interval
WHERE id = @id AND status IN ('scanning', 'copying') AND claim_token = @token::text
RETURNING sqlc.embed(uploads), (progressed_at <= now() - @max_stall::interval)::boolean AS stalled;

-- name: BeginFinalizing :one
UPDATE uploads
SET status = 'finalizing', revision = revision + 1, ends_as = @ends_as::text, failure_reason = @failure_reason, scanner = @scanner
WHERE id = @id AND status IN ('scanning', 'copying') AND claim_token = @token::text
RETURNING *;

-- name: FailProcessing :one
-- The server gives up on the agents. The revision shows that nothing has happened since it decided to.
UPDATE uploads
SET status = 'finalizing', revision = revision + 1, ends_as = 'failed', failure_reason = @failure_reason::text, claim_token = NULL
WHERE id = @id AND status IN ('uploaded', 'scanning', 'copying') AND revision = @revision
RETURNING *;

-- name: StoreResult :exec
INSERT INTO upload_results (upload_id, files) VALUES (@upload_id, @files);

-- name: GetResult :one
SELECT coalesce((SELECT files FROM upload_results WHERE upload_id = @upload_id), '[]')::jsonb;

-- name: EndFinalizing :execrows
UPDATE uploads
SET status = ends_as, revision = revision + 1, counts = @counts, infected_files = @infected_files, completed_at = now(),
    files_scanned = greatest(files_scanned, CASE WHEN ends_as = 'complete' THEN files_total END),
    files_written = greatest(files_written, @files_written::integer)
WHERE id = @id AND status = 'finalizing';

-- name: RetirePayload :exec
-- What an ended upload no longer needs goes, and its ZIP is handed to retention.
WITH result AS (DELETE FROM upload_results WHERE upload_results.upload_id = @upload_id)
INSERT INTO staged_payloads (upload_id, project_id, search_id) VALUES (@upload_id, @project_id, @search_id);

-- name: StoreReportRows :exec
INSERT INTO report_rows (upload_id, seq, path, normalized_path, outcome, studies, detail)
SELECT @upload_id, sqlc.arg(after)::bigint + r.n, r.row ->> 'path', r.row ->> 'normalizedPath', r.row ->> 'outcome', r.row -> 'studies', r.row ->> 'detail'
FROM jsonb_array_elements(@rows::jsonb) WITH ORDINALITY AS r (row, n);

-- name: ListReportRows :many
SELECT * FROM report_rows
WHERE upload_id = @upload_id AND seq > @after AND (@outcome::text = '' OR outcome = @outcome)
ORDER BY seq LIMIT @most;

-- name: SetDelayed :exec
UPDATE uploads SET delayed_in = CASE WHEN @delayed::boolean THEN status END, revision = revision + 1
WHERE id = @id AND status = @status AND (delayed_in IS NOT DISTINCT FROM status) <> @delayed::boolean;
