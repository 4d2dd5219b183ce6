-- name: CreateLocation :one
INSERT INTO locations (name, path, preferred) VALUES (@name, @path, @preferred) RETURNING *;

-- name: GetLocation :one
SELECT * FROM locations WHERE id = @id AND removed_at IS NULL;

-- name: GetDefaultLocation :one
-- The last that was added as the default, or else the first of all.
SELECT * FROM locations WHERE removed_at IS NULL ORDER BY CASE WHEN preferred THEN -seq ELSE seq END LIMIT 1;

-- name: ListLocations :many
SELECT * FROM locations
WHERE removed_at IS NULL AND seq > @after AND (@name::text = '' OR lower(name) = lower(@name))
ORDER BY seq LIMIT @most;

-- name: RemoveLocation :one
UPDATE locations SET removed_at = now() WHERE id = @id AND removed_at IS NULL RETURNING *;
