-- Searches, their studies, the files delivered to them, and suggested links.

-- +goose Up

CREATE TABLE searches (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    seq        bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    org_id     uuid NOT NULL DEFAULT current_org(),
    project_id uuid NOT NULL,
    name       text NOT NULL,
    -- Raised, first thing, by every transaction that changes the search's studies or
    -- files. That puts them in a queue, and lets work planned outside one see that it is stale.
    revision   bigint NOT NULL DEFAULT 1,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (org_id, id),
    UNIQUE (org_id, project_id, id),
    FOREIGN KEY (org_id, project_id) REFERENCES projects (org_id, id) ON DELETE CASCADE
);
CREATE UNIQUE INDEX searches_name ON searches (project_id, lower(name));

-- Every file that an agent has confirmed in the output folder and scanned clean.
CREATE TABLE search_files (
    seq          bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    org_id       uuid NOT NULL DEFAULT current_org(),
    search_id    uuid NOT NULL,
    path         text NOT NULL,
    sha256       text NOT NULL,
    size_bytes   bigint NOT NULL,
    scanner      text NOT NULL,
    -- False until a complete upload has held the file: a failed upload links no study.
    linkable     boolean NOT NULL,
    delivered_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (search_id, path),
    FOREIGN KEY (org_id, search_id) REFERENCES searches (org_id, id) ON DELETE CASCADE
);
CREATE INDEX search_files_listed ON search_files (search_id, seq);

CREATE TABLE studies (
    id               uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    seq              bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    org_id           uuid NOT NULL DEFAULT current_org(),
    search_id        uuid NOT NULL,
    custom_id        text NOT NULL DEFAULT '',
    title            text NOT NULL DEFAULT '',
    authors          text[] NOT NULL DEFAULT '{}',
    year             integer,
    doi              text NOT NULL DEFAULT '',
    publication_name text NOT NULL DEFAULT '',
    alternate_name   text NOT NULL DEFAULT '',
    abstract         text NOT NULL DEFAULT '',
    url              text NOT NULL DEFAULT '',
    author_address   text NOT NULL DEFAULT '',
    reference_type   text NOT NULL DEFAULT '',
    keywords         text[] NOT NULL DEFAULT '{}',
    -- The local files that the study names, as its list spelled them, or else a web address.
    pdf_paths        text[] NOT NULL DEFAULT '{}',
    pdf_address      text NOT NULL DEFAULT '',
    delivered_path   text,
    delivered_at     timestamptz,
    -- Matching never overrides what a person decided: a link they made, or one they removed.
    linked_by_hand   boolean NOT NULL DEFAULT false,
    unlinked_paths   text[] NOT NULL DEFAULT '{}',
    UNIQUE (search_id, id),
    CHECK ((delivered_path IS NULL) = (delivered_at IS NULL)),
    FOREIGN KEY (org_id, search_id) REFERENCES searches (org_id, id) ON DELETE CASCADE,
    FOREIGN KEY (search_id, delivered_path) REFERENCES search_files (search_id, path)
);
CREATE INDEX studies_listed ON studies (search_id, seq);
CREATE INDEX studies_linked ON studies (search_id, delivered_path) WHERE delivered_path IS NOT NULL;

-- The text of the first pages of files that no study names. It is kept so that a
-- later import can be compared with it, without reading the files again.
CREATE TABLE first_pages (
    org_id    uuid NOT NULL DEFAULT current_org(),
    search_id uuid NOT NULL,
    path      text NOT NULL,
    sha256    text NOT NULL,
    pages     text[] NOT NULL,
    PRIMARY KEY (search_id, path),
    FOREIGN KEY (org_id, search_id) REFERENCES searches (org_id, id) ON DELETE CASCADE,
    FOREIGN KEY (search_id, path) REFERENCES search_files (search_id, path) ON DELETE CASCADE
);

-- A search's suggestions are up to date when done has reached wanted.
CREATE TABLE suggestion_runs (
    search_id     uuid PRIMARY KEY,
    org_id        uuid NOT NULL DEFAULT current_org(),
    wanted        bigint NOT NULL DEFAULT 1,
    done          bigint NOT NULL DEFAULT 0,
    files_to_read integer NOT NULL DEFAULT 0,
    problem       text NOT NULL DEFAULT '',
    touched_at    timestamptz NOT NULL DEFAULT now(),
    FOREIGN KEY (org_id, search_id) REFERENCES searches (org_id, id) ON DELETE CASCADE
);

CREATE TABLE suggestions (
    id        uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    seq       bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    org_id    uuid NOT NULL DEFAULT current_org(),
    search_id uuid NOT NULL,
    study_id  uuid NOT NULL,
    path      text NOT NULL,
    sha256    text NOT NULL,
    reason    text NOT NULL CHECK (reason IN ('doi', 'title')),
    evidence  text NOT NULL,
    run       bigint NOT NULL,
    dismissed boolean NOT NULL DEFAULT false,
    UNIQUE (study_id, path),
    FOREIGN KEY (org_id, search_id) REFERENCES searches (org_id, id) ON DELETE CASCADE,
    FOREIGN KEY (search_id, study_id) REFERENCES studies (search_id, id) ON DELETE CASCADE,
    FOREIGN KEY (search_id, path) REFERENCES search_files (search_id, path) ON DELETE CASCADE
);
CREATE INDEX suggestions_listed ON suggestions (search_id, seq);
CREATE INDEX suggestions_of_file ON suggestions (search_id, path);

ALTER TABLE searches ENABLE ROW LEVEL SECURITY;
ALTER TABLE search_files ENABLE ROW LEVEL SECURITY;
ALTER TABLE studies ENABLE ROW LEVEL SECURITY;
ALTER TABLE first_pages ENABLE ROW LEVEL SECURITY;
ALTER TABLE suggestion_runs ENABLE ROW LEVEL SECURITY;
ALTER TABLE suggestions ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON searches USING (org_id = (SELECT current_org()));
CREATE POLICY tenant ON search_files USING (org_id = (SELECT current_org()));
CREATE POLICY tenant ON studies USING (org_id = (SELECT current_org()));
CREATE POLICY tenant ON first_pages USING (org_id = (SELECT current_org()));
CREATE POLICY tenant ON suggestion_runs USING (org_id = (SELECT current_org()));
CREATE POLICY tenant ON suggestions USING (org_id = (SELECT current_org()));

GRANT SELECT, INSERT, UPDATE, DELETE ON searches, search_files, studies, first_pages, suggestion_runs, suggestions TO intake_server;
