-- Datasets and analyses that are labelled with one of the MeSH $terms, or whose description holds all the $words.
WITH described AS (
    SELECT input_id, name, kind, title, accession, mesh,
           list_has_any(list_transform(mesh, lambda term: lower(term)), $terms::VARCHAR[]) AS by_term,
           lower(concat_ws(' ', name, title, summary, accession, platform, array_to_string(mesh, ' '),
                           array_to_string(details ->> '$.*', ' '))) AS text
    FROM input JOIN study USING (input_id)
)
SELECT d.name, if(d.kind = 'expression', 'compendium', d.kind) AS kind,
       (SELECT string_agg(name, ', ' ORDER BY name) FROM stored_network WHERE input_id IN (network_id, dataset_id)) AS network,
       accession, array_to_string(mesh, '; ') AS mesh, title, if(by_term, 'MeSH term', 'text') AS matched
FROM described d
WHERE by_term OR coalesce(list_bool_and(list_transform($words::VARCHAR[], lambda word: contains(text, word))), true)
ORDER BY by_term DESC, d.name;
