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
-- An invitation is for one address.
UPDATE users
SET email = @email, role = @role, operator = @operator, disabled = @disabled,
    invited_until = CASE WHEN email = @email THEN invited_until END
WHERE id = @id RETURNING *;

-- name: OrgHasAdmin :one
SELECT EXISTS (SELECT FROM users WHERE role = 'admin' AND NOT disabled);

-- name: GetFirstAdmin :one
SELECT * FROM users WHERE role = 'admin' AND NOT disabled ORDER BY operator DESC, seq LIMIT 1;

-- name: FindUserByEmail :one
SELECT * FROM users WHERE folded_email(email) = folded_email(@email::text) ORDER BY disabled, seq LIMIT 1;

-- name: SetInvitation :one
-- A lifetime of zero withdraws it.
UPDATE users SET invited_until = now() + nullif(@lifetime::interval, '0') WHERE id = @id RETURNING *;

-- name: ListAccounts :many
SELECT org_id::uuid, id::uuid FROM accounts_of(@issuer::text, @subject::text, @email::text);

-- name: AcceptInvitation :execrows
-- No row means that it has been taken, withdrawn or has expired.
UPDATE users SET oidc_issuer = @issuer::text, oidc_subject = @subject::text, invited_until = NULL
WHERE id = @id AND invited_until > now() AND folded_email(email) = folded_email(@email::text);

-- name: ForgetSignOn :one
UPDATE users SET oidc_issuer = NULL, oidc_subject = NULL, invited_until = NULL WHERE id = @id RETURNING *;
