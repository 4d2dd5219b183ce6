-- Organisations, their users and projects, and the event log.
--
-- The server connects as intake_server, or as a member of it. That role owns
-- nothing, so row-level security binds it: each transaction names one
-- organisation and sees no other's rows. Foreign keys include org_id, because
-- their checks ignore row-level security.

-- +goose Up

-- +goose StatementBegin
DO $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'intake_server') THEN
        CREATE ROLE intake_server;
    END IF;
END $$;
-- +goose StatementEnd

-- SECURITY DEFINER functions trust this schema, and before PostgreSQL 15 anyone may create in it.
REVOKE CREATE ON SCHEMA public FROM PUBLIC;
GRANT USAGE ON SCHEMA public TO intake_server;
ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
ALTER DEFAULT PRIVILEGES GRANT EXECUTE ON FUNCTIONS TO intake_server;

-- River migrates its own schema. Its rows hold ids only.
CREATE SCHEMA river;
GRANT USAGE ON SCHEMA river TO intake_server;
ALTER DEFAULT PRIVILEGES IN SCHEMA river GRANT SELECT, INSERT, UPDATE, DELETE ON TABLES TO intake_server;
ALTER DEFAULT PRIVILEGES IN SCHEMA river GRANT USAGE ON SEQUENCES TO intake_server;

CREATE FUNCTION schema_version() RETURNS bigint
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = public, pg_temp
AS $$ SELECT max(version_id) FROM goose_db_version $$;

-- ALTER ROLE takes no parameters, so the password is quoted here. It runs with its caller's rights.
-- +goose StatementBegin
CREATE FUNCTION set_server_password(password text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('ALTER ROLE intake_server LOGIN PASSWORD %L', password);
END $$;
-- +goose StatementEnd

CREATE FUNCTION current_org() RETURNS uuid LANGUAGE sql STABLE
AS $$ SELECT nullif(current_setting('intake.org_id', true), '')::uuid $$;

CREATE FUNCTION current_actor_id() RETURNS uuid LANGUAGE sql STABLE
AS $$ SELECT nullif(current_setting('intake.actor_id', true), '')::uuid $$;

CREATE FUNCTION current_actor() RETURNS text LANGUAGE sql STABLE
AS $$ SELECT coalesce(nullif(current_setting('intake.actor', true), ''), session_user::text) $$;

CREATE TABLE orgs (
    id         uuid PRIMARY KEY,
    seq        bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    name       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX orgs_name ON orgs (lower(name));

CREATE TABLE users (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    seq        bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    org_id     uuid NOT NULL DEFAULT current_org() REFERENCES orgs,
    name       text NOT NULL,
    email      text NOT NULL DEFAULT '',
    role       text NOT NULL CHECK (role IN ('admin', 'editor', 'member')),
    operator   boolean NOT NULL DEFAULT false,
    disabled   boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (org_id, id)
);
CREATE UNIQUE INDEX users_name ON users (org_id, lower(name));

-- Every credential: API tokens, browser sessions and one-time sign-in links.
CREATE TABLE tokens (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    seq        bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    org_id     uuid NOT NULL DEFAULT current_org(),
    user_id    uuid NOT NULL,
    kind       text NOT NULL CHECK (kind IN ('api', 'session', 'link')),
    name       text NOT NULL,
    hash       bytea NOT NULL UNIQUE,
    -- The API token that a session or link came from. Revoking it ends them too.
    parent_id  uuid,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    revoked_at timestamptz,
    UNIQUE (org_id, id),
    FOREIGN KEY (org_id, user_id) REFERENCES users (org_id, id),
    FOREIGN KEY (org_id, parent_id) REFERENCES tokens (org_id, id)
);
CREATE INDEX tokens_listed ON tokens (org_id, seq) WHERE kind = 'api';

CREATE TABLE projects (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    seq        bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    org_id     uuid NOT NULL DEFAULT current_org() REFERENCES orgs,
    name       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (org_id, id)
);
CREATE UNIQUE INDEX projects_name ON projects (org_id, lower(name));

CREATE TABLE project_members (
    seq        bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    org_id     uuid NOT NULL DEFAULT current_org(),
    project_id uuid NOT NULL,
    user_id    uuid NOT NULL,
    role       text NOT NULL CHECK (role IN ('designer', 'reader')),
    PRIMARY KEY (project_id, user_id),
    FOREIGN KEY (org_id, project_id) REFERENCES projects (org_id, id) ON DELETE CASCADE,
    FOREIGN KEY (org_id, user_id) REFERENCES users (org_id, id)
);

-- An event outlives its subject, so subject_id has no foreign key.
CREATE TABLE events (
    id         bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    org_id     uuid NOT NULL DEFAULT current_org() REFERENCES orgs,
    at         timestamptz NOT NULL DEFAULT clock_timestamp(),
    actor      text NOT NULL DEFAULT current_actor(),
    actor_id   uuid DEFAULT current_actor_id(),
    trace_id   text NOT NULL DEFAULT coalesce(current_setting('intake.trace_id', true), ''),
    action     text NOT NULL,
    subject_id uuid NOT NULL,
    detail     jsonb NOT NULL DEFAULT '{}' CHECK (jsonb_typeof(detail) = 'object')
);
CREATE INDEX events_by_org ON events (org_id, id);
CREATE INDEX events_by_subject ON events (subject_id, id);

ALTER TABLE orgs ENABLE ROW LEVEL SECURITY;
ALTER TABLE users ENABLE ROW LEVEL SECURITY;
ALTER TABLE tokens ENABLE ROW LEVEL SECURITY;
ALTER TABLE projects ENABLE ROW LEVEL SECURITY;
ALTER TABLE project_members ENABLE ROW LEVEL SECURITY;
ALTER TABLE events ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON orgs USING (id = (SELECT current_org()));
CREATE POLICY tenant ON users USING (org_id = (SELECT current_org()));
CREATE POLICY tenant ON tokens USING (org_id = (SELECT current_org()));
CREATE POLICY tenant ON projects USING (org_id = (SELECT current_org()));
CREATE POLICY tenant ON project_members USING (org_id = (SELECT current_org()));
CREATE POLICY tenant ON events USING (org_id = (SELECT current_org()));

GRANT SELECT, INSERT, UPDATE ON orgs, users, tokens TO intake_server;
GRANT SELECT, INSERT, UPDATE, DELETE ON projects, project_members TO intake_server;
-- Who and when come from the defaults, so no query can supply them.
GRANT SELECT, INSERT (org_id, action, subject_id, detail) ON events TO intake_server;

-- The two ways to look across organisations here. Each returns ids only.
-- Every request calls this one, and only PL/pgSQL keeps its plan from call to call.
-- +goose StatementBegin
CREATE FUNCTION org_of_token(token_hash bytea) RETURNS SETOF uuid
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = public, pg_temp
AS $$ BEGIN RETURN QUERY SELECT org_id FROM tokens WHERE hash = token_hash; END $$;
-- +goose StatementEnd

CREATE FUNCTION org_ids(after_seq bigint, most integer) RETURNS SETOF uuid
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = public, pg_temp
AS $$ SELECT id FROM orgs WHERE seq > after_seq ORDER BY seq LIMIT most $$;

-- A state machine is a table with a status column and these two triggers.

-- guard_transition refuses any move but those in its arguments, each written
-- 'from > to'. A new row moves from 'new'.
-- +goose StatementBegin
CREATE FUNCTION guard_transition() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    move text := coalesce(OLD.status, 'new') || ' > ' || NEW.status;
BEGIN
    IF NEW.status IS DISTINCT FROM OLD.status AND move <> ALL (TG_ARGV) THEN
        RAISE check_violation USING MESSAGE = format('illegal transition in %s: %s', TG_TABLE_NAME, move);
    END IF;
    RETURN NEW;
END $$;
-- +goose StatementEnd

-- log_transition appends the event '<first argument>.<status>'. Further
-- arguments name columns to copy into its detail.
-- +goose StatementBegin
CREATE FUNCTION log_transition() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.status IS DISTINCT FROM OLD.status THEN
        INSERT INTO events (org_id, action, subject_id, detail)
        SELECT NEW.org_id, TG_ARGV[0] || '.' || NEW.status, NEW.id,
               jsonb_strip_nulls(jsonb_build_object('from', OLD.status) || coalesce(jsonb_object_agg(camel_case(key), value), '{}'))
        FROM jsonb_each(to_jsonb(NEW))
        WHERE key = ANY (TG_ARGV[1:]);
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE FUNCTION camel_case(snake text) RETURNS text LANGUAGE sql IMMUTABLE
AS $$ SELECT left(snake, 1) || substr(replace(initcap(snake), '_', ''), 2) $$;
