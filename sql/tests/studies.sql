-- A link or a suggestion joins a study only to a recorded file of its own search.
CALL test.act_as('a');
INSERT INTO studies (id, search_id) VALUES (test.id('a/elsewhere'), test.id('a/idle'));

CALL test.refused('foreign key', $$UPDATE studies SET delivered_path = 'never.pdf' WHERE id = test.id('a/study')$$);
CALL test.refused('foreign key', $$UPDATE studies SET delivered_path = 'a.pdf', delivered_at = now() WHERE id = test.id('a/elsewhere')$$);
CALL test.refused('check constraint', $$UPDATE studies SET delivered_at = NULL WHERE id = test.id('a/study')$$);
CALL test.refused('foreign key', $$DELETE FROM search_files WHERE path = 'a.pdf'$$);

CALL test.refused('foreign key', $$UPDATE suggestions SET study_id = test.id('a/elsewhere')$$);
CALL test.refused('foreign key', $$UPDATE suggestions SET study_id = test.id('b/study'), path = 'b.pdf'$$);
CALL test.refused('foreign key', $$UPDATE suggestions SET path = 'never.pdf'$$);

-- A file that is withdrawn takes its text and its suggestions with it.
UPDATE studies SET delivered_path = NULL, delivered_at = NULL;
DELETE FROM search_files;
CALL test.touches(0, 'SELECT FROM first_pages');
CALL test.touches(0, 'SELECT FROM suggestions');
