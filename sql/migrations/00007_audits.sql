-- Audits of what is stored, and the damage that they find.

-- +goose Up

CREATE TABLE audits (
    id              uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    seq             bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    org_id          uuid NOT NULL DEFAULT current_org() CONSTRAINT audits_org REFERENCES orgs,
    project_id      uuid, -- null for the whole organisation
    rescan          boolean NOT NULL,
    status          text NOT NULL DEFAULT 'running',
    -- How far it has come: the kind in hand, and the last of that kind to be checked.
    kind            text NOT NULL DEFAULT 'pdf' CHECK (kind IN ('pdf', 'document', 'bag')),
    after_seq       bigint NOT NULL DEFAULT 0,
    pdfs            bigint NOT NULL DEFAULT 0,
    documents       bigint NOT NULL DEFAULT 0,
    bags            bigint NOT NULL DEFAULT 0,
    unchecked       bigint NOT NULL DEFAULT 0,
    problems        text[] NOT NULL DEFAULT '{}',
    damaged         bigint NOT NULL DEFAULT 0,
    scanner         text NOT NULL DEFAULT '',
    created_by_name text NOT NULL DEFAULT current_actor(),
    created_at      timestamptz NOT NULL DEFAULT now(),
    attended_at     timestamptz NOT NULL DEFAULT now(),
    completed_at    timestamptz CHECK ((completed_at IS NOT NULL) = (status = 'complete')),
    CONSTRAINT audits_project FOREIGN KEY (org_id, project_id) REFERENCES projects (org_id, id) ON DELETE CASCADE
);
CREATE INDEX audits_listed ON audits (org_id, seq);
CREATE INDEX audits_running ON audits (org_id) WHERE completed_at IS NULL;

CREATE TRIGGER guard_transition BEFORE INSERT OR UPDATE OF status ON audits
FOR EACH ROW EXECUTE FUNCTION guard_transition('new > running', 'running > complete');

CREATE TRIGGER log_transition AFTER INSERT OR UPDATE OF status ON audits
FOR EACH ROW EXECUTE FUNCTION log_transition('audit', 'project_id', 'rescan', 'pdfs', 'documents', 'bags', 'unchecked', 'damaged');

-- A PDF, a document or a bag that is withheld now. Mending it deletes the row; the events keep its history.
CREATE TABLE damage (
    id           uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    seq          bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    org_id       uuid NOT NULL DEFAULT current_org(),
    project_id   uuid,
    search_id    uuid,
    document_id  uuid,
    transfer_id  uuid,
    subject_id   uuid NOT NULL GENERATED ALWAYS AS (coalesce(search_id, document_id, transfer_id)) STORED,
    name         text NOT NULL, -- a PDF's stored path, a document's file name or a transfer's name
    fault        text NOT NULL CHECK (fault IN ('changed', 'missing', 'infected')),
    detail       text NOT NULL,
    -- What search_files.linkable was, which is false for as long as the PDF is withheld.
    was_linkable boolean NOT NULL DEFAULT false,
    found_at     timestamptz NOT NULL DEFAULT now(),
    dismissed_at timestamptz,
    CHECK (num_nonnulls(search_id, document_id, transfer_id) = 1),
    FOREIGN KEY (org_id, search_id) REFERENCES searches (org_id, id) ON DELETE CASCADE,
    FOREIGN KEY (search_id, name) REFERENCES search_files (search_id, path) ON DELETE CASCADE,
    FOREIGN KEY (org_id, document_id) REFERENCES documents (org_id, id),
    FOREIGN KEY (org_id, transfer_id) REFERENCES transfers (org_id, id)
);
CREATE UNIQUE INDEX damage_once ON damage (subject_id, md5(name)); -- a document's name may be too long for an index
CREATE INDEX damage_of_file ON damage (search_id, name) WHERE search_id IS NOT NULL;
CREATE INDEX damage_listed ON damage (org_id, seq);

INSERT INTO damage (org_id, project_id, document_id, name, fault, detail, found_at)
SELECT org_id, project_id, id, filename, 'changed', 'the stored file is no longer the one that arrived', altered_at
FROM documents WHERE usable AND altered_at IS NOT NULL;

-- The file that a study linked to until that was withheld. The link returns with the file.
ALTER TABLE studies ADD COLUMN withheld_path text CHECK (withheld_path IS NULL OR delivered_path IS NULL);

-- A later document with the same SHA-256, whose bytes stand in for this one's.
ALTER TABLE documents ADD COLUMN mended_by uuid, ADD FOREIGN KEY (org_id, mended_by) REFERENCES documents (org_id, id);
CREATE INDEX documents_mended ON documents (org_id, mended_by) WHERE mended_by IS NOT NULL;

-- The SHA-256 of the bag's tag manifest, which covers every other file, and one of its content's
-- paths and hashes. A bag that was stored without them gets the first from its first audit.
ALTER TABLE transfers ADD COLUMN bag_sha256 text NOT NULL DEFAULT '', ADD COLUMN content_sha256 text NOT NULL DEFAULT '';

CREATE INDEX search_files_audited ON search_files (org_id, seq);
CREATE INDEX documents_audited ON documents (org_id, seq) WHERE usable;

ALTER TABLE audits ENABLE ROW LEVEL SECURITY;
ALTER TABLE damage ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON audits USING (org_id = (SELECT current_org()));
CREATE POLICY tenant ON damage USING (org_id = (SELECT current_org()));

GRANT SELECT, INSERT, UPDATE ON audits TO intake_server;
GRANT SELECT, INSERT, UPDATE, DELETE ON damage TO intake_server;

-- Organisations that have gone a whole period without an audit of everything, and have none running.
CREATE FUNCTION unaudited_orgs(period interval, with_rescan boolean) RETURNS SETOF due_row
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = public, pg_temp AS $$
    SELECT o.id, o.id FROM orgs o
    WHERE o.created_at <= now() - period
      AND NOT EXISTS (
        SELECT FROM audits a
        WHERE a.org_id = o.id AND a.project_id IS NULL AND (a.rescan OR NOT with_rescan)
          AND (a.completed_at IS NULL OR a.created_at > now() - period))
$$;

-- Whether a job of this kind, with these among its arguments, is waiting to run.
-- +goose StatementBegin
CREATE FUNCTION job_is_waiting(job_kind text, job_args jsonb) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM river.river_job j
        WHERE j.kind = job_kind AND j.args @> job_args AND j.state IN ('available', 'pending', 'retryable', 'scheduled'));
END $$;
-- +goose StatementEnd

CREATE FUNCTION unattended_audits(patience interval) RETURNS SETOF due_row
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = public, pg_temp AS $$
    SELECT org_id, id FROM audits
    WHERE completed_at IS NULL AND attended_at <= now() - patience AND NOT job_is_waiting('audit_turn', jsonb_build_object('auditId', id))
$$;
