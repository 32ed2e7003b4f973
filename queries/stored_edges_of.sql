-- Stored edges of $network_id at the genes $genes, from $min_weight up, and at most $top for each gene.
WITH touching AS (
    SELECT gene_a, gene_b, weight, known, gain FROM network_edge WHERE network_id = $network_id AND gene_a IN (SELECT unnest($genes))
    UNION ALL
    SELECT gene_b, gene_a, weight, known, gain FROM network_edge WHERE network_id = $network_id AND gene_b IN (SELECT unnest($genes))
)
FROM touching WHERE weight >= $min_weight
QUALIFY row_number() OVER (PARTITION BY gene_a ORDER BY weight DESC, gene_b) <= $top;
