-- Sweepers see due work in every organisation, and only what is due.
CALL test.touches(0, $$SELECT FROM lapsed_uploads()$$);
UPDATE uploads SET lease_expires_at = now() WHERE id = test.id('b/live');
UPDATE staged_payloads SET finished_at = now() - interval '2 days' WHERE org_id = test.id('b');
CALL test.add_upload('b', 'idle', 'stuck', '{completing}', NULL);

CALL test.act_as('a');
SELECT test.same(array_agg(id), ARRAY[test.id('b/live')], 'lapsed uploads') FROM lapsed_uploads();
SELECT test.same(array_agg(id), ARRAY[test.id('b/payload')], 'expired payloads') FROM expired_payloads('1 day');
SELECT test.same(array_agg(id), ARRAY[test.id('b/stuck')], 'uploads with no job') FROM unattended_uploads('1 minute');

-- A job attends to its upload while it waits or has just begun, and only if it is the kind that the status calls for.
DELETE FROM river.river_job;
INSERT INTO river.river_job (kind, max_attempts, args) VALUES ('upload_dispatch', 1, jsonb_build_object('uploadId', test.id('b/stuck')));
CALL test.touches(1, $$SELECT FROM unattended_uploads('1 minute')$$);
UPDATE river.river_job SET kind = 'upload_complete';
CALL test.touches(0, $$SELECT FROM unattended_uploads('1 minute')$$);
UPDATE river.river_job SET state = 'running', attempted_at = now();
CALL test.touches(0, $$SELECT FROM unattended_uploads('1 minute')$$);
UPDATE river.river_job SET attempted_at = now() - interval '2 minutes';
CALL test.touches(1, $$SELECT FROM unattended_uploads('1 minute')$$);
UPDATE river.river_job SET state = 'discarded', attempted_at = now(), finalized_at = now();
CALL test.touches(1, $$SELECT FROM unattended_uploads('1 minute')$$);

-- An agent's live lease needs no job.
CALL test.add_upload('a', 'idle', 'held', '{completing,uploaded,scanning}', NULL);
UPDATE uploads SET claimable_at = now() + '1 minute' WHERE id = test.id('a/held');
CALL test.touches(0, $$SELECT FROM unattended_uploads('1 minute') WHERE id = test.id('a/held')$$);
UPDATE uploads SET claimable_at = now() WHERE id = test.id('a/held');
CALL test.touches(1, $$SELECT FROM unattended_uploads('1 minute') WHERE id = test.id('a/held')$$);

-- Only the owner may free what a crashed server held, and then nothing waits to expire.
UPDATE river.river_job SET state = 'running', attempt = 1, finalized_at = NULL;
CALL test.refused('permission denied', $$SELECT release_crashed_work()$$);
CALL test.act_as_owner();
UPDATE uploads SET completion_token = gen_random_uuid() WHERE id = test.id('b/stuck');
SELECT release_crashed_work();
CALL test.touches(0, $$SELECT FROM uploads WHERE completion_token IS NOT NULL$$);
CALL test.touches(1, $$SELECT FROM river.river_job WHERE state = 'available' AND attempt < max_attempts$$);
