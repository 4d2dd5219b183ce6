-- Documents: the state machine, verdicts that wait their turn, and the full-text index.

-- +goose Up

CREATE TABLE documents (
    id              uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    seq             bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    org_id          uuid NOT NULL DEFAULT current_org(),
    project_id      uuid NOT NULL,
    status          text NOT NULL DEFAULT 'pending',
    -- The one definition that every surface goes by.
    usable          boolean NOT NULL GENERATED ALWAYS AS (status IN ('stored', 'extracting', 'indexed')) STORED,
    moved_at        timestamptz NOT NULL DEFAULT now(),
    filename        text NOT NULL,
    -- The last segment of the object's key. The rest is made from the ids.
    object_name     text NOT NULL CHECK (object_name ~ '^[A-Za-z0-9_][A-Za-z0-9._-]*$'),
    size_bytes      bigint NOT NULL CHECK (size_bytes > 0),
    copied_from     uuid,
    created_by      uuid NOT NULL DEFAULT current_actor_id(),
    created_by_name text NOT NULL DEFAULT current_actor(),
    created_at      timestamptz NOT NULL DEFAULT now(),

    -- Pinned on leaving pending. A bucket without versions gives an empty version_id.
    etag       text,
    version_id text NOT NULL DEFAULT '',

    -- What the server found in the pinned bytes.
    sha256       text CHECK (sha256 ~ '^[0-9a-f]{64}$'),
    mime_type    text,
    duplicate_of uuid CHECK (duplicate_of <> id),

    verdict        text CHECK (verdict IN ('clean', 'threat', 'unscannable')),
    verdict_detail text,
    scanner        text,
    scanned_at     timestamptz,
    failure_reason text,
    -- Since when the store has not given the pinned bytes. A restore ends that.
    altered_at     timestamptz,

    searchable boolean NOT NULL DEFAULT false,
    text_note  text,

    -- When a long job last said that it is alive.
    attended_at timestamptz,
    -- When to delete what an expired or failed document has left in the bucket.
    purge_at    timestamptz,

    UNIQUE (org_id, id),
    FOREIGN KEY (org_id, project_id) REFERENCES projects (org_id, id) ON DELETE CASCADE,
    FOREIGN KEY (org_id, created_by) REFERENCES users (org_id, id),
    FOREIGN KEY (org_id, duplicate_of) REFERENCES documents (org_id, id) ON DELETE RESTRICT,
    FOREIGN KEY (org_id, copied_from) REFERENCES documents (org_id, id) ON DELETE RESTRICT,
    CONSTRAINT pinned_on_arrival CHECK ((etag IS NULL) = (status IN ('pending', 'expired'))),
    CONSTRAINT usable_only_when_proven CHECK (
        NOT usable OR verdict IS NOT DISTINCT FROM 'clean' AND sha256 IS NOT NULL AND mime_type IS NOT NULL)
);
CREATE INDEX documents_listed ON documents (project_id, seq);
CREATE INDEX documents_by_hash ON documents (org_id, sha256) WHERE sha256 IS NOT NULL;
CREATE UNIQUE INDEX one_original_per_hash ON documents (org_id, sha256) WHERE usable AND duplicate_of IS NULL;
CREATE INDEX documents_duplicating ON documents (org_id, duplicate_of) WHERE duplicate_of IS NOT NULL;
CREATE INDEX documents_copying ON documents (org_id, copied_from) WHERE copied_from IS NOT NULL;
CREATE INDEX documents_under_way ON documents (status, moved_at) WHERE status IN ('pending', 'uploaded', 'stored', 'extracting');
CREATE INDEX documents_to_purge ON documents (purge_at) WHERE purge_at IS NOT NULL;

-- Results from an outside scanner. Each is kept until the gate has acted on it,
-- and afterwards to tell a repeat by.
CREATE TABLE document_verdicts (
    org_id      uuid NOT NULL DEFAULT current_org(),
    document_id uuid NOT NULL,
    etag        text NOT NULL,
    version_id  text NOT NULL,
    verdict     text NOT NULL CHECK (verdict IN ('clean', 'threat', 'unscannable')),
    detail      text NOT NULL,
    scanner     text NOT NULL,
    -- Of the message, which a second delivery shares and a second scan doesn't.
    digest      bytea NOT NULL,
    spent       boolean NOT NULL DEFAULT false,
    PRIMARY KEY (document_id, etag, version_id, verdict),
    FOREIGN KEY (org_id, document_id) REFERENCES documents (org_id, id) ON DELETE CASCADE
);
CREATE INDEX document_threats_waiting ON document_verdicts (document_id) WHERE verdict = 'threat' AND NOT spent;

-- English stems with no stop list: "will" and "not" matter in evidence.
CREATE TEXT SEARCH DICTIONARY every_word (TEMPLATE = snowball, LANGUAGE = english);
CREATE TEXT SEARCH CONFIGURATION document_words (COPY = simple);
ALTER TEXT SEARCH CONFIGURATION document_words ALTER MAPPING FOR asciiword, word WITH every_word;

-- A tsvector forgets positions after 16,383 words, and phrases with them, so
-- text is indexed in short passages that overlap.
CREATE TABLE document_passages (
    org_id      uuid NOT NULL DEFAULT current_org(),
    document_id uuid NOT NULL,
    number      integer NOT NULL,
    body        text NOT NULL,
    words       tsvector NOT NULL,
    PRIMARY KEY (document_id, number),
    FOREIGN KEY (org_id, document_id) REFERENCES documents (org_id, id) ON DELETE CASCADE
);
CREATE INDEX document_passages_by_word ON document_passages USING gin (words);

ALTER TABLE documents ENABLE ROW LEVEL SECURITY;
ALTER TABLE document_verdicts ENABLE ROW LEVEL SECURITY;
ALTER TABLE document_passages ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON documents USING (org_id = (SELECT current_org()));
CREATE POLICY tenant ON document_verdicts USING (org_id = (SELECT current_org()));
CREATE POLICY tenant ON document_passages USING (org_id = (SELECT current_org()));

GRANT SELECT, INSERT, UPDATE ON documents, document_verdicts TO intake_server;
GRANT SELECT, INSERT, DELETE ON document_passages TO intake_server;

CREATE TRIGGER guard_transition BEFORE INSERT OR UPDATE OF status ON documents
FOR EACH ROW EXECUTE FUNCTION guard_transition(
    'new > pending',
    'pending > uploaded', 'pending > expired',
    'uploaded > stored', 'uploaded > failed', 'uploaded > needs_review',
    'needs_review > uploaded', 'needs_review > failed',
    'stored > extracting', 'extracting > indexed',
    'stored > failed', 'extracting > failed', 'indexed > failed');

CREATE TRIGGER log_transition AFTER INSERT OR UPDATE OF status ON documents
FOR EACH ROW EXECUTE FUNCTION log_transition(
    'document', 'size_bytes', 'etag', 'sha256', 'mime_type', 'verdict', 'verdict_detail', 'scanner', 'failure_reason', 'text_note');

-- +goose StatementBegin
CREATE FUNCTION guard_document() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' THEN
        IF OLD.status <> 'expired' OR OLD.purge_at IS NOT NULL THEN
            RAISE restrict_violation USING MESSAGE = 'evidence is never deleted', CONSTRAINT = 'evidence_is_kept';
        END IF;
        RETURN OLD;
    ELSIF TG_OP = 'INSERT' THEN
        IF NEW.copied_from IS NOT NULL AND NOT EXISTS (SELECT FROM documents WHERE id = NEW.copied_from AND usable) THEN
            RAISE check_violation USING MESSAGE = 'only a usable document can be copied', CONSTRAINT = 'copy_of_usable';
        END IF;
        RETURN NEW;
    END IF;
    IF (NEW.id, NEW.project_id, NEW.filename, NEW.object_name, NEW.size_bytes, NEW.copied_from, NEW.created_by, NEW.created_at) IS DISTINCT FROM
       (OLD.id, OLD.project_id, OLD.filename, OLD.object_name, OLD.size_bytes, OLD.copied_from, OLD.created_by, OLD.created_at) THEN
        RAISE check_violation USING MESSAGE = 'the identity of a document never changes';
    ELSIF OLD.etag IS NOT NULL AND (NEW.etag, NEW.version_id) IS DISTINCT FROM (OLD.etag, OLD.version_id)
       OR OLD.sha256 IS NOT NULL AND NEW.sha256 IS DISTINCT FROM OLD.sha256 THEN
        RAISE check_violation USING MESSAGE = 'the bytes of a document are pinned once';
    ELSIF OLD.verdict = 'threat' AND NEW.verdict IS DISTINCT FROM 'threat' THEN
        RAISE check_violation USING MESSAGE = 'a threat is never withdrawn';
    END IF;
    IF NEW.status <> OLD.status THEN
        NEW.moved_at := now();
        IF NEW.status = 'failed' THEN
            NEW.searchable := false;
            DELETE FROM document_passages WHERE document_id = NEW.id;
        END IF;
        -- Wakes whoever waits for its verdict, on any server.
        IF OLD.status = 'uploaded' THEN
            PERFORM pg_notify('intake_changes', NEW.id::text);
        END IF;
    ELSIF NEW.verdict = 'threat' AND OLD.verdict <> 'threat' THEN -- it had been rejected, so there is no move to log
        INSERT INTO events (org_id, action, subject_id, detail)
        VALUES (NEW.org_id, 'document.threat-found', NEW.id, jsonb_build_object('verdictDetail', NEW.verdict_detail, 'scanner', NEW.scanner));
    END IF;
    RETURN NEW;
END $$;
-- +goose StatementEnd

-- Deleting a project cascades to here, so this guards that too.
CREATE TRIGGER guard_document BEFORE INSERT OR UPDATE OR DELETE ON documents
FOR EACH ROW EXECUTE FUNCTION guard_document();

-- The organisation's first document with these bytes to have become usable.
-- +goose StatementBegin
CREATE FUNCTION original_document(hash text) RETURNS uuid LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT id FROM documents WHERE org_id = current_org() AND sha256 = hash AND usable AND duplicate_of IS NULL);
END $$;
-- +goose StatementEnd

-- The kept verdicts that the gate can act on now: those on the pinned bytes, and
-- once a document has left uploaded, only a threat. A threat counts in any version
-- that has the pinned ETag, since those are the same bytes written again.
CREATE FUNCTION due_verdicts(document uuid) RETURNS SETOF document_verdicts LANGUAGE sql STABLE AS $$
    SELECT v.* FROM document_verdicts v JOIN documents d ON d.id = v.document_id
    WHERE d.id = document AND NOT v.spent AND (d.status = 'uploaded' OR v.verdict = 'threat')
      AND v.etag = d.etag AND (v.verdict = 'threat' OR v.version_id = d.version_id OR '' IN (v.version_id, d.version_id))
$$;

-- Under row-level security PostgreSQL won't use an index for @@, which isn't
-- leakproof. So this looks past the policy, keeps to the caller's organisation
-- by itself, and returns ids only.
CREATE TYPE passage_id AS (document_id uuid, number integer);

CREATE FUNCTION matching_passages(project uuid, query tsquery) RETURNS SETOF passage_id
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = public, pg_temp AS $$
    SELECT p.document_id, p.number FROM document_passages p JOIN documents d ON d.id = p.document_id
    WHERE p.words @@ query AND d.usable AND d.project_id = project AND d.org_id = current_org()
$$;

-- Sweepers find due work across organisations through these, which return ids only.

CREATE FUNCTION overdue_documents(state text, patience interval) RETURNS SETOF due_row
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = public, pg_temp AS $$
    SELECT org_id, id FROM documents
    WHERE status IN ('pending', 'uploaded') AND status = state AND moved_at <= now() - patience
    ORDER BY moved_at LIMIT 1000
$$;

CREATE FUNCTION documents_to_purge() RETURNS SETOF due_row
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = public, pg_temp
AS $$ SELECT org_id, id FROM documents WHERE purge_at <= now() ORDER BY purge_at LIMIT 1000 $$;

-- Documents that wait on a job of this kind when none is coming. A running job
-- that has been silent for longer than patience has died with its process.
-- +goose StatementBegin
CREATE FUNCTION unattended_documents(job_kind text, patience interval) RETURNS SETOF due_row
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = public, pg_temp AS $$
BEGIN
    RETURN QUERY
    WITH waiting AS (
        SELECT id FROM documents WHERE job_kind = 'document_scan' AND status = 'uploaded'
        UNION SELECT id FROM documents WHERE job_kind = 'document_extract' AND status IN ('stored', 'extracting')
        UNION SELECT id FROM documents WHERE job_kind = 'document_verdict' AND status = 'uploaded' AND EXISTS (SELECT FROM due_verdicts(id))
        UNION SELECT w.document_id FROM document_verdicts w
              WHERE job_kind = 'document_verdict' AND w.verdict = 'threat' AND NOT w.spent AND EXISTS (SELECT FROM due_verdicts(w.document_id)))
    SELECT d.org_id, d.id
    FROM waiting JOIN documents d USING (id)
    WHERE coalesce(d.attended_at, '-infinity') <= now() - patience
      AND NOT EXISTS (
        SELECT FROM river.river_job j
        WHERE j.args ->> 'documentId' = d.id::text AND j.kind = job_kind
          AND j.state IN ('available', 'pending', 'retryable', 'running', 'scheduled')
          AND (j.state <> 'running' OR j.attempted_at > now() - patience));
END $$;
-- +goose StatementEnd
