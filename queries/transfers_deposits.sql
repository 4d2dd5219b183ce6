-- name: CreateDeposit :one
INSERT INTO deposits (id, location_id, name, object_id) VALUES (@id, @location_id, @name, @object_id) RETURNING *;

-- name: GetDeposit :one
SELECT * FROM deposits WHERE id = @id;

-- name: TouchOpenDeposit :one
-- This locks the row, so a file arrives wholly before the deposit is finalized, or not at all.
UPDATE deposits SET updated_at = now() WHERE id = @id AND status = 'open' RETURNING *;

-- name: FinalizeDeposit :one
UPDATE deposits SET status = 'finalized', updated_at = now() WHERE id = @id AND status = 'open' RETURNING *;

-- name: ListOpenDepositsAmong :many
SELECT * FROM deposits WHERE id = ANY (@ids::uuid[]) AND status = 'open';
