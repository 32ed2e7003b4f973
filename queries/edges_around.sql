-- The rows of $edges (gene_a, gene_b, weight, ...) that are among the $top strongest from $min_weight up
-- at one of $genes (NULL for all), strongest first. With $among, also every edge as strong between the genes shown.
WITH strong AS NOT MATERIALIZED (
    FROM query_table($edges) WHERE weight >= coalesce($min_weight, 0)
), at_gene AS NOT MATERIALIZED (
    FROM (SELECT gene_a AS gene, * FROM strong UNION ALL SELECT gene_b, * FROM strong)
    WHERE $genes::INTEGER[] IS NULL OR gene IN (SELECT unnest($genes::INTEGER[]))
), floor AS (  -- only so that fewer rows are sorted
    SELECT gene, CASE WHEN $top <= 50 THEN list_min(max(weight, least($top, 50)::INTEGER)) ELSE 0 END AS lowest
    FROM at_gene GROUP BY gene
), best AS (
    SELECT DISTINCT * EXCLUDE (gene, lowest) FROM at_gene JOIN floor USING (gene) WHERE weight >= lowest
    QUALIFY row_number() OVER (PARTITION BY gene ORDER BY weight DESC, gene_a + gene_b, gene_a) <= $top
), shown AS (
    SELECT unnest([gene_a, gene_b]) FROM best UNION SELECT unnest($genes::INTEGER[])
)
FROM best
UNION
FROM strong WHERE $among AND gene_a IN (FROM shown) AND gene_b IN (FROM shown)
              AND weight >= coalesce($min_weight, (SELECT min(weight) FROM best))
ORDER BY weight DESC, gene_a, gene_b;
