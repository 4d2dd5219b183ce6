-- Sweepers see due documents in every organisation, and only what is due.
CALL test.add_document('b', 'pending', '{}');
CALL test.add_document('b', 'uploaded', '{uploaded}');
CALL test.add_document('b', 'stored', '{uploaded,stored}');
CALL test.touches(0, $$SELECT FROM overdue_documents('pending', '1 day')$$);
UPDATE documents SET moved_at = now() - interval '2 days';

CALL test.act_as('a');
SELECT test.same(array_agg(id), ARRAY[test.id('b/pending')], 'never completed') FROM overdue_documents('pending', '1 day');
SELECT test.same(array_agg(id), ARRAY[test.id('b/uploaded')], 'never judged') FROM overdue_documents('uploaded', '1 hour');
SELECT test.same(array_agg(id), ARRAY[test.id('b/uploaded')], 'no scan is coming') FROM unattended_documents('document_scan', '1 minute');
SELECT test.same(array_agg(id), ARRAY[test.id('b/stored')], 'no extraction is coming') FROM unattended_documents('document_extract', '1 minute');

-- A job attends to its document while it waits, has just begun, or says that it is alive.
INSERT INTO river.river_job (kind, max_attempts, args) VALUES ('document_scan', 1, jsonb_build_object('documentId', test.id('b/uploaded')));
CALL test.touches(0, $$SELECT FROM unattended_documents('document_scan', '1 minute')$$);
UPDATE river.river_job SET state = 'running', attempted_at = now();
CALL test.touches(0, $$SELECT FROM unattended_documents('document_scan', '1 minute')$$);
UPDATE river.river_job SET attempted_at = now() - interval '2 minutes';
CALL test.touches(1, $$SELECT FROM unattended_documents('document_scan', '1 minute')$$);
CALL test.act_as('b');
UPDATE documents SET attended_at = now();
CALL test.touches(0, $$SELECT FROM unattended_documents('document_scan', '1 minute')$$);
UPDATE documents SET attended_at = NULL;

-- A kept verdict calls for a job only if it is on the pinned bytes, and can still change something.
INSERT INTO document_verdicts (document_id, etag, version_id, verdict, detail, scanner, digest) VALUES
    (test.id('b/pending'), 'etag', '', 'threat', '', '', ''), (test.id('b/uploaded'), 'other', '', 'clean', '', '', ''),
    (test.id('b/stored'), 'etag', '', 'unscannable', '', '', '');
CALL test.touches(0, $$SELECT FROM unattended_documents('document_verdict', '1 minute')$$);
INSERT INTO document_verdicts (document_id, etag, version_id, verdict, detail, scanner, digest) VALUES
    (test.id('b/uploaded'), 'etag', '', 'clean', '', '', ''), (test.id('b/exhibit'), 'etag', '', 'threat', '', '', '');
CALL test.touches(2, $$SELECT FROM unattended_documents('document_verdict', '1 minute')$$);
