-- name: ListStudyIdentities :many
SELECT seq, id, custom_id, title, doi, year, coalesce(authors[1], '')::text AS first_author, url, pdf_paths, pdf_address
FROM studies WHERE search_id = @search_id AND seq > @after ORDER BY seq LIMIT @most;

-- name: GetStudies :many
SELECT * FROM studies WHERE id = ANY (@ids::uuid[]);

-- name: SaveStudies :exec
-- Writes what a list says of each study, and leaves its link alone. PostgreSQL has no
-- ragged arrays, so each study's authors, keywords and paths come as lines of one text.
INSERT INTO studies (search_id, id, custom_id, title, authors, year, doi, publication_name, alternate_name,
                     abstract, url, author_address, reference_type, keywords, pdf_paths, pdf_address)
SELECT @search_id, unnest(@ids::uuid[]), unnest(@custom_ids::text[]), unnest(@titles::text[]),
       string_to_array(unnest(@authors::text[]), E'\n'), nullif(unnest(@years::integer[]), 0), unnest(@dois::text[]),
       unnest(@publication_names::text[]), unnest(@alternate_names::text[]), unnest(@abstracts::text[]),
       unnest(@urls::text[]), unnest(@author_addresses::text[]), unnest(@reference_types::text[]),
       string_to_array(unnest(@keywords::text[]), E'\n'), string_to_array(unnest(@pdf_paths::text[]), E'\n'),
       unnest(@pdf_addresses::text[])
ON CONFLICT (id) DO UPDATE
SET custom_id = excluded.custom_id, title = excluded.title, authors = excluded.authors, year = excluded.year,
    doi = excluded.doi, publication_name = excluded.publication_name, alternate_name = excluded.alternate_name,
    abstract = excluded.abstract, url = excluded.url, author_address = excluded.author_address,
    reference_type = excluded.reference_type, keywords = excluded.keywords, pdf_paths = excluded.pdf_paths,
    pdf_address = excluded.pdf_address;
