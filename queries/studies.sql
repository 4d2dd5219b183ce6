-- name: ListStudies :many
SELECT * FROM studies WHERE search_id = @search_id AND seq > @after ORDER BY seq LIMIT @most;

-- name: ListStudiesToMatch :many
SELECT id, custom_id, title, pdf_paths, pdf_address, delivered_path, linked_by_hand, unlinked_paths
FROM studies
WHERE search_id = @search_id AND (pdf_paths <> '{}' OR pdf_address <> '' OR delivered_path IS NOT NULL)
ORDER BY seq;

-- name: ListLinkableFiles :many
SELECT path FROM search_files WHERE search_id = @search_id AND linkable ORDER BY seq;

-- name: LinkStudies :exec
UPDATE studies SET delivered_path = link.path, delivered_at = now()
FROM (SELECT unnest(@ids::uuid[]) AS id, unnest(@paths::text[]) AS path) AS link
WHERE studies.id = link.id;
