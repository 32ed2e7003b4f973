-- One row for each load, build and network. $fresh holds the fingerprints of the fresh builds.
WITH line AS (
    SELECT 0 AS section, input_id AS position, i.kind, i.name, 'loaded' AS state,
           concat_ws(', ', decisions ->> 'role', coalesce(d.genes::VARCHAR, decisions ->> 'genes') || ' genes',
                     (decisions ->> 'samples') || ' samples', (decisions ->> 'sets') || ' sets',
                     (decisions ->> 'context_terms') || ' contexts', (decisions ->> 'positives') || ' positives',
                     decisions ->> 'scale') AS detail
    FROM input i LEFT JOIN dataset d ON d.dataset_id = input_id
    WHERE input_id NOT IN (SELECT network_id FROM stored_network)
    UNION ALL
    SELECT 1, 0, 'build', method, if(build_key IS NULL OR list_contains($fresh::VARCHAR[], build_key), 'fresh', 'stale'),
           concat_ws(', ', (SELECT count(*) FROM context) || ' contexts',
                     (SELECT count(*) FILTER (label = 1) || ' positives, ' || count(*) FILTER (label = 0) || ' negatives'
                      FROM stored_pair WHERE part = 0),
                     (SELECT count(*) FROM network_gene) || ' genes',
                     (SELECT nullif(count(DISTINCT gene_key), 0) FROM materialized_gene) || ' materialized',
                     CASE WHEN (parameters ->> 'regularize') = 'false' THEN 'not regularized' END)
    FROM build
    UNION ALL
    SELECT 2, 0, kind, name, if(build_key IS NULL OR list_contains($fresh::VARCHAR[], build_key), 'fresh', 'stale'),
           concat_ws(', ', method, (summary ->> 'sources') || ' sources', coalesce(summary ->> 'edges', 'no') || ' edges stored',
                     'complete from ' || round(complete_from, 4))
    FROM stored_network
)
SELECT kind, name, state, detail FROM line ORDER BY section, position, name;
