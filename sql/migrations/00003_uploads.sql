-- Folder uploads: the state machine, its parts and its report.

-- +goose Up

-- One folder on its way to a search, in consecutive uploads.
CREATE TABLE upload_batches (
    id              uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    org_id          uuid NOT NULL DEFAULT current_org(),
    search_id       uuid NOT NULL,
    conflict_policy text NOT NULL CHECK (conflict_policy IN ('skip-existing', 'replace-always', 'replace-if-differs')),
    digest          text NOT NULL, -- of its files' paths, sizes and hashes
    status          text NOT NULL DEFAULT 'open' CHECK (status IN ('open', 'complete', 'infected')),
    done_uploads    integer NOT NULL DEFAULT 0,
    -- Its latest upload with a report, which lists the studies that are missing.
    reported_by     uuid,
    missing         integer NOT NULL DEFAULT 0,
    created_by      uuid NOT NULL DEFAULT current_actor_id(),
    created_at      timestamptz NOT NULL DEFAULT now(),
    advanced_at     timestamptz NOT NULL DEFAULT now(),
    UNIQUE (org_id, id),
    UNIQUE (search_id, id),
    CONSTRAINT upload_batches_search FOREIGN KEY (org_id, search_id) REFERENCES searches (org_id, id) ON DELETE CASCADE,
    FOREIGN KEY (org_id, created_by) REFERENCES users (org_id, id)
);

CREATE TABLE batch_files (
    org_id        uuid NOT NULL DEFAULT current_org(),
    batch_id      uuid NOT NULL,
    seq           integer NOT NULL,
    path          text NOT NULL,
    size_bytes    bigint NOT NULL,
    sha256        text NOT NULL,
    unchanged     boolean NOT NULL, -- the search has it, so it is confirmed on disk and not sent
    done          boolean NOT NULL, -- a complete upload has dealt with it
    -- What an agent last said of it, if anything.
    result        text NOT NULL,
    result_detail text NOT NULL,
    -- Its row in the combined report.
    outcome       text NOT NULL CHECK (outcome IN ('copied', 'skipped', 'replaced', 'unmatched', 'invalid', 'infected', 'withheld')),
    studies       jsonb NOT NULL,
    detail        text NOT NULL,
    PRIMARY KEY (batch_id, seq),
    FOREIGN KEY (org_id, batch_id) REFERENCES upload_batches (org_id, id) ON DELETE CASCADE
);

CREATE TABLE uploads (
    id              uuid PRIMARY KEY,
    seq             bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    org_id          uuid NOT NULL DEFAULT current_org(),
    project_id      uuid NOT NULL,
    search_id       uuid NOT NULL,
    status          text NOT NULL DEFAULT 'uploading',
    revision        bigint NOT NULL DEFAULT 1,
    conflict_policy text NOT NULL CHECK (conflict_policy IN ('skip-existing', 'replace-always', 'replace-if-differs')),
    size_bytes      bigint NOT NULL CHECK (size_bytes > 0),
    sha256          text NOT NULL CHECK (sha256 ~ '^[0-9a-f]{64}$'),
    part_size       bigint NOT NULL CHECK (part_size > 0),
    part_count      integer NOT NULL GENERATED ALWAYS AS ((size_bytes + part_size - 1) / part_size) STORED,
    retry_of        uuid,
    batch_id        uuid,
    batch_step      integer NOT NULL DEFAULT 0 CHECK ((batch_step > 0) = (batch_id IS NOT NULL)),
    created_by      uuid NOT NULL DEFAULT current_actor_id(),
    created_by_name text NOT NULL DEFAULT current_actor(),
    created_at      timestamptz NOT NULL DEFAULT now(),

    -- The status whose job failed the last time that it ran, if any.
    delayed_in      text,

    -- uploading
    multipart_id          text,
    lease_expires_at      timestamptz NOT NULL,
    latest_url_expires_at timestamptz,
    verified_parts        integer[] NOT NULL DEFAULT '{}',

    -- completing
    completion_token       uuid,
    completion_expires_at  timestamptz,
    -- Until then, a completion call that got no answer may still take effect.
    completion_doubt_until timestamptz,

    -- aborting
    abort_command_id   text,
    cleanup_not_before timestamptz,
    sweep_token        uuid,
    sweep_started_at   timestamptz,
    sweep_expires_at   timestamptz,
    first_absent_at    timestamptz,

    -- uploaded, scanning, copying
    agent_id      text,
    claim_token   text,
    claims        integer NOT NULL DEFAULT 0,
    -- When an agent may next claim it: at once on arrival, then when the holder's lease lapses.
    claimable_at  timestamptz,
    -- The most work that the holder has reported, and when that last rose.
    work_done     bigint NOT NULL DEFAULT 0,
    progressed_at timestamptz,
    files_scanned integer NOT NULL DEFAULT 0,
    files_written integer NOT NULL DEFAULT 0,
    files_total   integer NOT NULL DEFAULT 0,

    -- The terminal status is decided on entering aborting or finalizing.
    ends_as        text,
    failure_reason text,
    scanner        text NOT NULL DEFAULT '',
    counts         jsonb,
    infected_files text[] NOT NULL DEFAULT '{}',
    completed_at   timestamptz,

    UNIQUE (org_id, id),
    CONSTRAINT uploads_search FOREIGN KEY (org_id, project_id, search_id) REFERENCES searches (org_id, project_id, id) ON DELETE CASCADE,
    FOREIGN KEY (org_id, created_by) REFERENCES users (org_id, id),
    FOREIGN KEY (org_id, retry_of) REFERENCES uploads (org_id, id),
    CONSTRAINT uploads_batch FOREIGN KEY (search_id, batch_id) REFERENCES upload_batches (search_id, id) ON DELETE CASCADE,
    CONSTRAINT ended_as_decided CHECK (CASE
        WHEN status = 'aborting' THEN coalesce(ends_as, '') IN ('abandoned', 'cancelled')
        WHEN status = 'finalizing' THEN coalesce(ends_as, '') IN ('complete', 'failed', 'infected')
        WHEN status IN ('complete', 'failed', 'infected', 'abandoned', 'cancelled') THEN status IS NOT DISTINCT FROM ends_as
        ELSE ends_as IS NULL END),
    CONSTRAINT ended_with_counts CHECK (
        (completed_at IS NOT NULL) = (status IS NOT DISTINCT FROM ends_as) AND (completed_at IS NULL) = (counts IS NULL))
);
CREATE UNIQUE INDEX one_live_upload_per_search ON uploads (search_id) WHERE completed_at IS NULL;
CREATE INDEX uploads_history ON uploads (search_id, seq);
CREATE INDEX uploads_retried ON uploads (retry_of) WHERE retry_of IS NOT NULL;
CREATE INDEX uploads_of_batch ON uploads (batch_id, seq) WHERE batch_id IS NOT NULL;
CREATE INDEX uploads_waiting ON uploads (org_id) WHERE status = 'uploaded';

CREATE TRIGGER guard_transition BEFORE INSERT OR UPDATE OF status ON uploads
FOR EACH ROW EXECUTE FUNCTION guard_transition(
    'new > uploading',
    'uploading > completing', 'uploading > aborting',
    'completing > uploaded', 'completing > aborting',
    'uploaded > scanning', 'uploaded > finalizing',
    'scanning > copying', 'scanning > finalizing',
    'copying > finalizing',
    'finalizing > complete', 'finalizing > failed', 'finalizing > infected',
    'aborting > abandoned', 'aborting > cancelled');

CREATE TRIGGER log_transition AFTER INSERT OR UPDATE OF status ON uploads
FOR EACH ROW EXECUTE FUNCTION log_transition('upload', 'search_id', 'failure_reason', 'counts');

-- +goose StatementBegin
CREATE FUNCTION guard_upload() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' THEN
        IF OLD.completed_at IS NULL THEN
            RAISE restrict_violation USING MESSAGE = 'an upload is in progress', CONSTRAINT = 'upload_in_progress';
        END IF;
        RETURN OLD;
    END IF;
    IF OLD.completed_at IS NOT NULL THEN
        RAISE check_violation USING MESSAGE = 'an ended upload never changes';
    ELSIF NEW.revision < OLD.revision OR NEW.status <> OLD.status AND NEW.revision = OLD.revision THEN
        RAISE check_violation USING MESSAGE = 'each move must raise the revision';
    ELSIF NEW.ends_as IS DISTINCT FROM OLD.ends_as AND OLD.ends_as IS NOT NULL THEN
        RAISE check_violation USING MESSAGE = 'how an upload ends is decided once';
    ELSIF NEW.files_scanned < OLD.files_scanned OR NEW.files_written < OLD.files_written THEN
        RAISE check_violation USING MESSAGE = 'progress never goes back';
    ELSIF (NEW.search_id, NEW.size_bytes, NEW.sha256, NEW.conflict_policy) <> (OLD.search_id, OLD.size_bytes, OLD.sha256, OLD.conflict_policy) THEN
        RAISE check_violation USING MESSAGE = 'the identity of an upload never changes';
    END IF;
    RETURN NEW;
END $$;
-- +goose StatementEnd

-- Deleting a search or a project cascades to here, so this guards those too.
CREATE TRIGGER guard_upload BEFORE UPDATE OR DELETE ON uploads
FOR EACH ROW EXECUTE FUNCTION guard_upload();

-- Any replica can serve a search's event stream: it listens, and reads the rows again.
-- +goose StatementBegin
CREATE FUNCTION announce_upload() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.revision IS DISTINCT FROM OLD.revision THEN
        PERFORM pg_notify('intake_changes', NEW.search_id::text);
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER announce_upload AFTER INSERT OR UPDATE OF revision ON uploads
FOR EACH ROW EXECUTE FUNCTION announce_upload();

CREATE TABLE upload_parts (
    org_id    uuid NOT NULL DEFAULT current_org(),
    upload_id uuid NOT NULL,
    number    integer NOT NULL CHECK (number > 0),
    sha256    text NOT NULL, -- as signed
    etag      text,          -- once verified
    PRIMARY KEY (upload_id, number),
    FOREIGN KEY (org_id, upload_id) REFERENCES uploads (org_id, id) ON DELETE CASCADE
);

-- The agent's per-file outcomes, from its finalize message until the report is committed.
CREATE TABLE upload_results (
    org_id    uuid NOT NULL DEFAULT current_org(),
    upload_id uuid PRIMARY KEY,
    files     jsonb NOT NULL,
    FOREIGN KEY (org_id, upload_id) REFERENCES uploads (org_id, id) ON DELETE CASCADE
);

CREATE TABLE report_rows (
    org_id          uuid NOT NULL DEFAULT current_org(),
    upload_id       uuid NOT NULL,
    seq             bigint NOT NULL,
    path            text NOT NULL,
    normalized_path text NOT NULL,
    outcome         text NOT NULL CHECK (outcome IN ('copied', 'skipped', 'replaced', 'unmatched', 'invalid', 'infected', 'withheld', 'missing')),
    studies         jsonb NOT NULL,
    detail          text NOT NULL,
    PRIMARY KEY (upload_id, seq),
    FOREIGN KEY (org_id, upload_id) REFERENCES uploads (org_id, id) ON DELETE CASCADE
);

-- A finished upload's ZIP, until retention deletes it. There is no key to the
-- upload, so that deleting a search doesn't orphan its ZIPs; a client may then use its id again.
CREATE TABLE staged_payloads (
    id          uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    org_id      uuid NOT NULL DEFAULT current_org() REFERENCES orgs,
    upload_id   uuid NOT NULL,
    project_id  uuid NOT NULL,
    search_id   uuid NOT NULL,
    finished_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX staged_payloads_by_age ON staged_payloads (finished_at);

ALTER TABLE upload_batches ENABLE ROW LEVEL SECURITY;
ALTER TABLE batch_files ENABLE ROW LEVEL SECURITY;
ALTER TABLE uploads ENABLE ROW LEVEL SECURITY;
ALTER TABLE upload_parts ENABLE ROW LEVEL SECURITY;
ALTER TABLE upload_results ENABLE ROW LEVEL SECURITY;
ALTER TABLE report_rows ENABLE ROW LEVEL SECURITY;
ALTER TABLE staged_payloads ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON upload_batches USING (org_id = (SELECT current_org()));
CREATE POLICY tenant ON batch_files USING (org_id = (SELECT current_org()));
CREATE POLICY tenant ON uploads USING (org_id = (SELECT current_org()));
CREATE POLICY tenant ON upload_parts USING (org_id = (SELECT current_org()));
CREATE POLICY tenant ON upload_results USING (org_id = (SELECT current_org()));
CREATE POLICY tenant ON report_rows USING (org_id = (SELECT current_org()));
CREATE POLICY tenant ON staged_payloads USING (org_id = (SELECT current_org()));

GRANT SELECT, INSERT, UPDATE ON upload_batches, batch_files, uploads, upload_parts TO intake_server;
GRANT SELECT, INSERT, DELETE ON upload_results, staged_payloads TO intake_server;
GRANT SELECT, INSERT ON report_rows TO intake_server;

-- Sweepers find due work across organisations through these, which return ids only.

CREATE TYPE due_row AS (org_id uuid, id uuid);

CREATE FUNCTION lapsed_uploads() RETURNS SETOF due_row
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = public, pg_temp
AS $$ SELECT org_id, id FROM uploads WHERE completed_at IS NULL AND status = 'uploading' AND lease_expires_at <= now() $$;

CREATE FUNCTION expired_payloads(retention interval) RETURNS SETOF due_row
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = public, pg_temp
AS $$ SELECT org_id, id FROM staged_payloads WHERE finished_at <= now() - retention ORDER BY finished_at LIMIT 1000 $$;

-- Live uploads that wait on the server and that no job is coming for. A job
-- that has been running for longer than patience may have died with its process.
-- +goose StatementBegin
CREATE FUNCTION unattended_uploads(patience interval) RETURNS SETOF due_row
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = public, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT u.org_id, u.id
    FROM uploads u
    WHERE u.completed_at IS NULL AND u.status <> 'uploading'
      AND (u.status NOT IN ('scanning', 'copying') OR u.claimable_at <= now())
      AND NOT EXISTS (
        SELECT FROM river.river_job j
        WHERE j.args ->> 'uploadId' = u.id::text
          AND j.kind = CASE u.status
                WHEN 'completing' THEN 'upload_complete'
                WHEN 'aborting' THEN 'upload_abort_sweep'
                WHEN 'finalizing' THEN 'upload_finalize'
                ELSE 'upload_dispatch' END
          AND j.state IN ('available', 'pending', 'retryable', 'running', 'scheduled')
          AND (j.state <> 'running' OR j.attempted_at > now() - patience));
END $$;
-- +goose StatementEnd

-- For a caller that knows that no server is running: frees at once what crashed
-- ones held, which would otherwise wait to expire. It needs the owner's rights.
-- +goose StatementBegin
CREATE FUNCTION release_crashed_work() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE uploads SET completion_token = NULL, sweep_token = NULL
    WHERE completed_at IS NULL AND (completion_token IS NOT NULL OR sweep_token IS NOT NULL);
    UPDATE river.river_job SET state = 'available', max_attempts = greatest(max_attempts, attempt + 1) WHERE state = 'running';
    DELETE FROM river.river_leader;
END $$;
-- +goose StatementEnd
REVOKE EXECUTE ON FUNCTION release_crashed_work FROM intake_server;
