-- Overlaps of $members (module, gene_key) with the process terms of 5 to 500 genes, among the annotated genes
-- of $universe. The contexts stand in for terms where no ontology is loaded.
WITH annotation AS MATERIALIZED (
    FROM (
        SELECT term, name, gene_key FROM term_gene JOIN term USING (input_id, term)
        WHERE namespace NOT IN ('molecular_function', 'cellular_component')
        UNION ALL
        SELECT identifier, name, gene_key FROM context JOIN context_gene USING (context_id) WHERE NOT EXISTS (FROM term_gene)
    )
    WHERE gene_key IN (FROM query_table($universe))
), sized AS MATERIALIZED (
    SELECT *, count(*) OVER (PARTITION BY term) AS term_genes FROM annotation QUALIFY term_genes BETWEEN 5 AND 500
), annotated_member AS (
    SELECT *, count(*) OVER (PARTITION BY module) AS module_genes
    FROM query_table($members) WHERE gene_key IN (SELECT gene_key FROM annotation)
)
SELECT module, term, name, count(*) AS overlap, term_genes, module_genes,
       (SELECT count(DISTINCT gene_key) FROM annotation) AS annotated, (SELECT count(DISTINCT term) FROM sized) AS terms
FROM annotated_member JOIN sized USING (gene_key)
GROUP BY module, term, name, term_genes, module_genes;
