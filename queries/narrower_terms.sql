-- $term in lower case, with the MeSH headings and identifiers at and below it if the tree is loaded.
SELECT lower($term) AS term
UNION
SELECT lower(unnest([below.name, coalesce(below.identifier, below.name)]))
FROM mesh_term above JOIN mesh_term below ON starts_with(below.tree_number || '.', above.tree_number || '.')
WHERE lower($term) IN (lower(above.name), lower(above.identifier));
