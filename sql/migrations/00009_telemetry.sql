-- What operators watch. The schema ops is the deployment's: it holds no organisation's data.

-- +goose Up

-- The request that handed an upload over. Work that a sweep or another upload sets off goes on in its trace.
ALTER TABLE uploads ADD COLUMN traceparent text NOT NULL DEFAULT '';

CREATE SCHEMA ops;
GRANT USAGE ON SCHEMA ops TO intake_server;

-- What each agent last said of itself.
CREATE TABLE ops.agents (
    id      text PRIMARY KEY,
    report  jsonb NOT NULL,
    seen_at timestamptz NOT NULL DEFAULT now()
);
GRANT SELECT, INSERT, UPDATE, DELETE ON ops.agents TO intake_server;

-- Every move is counted exactly once, so that reading the totals costs the same after any length of
-- history. Moves wait in a queue for that, since adding to a shared row would make transactions take turns.
CREATE TABLE ops.uncounted_moves (event_id bigint PRIMARY KEY);

CREATE TABLE ops.move_totals (
    kind        text NOT NULL,
    from_status text NOT NULL,
    to_status   text NOT NULL,
    verdict     text NOT NULL,
    bound       float8 NOT NULL, -- of the histogram bucket for the time spent in from_status
    moves       bigint NOT NULL,
    seconds     float8 NOT NULL,
    PRIMARY KEY (kind, from_status, to_status, verdict, bound)
);
GRANT SELECT ON ops.move_totals TO intake_server;

CREATE FUNCTION is_move(action text, detail jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE
AS $$ SELECT detail ? 'from' AND split_part(action, '.', 1) IN ('upload', 'document', 'transfer') $$;

-- +goose StatementBegin
CREATE FUNCTION queue_move() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = public, pg_temp AS $$
BEGIN
    INSERT INTO ops.uncounted_moves VALUES (NEW.id);
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER queue_move AFTER INSERT ON events FOR EACH ROW WHEN (is_move(NEW.action, NEW.detail)) EXECUTE FUNCTION queue_move();
INSERT INTO ops.uncounted_moves SELECT id FROM events WHERE is_move(action, detail);

-- The scanner's verdict that a move stands for, or ''.
CREATE FUNCTION verdict_of(action text, detail jsonb) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN action IN ('upload.complete', 'document.stored', 'transfer.complete') THEN 'clean'
        WHEN action = 'upload.infected'
          OR action = 'document.failed' AND detail ->> 'verdict' = 'threat'
          OR action = 'transfer.failed' AND detail ->> 'failure' = 'infected' THEN 'threat'
        WHEN action = 'upload.failed' AND detail ->> 'failureReason' LIKE 'scan-failed:%'
          OR action = 'document.needs_review'
          OR action = 'transfer.failed' AND detail ->> 'failure' = 'unscannable' THEN 'unscannable'
        ELSE '' END
$$;

-- Counts up to so many waiting moves, and returns how many that was.
-- +goose StatementBegin
CREATE FUNCTION count_moves(bounds float8[], most integer) RETURNS integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path = public, pg_temp AS $$
DECLARE
    taken bigint[];
BEGIN
    PERFORM pg_advisory_xact_lock('ops.move_totals'::regclass::oid::bigint);
    WITH gone AS (
        DELETE FROM ops.uncounted_moves WHERE event_id IN (SELECT event_id FROM ops.uncounted_moves ORDER BY event_id LIMIT most) RETURNING event_id)
    SELECT array_agg(event_id) INTO taken FROM gone;

    INSERT INTO ops.move_totals AS t
    SELECT split_part(e.action, '.', 1), e.detail ->> 'from', split_part(e.action, '.', 2), verdict_of(e.action, e.detail),
           (SELECT coalesce(min(b), 'Infinity') FROM unnest(bounds) AS b WHERE b >= spent.seconds), count(*), sum(spent.seconds)
    FROM events e CROSS JOIN LATERAL (
        SELECT greatest(extract(epoch FROM e.at - max(began.at)), 0)::float8 AS seconds FROM events began
        WHERE began.subject_id = e.subject_id AND began.id < e.id AND began.action = split_part(e.action, '.', 1) || '.' || (e.detail ->> 'from')
    ) AS spent
    WHERE e.id = ANY (taken)
    GROUP BY 1, 2, 3, 4, 5
    ON CONFLICT (kind, from_status, to_status, verdict, bound) DO UPDATE SET moves = t.moves + excluded.moves, seconds = t.seconds + excluded.seconds;
    RETURN coalesce(cardinality(taken), 0);
END $$;
-- +goose StatementEnd

CREATE INDEX documents_in_review ON documents (moved_at) WHERE status = 'needs_review';

CREATE TYPE gauge AS (name text, labels text[], value float8);

-- The present state of the whole deployment, in numbers only. Each is read from an index of live rows, or a small table.
-- +goose StatementBegin
CREATE FUNCTION deployment_gauges() RETURNS SETOF gauge
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = public, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT 'uploads', ARRAY[status], count(*)::float8 FROM uploads WHERE completed_at IS NULL GROUP BY status
    UNION ALL SELECT 'uploads_oldest_live_seconds', '{}', coalesce(extract(epoch FROM now() - min(created_at)), 0) FROM uploads WHERE completed_at IS NULL
    UNION ALL SELECT 'documents', ARRAY[status], count(*) FROM documents WHERE status IN ('pending', 'uploaded', 'stored', 'extracting') GROUP BY status
    UNION ALL SELECT 'documents', '{needs_review}', count(*) FROM documents WHERE status = 'needs_review'
    UNION ALL SELECT 'transfers', ARRAY[status], count(*) FROM transfers WHERE completed_at IS NULL GROUP BY status
    UNION ALL SELECT 'jobs', ARRAY[queue, state::text], count(*) FROM river.river_job WHERE state IN ('available', 'retryable', 'running', 'scheduled') GROUP BY queue, state
    UNION ALL SELECT 'queue_age_seconds', ARRAY[queue], extract(epoch FROM now() - min(scheduled_at)) FROM river.river_job
              WHERE state = 'available' AND scheduled_at <= now() GROUP BY queue
    UNION ALL SELECT 'queue_age_seconds', '{agents}', coalesce(extract(epoch FROM now() - min(claimable_at)), 0) FROM uploads
              WHERE completed_at IS NULL AND status IN ('uploaded', 'scanning', 'copying') AND claimable_at <= now()
    UNION ALL SELECT 'damaged_files', ARRAY[fault], count(*) FROM damage WHERE dismissed_at IS NULL GROUP BY fault
    UNION ALL SELECT 'webhook_deliveries', ARRAY[status], count(*) FROM webhook_deliveries WHERE status <> 'delivered' GROUP BY status;

    RETURN QUERY
    WITH latest AS (
        SELECT coalesce(a.completed_at, o.created_at) AS at, a.unchecked
        FROM orgs o LEFT JOIN LATERAL (
            SELECT completed_at, unchecked FROM audits WHERE org_id = o.id AND project_id IS NULL AND completed_at IS NOT NULL ORDER BY seq DESC LIMIT 1
        ) a ON true)
    SELECT 'audit_age_seconds', '{}'::text[], coalesce(extract(epoch FROM now() - min(at)), 0)::float8 FROM latest
    UNION ALL SELECT 'audit_unchecked_files', '{}', coalesce(sum(unchecked), 0) FROM latest;
END $$;
-- +goose StatementEnd
