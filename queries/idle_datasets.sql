-- The datasets that cover no gold-standard pair: by their counts, or else as they have under two of its genes.
WITH counted AS (
    SELECT dataset_id, sum(n) FILTER (state > 0) AS covered FROM state_count WHERE context_id = 0 GROUP BY dataset_id
), genes AS (
    SELECT dataset_id, count(*) // 2 AS covered
    FROM (SELECT dataset_id, gene_key FROM profile UNION ALL SELECT dataset_id, gene_key FROM dataset_gene)
    WHERE gene_key IN (SELECT gene_a FROM stored_pair WHERE part = 0 UNION SELECT gene_b FROM stored_pair WHERE part = 0)
    GROUP BY dataset_id
)
SELECT name FROM dataset LEFT JOIN counted USING (dataset_id) LEFT JOIN genes USING (dataset_id)
WHERE coalesce(counted.covered, genes.covered, 0) = 0 ORDER BY name;
