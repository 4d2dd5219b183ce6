-- Rows as the first migration alone holds them. Never bring this file up to date.
INSERT INTO orgs (id, name) VALUES ('00000000-0000-4000-8000-00000000000a', 'main');
SET LOCAL intake.org_id = '00000000-0000-4000-8000-00000000000a';
INSERT INTO users (id, name, email, role, operator, disabled) VALUES
    ('00000000-0000-4000-8000-000000000001', 'admin', '', 'admin', true, false),
    ('00000000-0000-4000-8000-000000000002', 'screener', 'desk@example.org', 'member', false, false),
    ('00000000-0000-4000-8000-000000000003', 'former screener', 'Desk@example.org', 'member', false, true);
INSERT INTO tokens (user_id, kind, name, hash, revoked_at) VALUES
    ('00000000-0000-4000-8000-000000000001', 'api', 'first', sha256('first'), NULL),
    ('00000000-0000-4000-8000-000000000003', 'api', 'revoked', sha256('revoked'), now());
INSERT INTO projects (id, name) VALUES ('00000000-0000-4000-8000-0000000000b1', 'Zones humides d’été');
INSERT INTO project_members (project_id, user_id, role) VALUES ('00000000-0000-4000-8000-0000000000b1', '00000000-0000-4000-8000-000000000002', 'designer');
INSERT INTO events (action, subject_id, detail) VALUES ('project.created', '00000000-0000-4000-8000-0000000000b1', '{"name": "Zones humides d’été"}');
