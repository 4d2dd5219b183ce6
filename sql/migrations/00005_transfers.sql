-- Transfers: where they may come from, their state machine and its visible steps.

-- +goose Up

-- A folder from which an organisation may submit. A removed one stays, for the transfers that name it.
CREATE TABLE locations (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    seq        bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    org_id     uuid NOT NULL DEFAULT current_org() CONSTRAINT locations_org REFERENCES orgs,
    name       text NOT NULL,
    path       text NOT NULL CHECK (path LIKE '/%' AND path NOT LIKE '%/'), -- with no link in it
    preferred  boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now(),
    removed_at timestamptz,
    UNIQUE (org_id, id)
);
CREATE UNIQUE INDEX locations_name ON locations (org_id, lower(name)) WHERE removed_at IS NULL;

-- The lock puts registrations in order, so two that overlap can't each miss the other.
-- +goose StatementBegin
CREATE FUNCTION guard_location() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = public, pg_temp AS $$
BEGIN
    PERFORM pg_advisory_xact_lock('locations'::regclass::oid::bigint);
    IF NEW.removed_at IS NULL AND EXISTS (
        SELECT FROM locations other
        WHERE other.org_id <> NEW.org_id AND other.removed_at IS NULL
          AND (starts_with(other.path || '/', NEW.path || '/') OR starts_with(NEW.path || '/', other.path || '/'))
    ) THEN
        RAISE exclusion_violation USING MESSAGE = 'the folder overlaps another organisation''s', CONSTRAINT = 'location_overlap';
    END IF;
    RETURN NEW;
END $$;
-- +goose StatementEnd

CREATE TRIGGER guard_location BEFORE INSERT OR UPDATE ON locations
FOR EACH ROW EXECUTE FUNCTION guard_location();

-- A SWORD deposit. Finalizing it creates the transfer of the same id. One that
-- another program staged has no location, and is entered as it is finalized.
CREATE TABLE deposits (
    id          uuid PRIMARY KEY,
    org_id      uuid NOT NULL DEFAULT current_org() REFERENCES orgs,
    location_id uuid,
    status      text NOT NULL DEFAULT 'open',
    name        text NOT NULL,
    object_id   text NOT NULL DEFAULT '',
    updated_at  timestamptz NOT NULL DEFAULT now(),
    FOREIGN KEY (org_id, location_id) REFERENCES locations (org_id, id)
);

CREATE TRIGGER guard_transition BEFORE INSERT OR UPDATE OF status ON deposits
FOR EACH ROW EXECUTE FUNCTION guard_transition('new > open', 'open > finalized');

CREATE TRIGGER log_transition AFTER INSERT OR UPDATE OF status ON deposits
FOR EACH ROW EXECUTE FUNCTION log_transition('deposit', 'name');

CREATE TABLE transfers (
    id                uuid PRIMARY KEY,
    seq               bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    org_id            uuid NOT NULL DEFAULT current_org() REFERENCES orgs,
    status            text NOT NULL DEFAULT 'retrieving',
    name              text NOT NULL,
    type              text NOT NULL,
    workflow          text NOT NULL,
    -- The base name that the content has, or will have, in every area but stored/.
    directory         text NOT NULL,
    archive           boolean NOT NULL,
    auto_approve      boolean NOT NULL,
    processing_config text NOT NULL CHECK (processing_config IN ('default', 'allow-unscannable')),
    accession         text NOT NULL,
    access_system_id  text NOT NULL,
    metadata_set_id   text NOT NULL,
    created_by_name   text NOT NULL DEFAULT current_actor(),
    created_at        timestamptz NOT NULL DEFAULT now(),
    idempotency_key   bytea,
    request_digest    bytea,

    -- source_path lies within the location, or else within the shared directory. A file's name can be any bytes.
    source      text NOT NULL CHECK (source IN ('location', 'sword', 'reingest', 'package')),
    location_id uuid,
    source_path bytea NOT NULL,
    reingest_of uuid,

    -- Where the content is, within the shared directory. Never where it is meant to go.
    path            text NOT NULL DEFAULT '',
    materialized_at timestamptz,
    -- A rename that may or may not have happened: what is moved, and its inode.
    moving_from     text,
    moving_inode    bigint,

    -- Each job that takes the transfer up counts a claim, and may change the row only while that claim is the last.
    claims           integer NOT NULL DEFAULT 0,
    lease_expires_at timestamptz,
    lapses           integer NOT NULL DEFAULT 0, -- leases that ran out in this status
    round            integer NOT NULL DEFAULT 1, -- rises with each resubmission
    step             text NOT NULL DEFAULT 'retrieve',

    failure        text CHECK (failure IN ('source', 'content', 'unscannable', 'infected', 'system')),
    failure_reason text NOT NULL DEFAULT '',
    -- Given out only once the bag is stored.
    package_id     uuid NOT NULL UNIQUE DEFAULT gen_random_uuid(),
    files          bigint NOT NULL DEFAULT 0,
    size_bytes     bigint NOT NULL DEFAULT 0,
    unscanned      bigint NOT NULL DEFAULT 0,
    scanner        text NOT NULL DEFAULT '',
    completed_at   timestamptz,
    hidden         boolean NOT NULL DEFAULT false,
    package_hidden boolean NOT NULL DEFAULT false,

    UNIQUE (org_id, id),
    UNIQUE (org_id, package_id),
    CONSTRAINT transfers_idempotency UNIQUE (org_id, idempotency_key),
    FOREIGN KEY (org_id, location_id) REFERENCES locations (org_id, id),
    FOREIGN KEY (org_id, reingest_of) REFERENCES transfers (org_id, package_id),
    CONSTRAINT source_is_named CHECK (
        (location_id IS NOT NULL) = (source = 'location') AND (reingest_of IS NOT NULL) = (source IN ('reingest', 'package'))),
    CONSTRAINT no_planned_path CHECK (path = '' OR materialized_at IS NOT NULL),
    CONSTRAINT content_is_in_place CHECK (path <> '' OR status NOT IN ('waiting', 'accepted', 'processing', 'complete')),
    CONSTRAINT failed_with_cause CHECK ((failure IS NOT NULL) = (status IN ('failing', 'failed'))),
    CONSTRAINT ended_with_time CHECK ((completed_at IS NOT NULL) = (status IN ('complete', 'failed', 'rejected')))
);
CREATE INDEX transfers_history ON transfers (org_id, seq);
CREATE INDEX transfers_live ON transfers (status, org_id, seq) WHERE completed_at IS NULL;
CREATE UNIQUE INDEX transfers_directory ON transfers (directory);

CREATE TRIGGER guard_transition BEFORE INSERT OR UPDATE OF status ON transfers
FOR EACH ROW EXECUTE FUNCTION guard_transition(
    'new > retrieving',
    'retrieving > waiting', 'retrieving > accepted', 'retrieving > failing',
    'waiting > accepted', 'waiting > rejecting',
    'accepted > processing', 'accepted > failing',
    'processing > complete', 'processing > failing',
    'rejecting > rejected',
    'failing > failed',
    'failed > retrieving');

CREATE TRIGGER log_transition AFTER INSERT OR UPDATE OF status ON transfers
FOR EACH ROW EXECUTE FUNCTION log_transition('transfer', 'name', 'failure');

-- +goose StatementBegin
CREATE FUNCTION guard_transfer() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF OLD.failure = 'infected' AND NEW.failure IS DISTINCT FROM 'infected' THEN
        RAISE check_violation USING MESSAGE = 'an infected transfer never returns';
    ELSIF OLD.status = 'complete' AND (NEW.path, NEW.package_id) <> (OLD.path, OLD.package_id) THEN
        RAISE check_violation USING MESSAGE = 'a stored package never changes';
    ELSIF NEW.status <> OLD.status THEN
        PERFORM pg_notify('intake_changes', NEW.id::text);
    END IF;
    RETURN NEW;
END $$;
-- +goose StatementEnd

CREATE TRIGGER guard_transfer BEFORE UPDATE ON transfers
FOR EACH ROW EXECUTE FUNCTION guard_transfer();

CREATE TABLE transfer_steps (
    id          uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    seq         bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    org_id      uuid NOT NULL DEFAULT current_org(),
    transfer_id uuid NOT NULL,
    round       integer NOT NULL,
    kind        text NOT NULL,
    status      text NOT NULL CHECK (status IN ('queued', 'running', 'waiting', 'complete', 'failed')),
    notes       text[] NOT NULL DEFAULT '{}',
    bytes_done  bigint NOT NULL DEFAULT 0,
    bytes_total bigint NOT NULL DEFAULT 0,
    created_at  timestamptz NOT NULL DEFAULT now(),
    started_at  timestamptz,
    ended_at    timestamptz CHECK ((ended_at IS NOT NULL) = (status IN ('complete', 'failed'))),
    UNIQUE (transfer_id, round, kind),
    FOREIGN KEY (org_id, transfer_id) REFERENCES transfers (org_id, id)
);

ALTER TABLE locations ENABLE ROW LEVEL SECURITY;
ALTER TABLE deposits ENABLE ROW LEVEL SECURITY;
ALTER TABLE transfers ENABLE ROW LEVEL SECURITY;
ALTER TABLE transfer_steps ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON locations USING (org_id = (SELECT current_org()));
CREATE POLICY tenant ON deposits USING (org_id = (SELECT current_org()));
CREATE POLICY tenant ON transfers USING (org_id = (SELECT current_org()));
CREATE POLICY tenant ON transfer_steps USING (org_id = (SELECT current_org()));

GRANT SELECT, INSERT, UPDATE ON locations, deposits, transfers TO intake_server;
GRANT SELECT, INSERT, UPDATE, DELETE ON transfer_steps TO intake_server;

-- Transfers that wait on the server, that nobody holds, and that no job is coming
-- for. A job that has run for longer than patience without a lease died with its process.
-- +goose StatementBegin
CREATE FUNCTION unattended_transfers(patience interval) RETURNS SETOF due_row
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = public, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT t.org_id, t.id
    FROM transfers t
    WHERE t.completed_at IS NULL AND t.status <> 'waiting' AND coalesce(t.lease_expires_at <= now(), true)
      AND NOT EXISTS (
        SELECT FROM river.river_job j
        WHERE j.kind = 'transfer_advance' AND j.args ->> 'transferId' = t.id::text AND j.args ->> 'status' = t.status
          AND j.state IN ('available', 'pending', 'retryable', 'running', 'scheduled')
          AND (j.state <> 'running' OR j.attempted_at > now() - patience));
END $$;
-- +goose StatementEnd
