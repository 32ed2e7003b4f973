-- The edges $edges (gene_a, gene_b, weight, ...), each with whether it is a positive of the gold standard.
SELECT e.*, p.label IS NOT NULL AS known
FROM query_table($edges) e
LEFT JOIN (FROM stored_pair WHERE part = 0 AND label = 1) p
       ON p.gene_a = least(e.gene_a, e.gene_b) AND p.gene_b = greatest(e.gene_a, e.gene_b)
ORDER BY e.gene_a, e.gene_b;
