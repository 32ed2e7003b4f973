-- The pairs of materialized list $part that have no source weights yet, with their label if they are negatives.
WITH listed AS (
    SELECT a.gene_key AS gene_a, b.gene_key AS gene_b
    FROM materialized_gene a JOIN materialized_gene b USING (part) WHERE part = $part AND a.gene_key < b.gene_key
)
SELECT $part AS part, gene_a, gene_b, label
FROM listed
ANTI JOIN (FROM stored_pair WHERE part BETWEEN 1 AND $part - 1 OR label = 1) USING (gene_a, gene_b)
LEFT JOIN (FROM stored_pair WHERE part = 0) USING (gene_a, gene_b)
ORDER BY gene_a, gene_b;
