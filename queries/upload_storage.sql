-- The jobs that act on the object store: completion, the abort sweep and retention.

-- name: ClaimCompletion :one
UPDATE uploads SET completion_token = @token::uuid, completion_expires_at = now() + @claim::interval
WHERE id = @id AND status = 'completing' AND (completion_token IS NULL OR completion_expires_at <= now())
RETURNING *;

-- name: RenewCompletion :execrows
UPDATE uploads SET completion_expires_at = now() + @claim::interval
WHERE id = @id AND status = 'completing' AND completion_token = @token::uuid;

-- name: ReleaseCompletion :exec
UPDATE uploads
SET completion_token = NULL,
    completion_doubt_until = CASE WHEN @unanswered::boolean THEN completion_expires_at ELSE completion_doubt_until END
WHERE id = @id AND status = 'completing' AND completion_token = @token::uuid;

-- name: RecordObject :one
UPDATE uploads SET status = 'uploaded', revision = revision + 1, completion_token = NULL, claimable_at = now()
WHERE id = @id AND status = 'completing' AND completion_token = @token::uuid
RETURNING *;

-- name: AbortCompletion :one
UPDATE uploads
SET status = 'aborting', revision = revision + 1, completion_token = NULL, ends_as = 'abandoned', failure_reason = @failure_reason::text,
    cleanup_not_before = greatest(now(), latest_url_expires_at) + @part_request_max::interval
WHERE id = @id AND status = 'completing' AND completion_token = @token::uuid
  AND (completion_doubt_until IS NULL OR completion_doubt_until <= now())
RETURNING *;

-- name: ClaimSweep :one
UPDATE uploads SET sweep_token = @token::uuid, sweep_started_at = now(), sweep_expires_at = now() + @claim::interval
WHERE id = @id AND status = 'aborting' AND (sweep_token IS NULL OR sweep_expires_at <= now())
RETURNING *;

-- name: ReleaseSweep :exec
UPDATE uploads SET sweep_token = NULL WHERE id = @id AND status = 'aborting' AND sweep_token = @token::uuid;

-- name: RecordPresence :exec
-- Even a pass that has lost its claim may say so: it can only delay the end.
UPDATE uploads SET first_absent_at = NULL WHERE id = @id AND status = 'aborting';

-- name: RecordFirstAbsence :exec
-- It counts only if the whole pass came after the last moment at which a part could land.
UPDATE uploads SET first_absent_at = now()
WHERE id = @id AND status = 'aborting' AND sweep_token = @token::uuid
  AND first_absent_at IS NULL AND sweep_started_at >= cleanup_not_before;

-- name: EndAbort :execrows
UPDATE uploads SET status = ends_as, revision = revision + 1, sweep_token = NULL, counts = @counts, completed_at = now()
WHERE id = @id AND status = 'aborting' AND sweep_token = @token::uuid
  AND sweep_started_at >= first_absent_at + @gap::interval;

-- name: GetStagedPayload :one
SELECT * FROM staged_payloads WHERE id = @id;

-- name: ForgetStagedPayload :exec
DELETE FROM staged_payloads WHERE id = @id;

-- name: ListLapsedUploads :many
SELECT org_id::uuid, id::uuid FROM lapsed_uploads();

-- name: ListExpiredPayloads :many
SELECT org_id::uuid, id::uuid FROM expired_payloads(@retention::interval);

-- name: ListUnattendedUploads :many
SELECT org_id::uuid, id::uuid FROM unattended_uploads(@patience::interval);
