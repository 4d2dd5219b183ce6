-- name: CreateOrg :one
INSERT INTO orgs (id, name) VALUES (current_org(), @name) RETURNING *;

-- name: GetOrg :one
SELECT * FROM orgs WHERE id = current_org();

-- name: LockOrg :exec
-- Puts changes to users in a queue, so that two admins can't demote each other at once.
SELECT FROM orgs WHERE id = current_org() FOR NO KEY UPDATE;

-- name: ListOrgIDs :many
SELECT id::uuid FROM org_ids(@after::bigint, @most::integer) AS id;

-- name: CreateUser :one
INSERT INTO users (name, email, role, operator) VALUES (@name, @email, @role, @operator) RETURNING *;

-- name: GetUser :one
SELECT * FROM users WHERE id = @id;

-- name: ListUsers :many
SELECT * FROM users
WHERE seq > @after AND (@name::text = '' OR lower(name) = lower(@name))
ORDER BY seq LIMIT @most;

-- name: UpdateUser :one
UPDATE users SET email = @email, role = @role, operator = @operator, disabled = @disabled WHERE id = @id RETURNING *;

-- name: OrgHasAdmin :one
SELECT EXISTS (SELECT FROM users WHERE role = 'admin' AND NOT disabled);

-- name: GetFirstAdmin :one
SELECT * FROM users WHERE role = 'admin' AND NOT disabled ORDER BY operator DESC, seq LIMIT 1;
