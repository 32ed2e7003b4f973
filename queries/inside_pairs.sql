-- The rows of $states (a table of the discretized compendium) once for each context that holds both genes.
SELECT context_id, s.* EXCLUDE (pair, gene_a, gene_b)
FROM query_table($states) s
JOIN (
    SELECT context_id, a.gene_key AS gene_a, b.gene_key AS gene_b
    FROM context_gene a JOIN context_gene b USING (context_id) WHERE a.gene_key < b.gene_key
) USING (gene_a, gene_b);
