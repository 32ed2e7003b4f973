-- Training pairs of every context in each state of one dataset, zeros included.
-- $states is the dataset's table, $dataset_id its number, and $inside the result of inside_pairs.sql.
--
-- A context's positives have both genes inside it. Its negatives have at least one, so they are the sum of
-- its genes' histograms less the negatives with both genes inside, which that sum holds twice.
WITH cell AS NOT MATERIALIZED (
    SELECT gene_a, gene_b, label, COLUMNS('^d' || $dataset_id || '$') AS state FROM query_table($states)
), by_first AS MATERIALIZED (
    SELECT gene_a AS gene_key, label, state, count(*) AS n FROM cell GROUP BY ALL
), by_gene AS (
    SELECT gene_key, state, n FROM by_first WHERE label = 0
    UNION ALL
    SELECT gene_b, state, count(*) FROM cell WHERE label = 0 GROUP BY ALL
), inside_count AS (
    SELECT context_id, label, state, count(*) AS n
    FROM (SELECT context_id, label, COLUMNS('^d' || $dataset_id || '$') AS state FROM query_table($inside))
    GROUP BY ALL
), term AS (
    SELECT 0 AS context_id, label, state, n FROM by_first
    UNION ALL
    SELECT context_id, 0, state, n FROM by_gene JOIN context_gene USING (gene_key)
    UNION ALL
    SELECT context_id, label, state, CASE label WHEN 1 THEN n ELSE -n END FROM inside_count
    UNION ALL
    SELECT context_id, label, state, 0
    FROM (SELECT context_id FROM context UNION ALL SELECT 0), (VALUES (0), (1)) labels(label),
         (SELECT unnest(range(bins + 1)) AS state FROM dataset WHERE dataset_id = $dataset_id)
)
SELECT $dataset_id AS dataset_id, context_id, label, state, sum(n) AS n FROM term GROUP BY context_id, label, state ORDER BY ALL;
