-- Sign-in through an OpenID Connect provider, by invitation.

-- +goose Up

ALTER TABLE users
    -- Until then, whoever proves the user's email address to the provider may become this user.
    ADD COLUMN invited_until timestamptz CHECK (invited_until IS NULL OR email <> ''),
    -- Who did. From then on the address plays no part, since a provider may give it to someone else.
    ADD COLUMN oidc_issuer text,
    ADD COLUMN oidc_subject text CHECK ((oidc_subject IS NULL) = (oidc_issuer IS NULL));

-- Only ASCII letters are folded: in Unicode, the Kelvin sign would pass for a k.
CREATE FUNCTION folded_email(address text) RETURNS text LANGUAGE sql IMMUTABLE AS $$ SELECT lower(address COLLATE "C") $$;

CREATE UNIQUE INDEX users_identity ON users (oidc_issuer, oidc_subject, org_id) WHERE oidc_subject IS NOT NULL;
CREATE INDEX users_invited ON users (folded_email(email)) WHERE invited_until IS NOT NULL;

-- The user that a person is, or is invited to be, in each organisation.
CREATE FUNCTION accounts_of(issuer text, subject text, address text) RETURNS SETOF due_row
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = public, pg_temp AS $$
    SELECT DISTINCT ON (org_id) org_id, id FROM users
    WHERE NOT disabled
      AND (oidc_issuer = issuer AND oidc_subject = subject OR invited_until > now() AND folded_email(email) = folded_email(address))
    ORDER BY org_id, (oidc_issuer, oidc_subject) IS DISTINCT FROM (issuer, subject), seq
$$;
