-- Webhooks, and the log of their deliveries.

-- +goose Up

CREATE TABLE webhooks (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    seq        bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    org_id     uuid NOT NULL DEFAULT current_org() REFERENCES orgs,
    url        text NOT NULL,
    secret     bytea NOT NULL, -- not hashed, since each delivery is signed with it
    events     text[] NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (org_id, id)
);

CREATE TABLE webhook_deliveries (
    id              uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    seq             bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    org_id          uuid NOT NULL DEFAULT current_org(),
    webhook_id      uuid NOT NULL,
    type            text NOT NULL,
    subject_id      uuid NOT NULL,
    payload         jsonb NOT NULL,
    status          text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'delivered', 'failed')),
    attempts        jsonb NOT NULL DEFAULT '[]',
    -- While an attempt is under way, when another may begin in its place.
    next_attempt_at timestamptz DEFAULT now() CHECK ((next_attempt_at IS NOT NULL) = (status = 'pending')),
    created_at      timestamptz NOT NULL DEFAULT now(),
    FOREIGN KEY (org_id, webhook_id) REFERENCES webhooks (org_id, id) ON DELETE CASCADE
);
CREATE INDEX webhook_deliveries_listed ON webhook_deliveries (webhook_id, seq);
CREATE INDEX webhook_deliveries_undelivered ON webhook_deliveries (status, next_attempt_at) WHERE status <> 'delivered';
CREATE INDEX webhook_deliveries_by_age ON webhook_deliveries (created_at);

ALTER TABLE webhooks ENABLE ROW LEVEL SECURITY;
ALTER TABLE webhook_deliveries ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON webhooks USING (org_id = (SELECT current_org()));
CREATE POLICY tenant ON webhook_deliveries USING (org_id = (SELECT current_org()));

GRANT SELECT, INSERT, DELETE ON webhooks TO intake_server;
GRANT SELECT, UPDATE ON webhook_deliveries TO intake_server;

-- An event as it is sent, with the ids that a receiver needs in order to ask for more.
CREATE FUNCTION webhook_payload(event events) RETURNS jsonb LANGUAGE sql STABLE AS $$
    SELECT jsonb_build_object('type', event.action, 'timestamp', event.at, 'data',
        (event.detail - 'from' - 'etag') || jsonb_build_object('id', event.subject_id, 'orgId', event.org_id) || coalesce(
            CASE split_part(event.action, '.', 1)
                WHEN 'upload' THEN (SELECT jsonb_build_object('projectId', project_id) FROM uploads WHERE id = event.subject_id)
                WHEN 'document' THEN (SELECT jsonb_build_object('projectId', project_id) FROM documents WHERE id = event.subject_id)
                WHEN 'transfer' THEN (SELECT jsonb_build_object('packageId', package_id) FROM transfers WHERE id = event.subject_id AND status = 'complete')
            END, '{}'))
$$;

-- Every ending is an event, and many are written by triggers. So the deliveries and their jobs
-- are made here, where no query can forget them, and are committed with the ending or not at all.
-- +goose StatementBegin
CREATE FUNCTION queue_deliveries() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = public, pg_temp AS $$
DECLARE
    webhook uuid;
    delivery uuid;
BEGIN
    -- The lock keeps a webhook that is being deleted from failing the event.
    FOR webhook IN
        SELECT id FROM webhooks
        WHERE org_id = NEW.org_id AND (NEW.action = ANY (events) OR NEW.action = 'webhook.test' AND id = NEW.subject_id)
        FOR KEY SHARE
    LOOP
        INSERT INTO webhook_deliveries (org_id, webhook_id, type, subject_id, payload)
        VALUES (NEW.org_id, webhook, NEW.action, NEW.subject_id, webhook_payload(NEW))
        RETURNING id INTO delivery;
        INSERT INTO river.river_job (kind, queue, max_attempts, args, tags, metadata)
        VALUES ('webhook_deliver', 'webhooks', 25, jsonb_build_object('orgId', NEW.org_id, 'deliveryId', delivery, 'subjectId', NEW.subject_id),
                ARRAY[NEW.subject_id::text], jsonb_build_object('traceparent', current_setting('intake.traceparent', true)));
    END LOOP;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER queue_deliveries AFTER INSERT ON events FOR EACH ROW EXECUTE FUNCTION queue_deliveries();

CREATE FUNCTION unattended_deliveries(patience interval) RETURNS SETOF due_row
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = public, pg_temp AS $$
    SELECT org_id, id FROM webhook_deliveries
    WHERE status = 'pending' AND next_attempt_at <= now() - patience AND NOT job_is_waiting('webhook_deliver', jsonb_build_object('deliveryId', id))
$$;

CREATE FUNCTION forget_old_deliveries() RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = public, pg_temp
AS $$ DELETE FROM webhook_deliveries WHERE status <> 'pending' AND created_at <= now() - interval '30 days' $$;
