-- The rows of $edges (gene_a, gene_b, weight, ...) that are among the $top strongest from $min_weight up
-- at one of $genes (NULL for all), with $among also those between the neighbors. Strongest first.
WITH strong AS (
    FROM query_table($edges) WHERE weight >= coalesce($min_weight, 0)
), best AS (
    SELECT DISTINCT * EXCLUDE (gene) FROM (SELECT gene_a AS gene, * FROM strong UNION ALL SELECT gene_b, * FROM strong)
    WHERE $genes::INTEGER[] IS NULL OR gene IN (SELECT unnest($genes::INTEGER[]))
    QUALIFY row_number() OVER (PARTITION BY gene ORDER BY weight DESC, gene_a + gene_b, gene_a) <= $top
), neighbor AS (
    SELECT unnest([gene_a, gene_b]) FROM best EXCEPT SELECT unnest($genes::INTEGER[])
)
FROM best
UNION
FROM strong WHERE $among AND gene_a IN (FROM neighbor) AND gene_b IN (FROM neighbor)
              AND weight >= coalesce($min_weight, (SELECT min(weight) FROM best))
ORDER BY weight DESC, gene_a, gene_b;
