-- What the tests are written in. A test starts as the tables' owner.
CREATE SCHEMA test;
GRANT USAGE ON SCHEMA test TO intake_server;

-- test.id gives a fixture row its id, from a name such as 'a/search'.
CREATE FUNCTION test.id(name text) RETURNS uuid LANGUAGE sql IMMUTABLE AS $$ SELECT md5(name)::uuid $$;

-- test.act_as becomes the server's role, acting as the admin of organisation 'a' or 'b'.
CREATE PROCEDURE test.act_as(org text) LANGUAGE sql AS $$
    SELECT set_config('intake.org_id', test.id(org)::text, true), set_config('intake.actor_id', test.id(org || '/admin')::text, true),
           set_config('intake.actor', 'admin', true), set_config('intake.trace_id', 'trace-' || org, true), set_config('role', 'intake_server', true);
$$;

CREATE PROCEDURE test.act_as_owner() LANGUAGE sql AS $$ SELECT set_config('role', 'none', true) $$;

-- test.outcome runs a statement and undoes it. It returns the number of rows that
-- it gave or changed, or else the error's SQLSTATE and message.
CREATE FUNCTION test.outcome(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    touched bigint;
BEGIN
    EXECUTE statement;
    GET DIAGNOSTICS touched = ROW_COUNT;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION
    WHEN SQLSTATE 'UNDO0' THEN RETURN touched;
    WHEN OTHERS THEN RETURN SQLSTATE || ': ' || SQLERRM;
END $$;

-- test.touches asserts that a statement gives or changes so many rows, and undoes it.
CREATE PROCEDURE test.touches(want bigint, statement text) LANGUAGE plpgsql AS $$
DECLARE
    got text := test.outcome(statement);
BEGIN
    IF got <> want::text THEN
        RAISE 'wanted % rows, got %, from: %', want, got, statement;
    END IF;
END $$;

-- test.refused asserts that a statement fails with an error that holds the given words.
CREATE PROCEDURE test.refused(words text, statement text) LANGUAGE plpgsql AS $$
DECLARE
    got text := test.outcome(statement);
BEGIN
    IF got ~ '^\d+$' OR strpos(got, words) = 0 THEN
        RAISE 'wanted an error with "%", got %, from: %', words, got, statement;
    END IF;
END $$;

-- test.same asserts that two values are equal.
CREATE FUNCTION test.same(got anycompatible, want anycompatible, what text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF got IS DISTINCT FROM want THEN
        RAISE '%: wanted %, got %', what, want, got;
    END IF;
END $$;
