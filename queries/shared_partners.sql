-- Evidence that only the method plus uses. Each gene's physical partners form a set, so a pair of genes scores
-- 1 / (partners of the partner) for each partner that they share (resource allocation, Zhou et al. 2009).
WITH interaction AS (
    SELECT DISTINCT gene_a, gene_b FROM listed_pair JOIN dataset USING (dataset_id) WHERE default_state = 1 AND state > 1
), partner AS (
    SELECT gene_a AS set_id, gene_b AS gene_key FROM interaction UNION ALL SELECT gene_b, gene_a FROM interaction
)
SELECT dense_rank() OVER (ORDER BY set_id) - 1 AS set_id, gene_key FROM partner ORDER BY ALL;
