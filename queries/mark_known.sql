-- The edges $edges (gene_a, gene_b, weight, ...), each with whether it is a positive of the gold standard.
-- A pair is one number here, so that only the positives are held in memory, however many the edges are.
SELECT *, (least(gene_a, gene_b)::BIGINT << 32) + greatest(gene_a, gene_b)
          IN (SELECT (gene_a::BIGINT << 32) + gene_b FROM stored_pair WHERE part = 0 AND label = 1) AS known
FROM query_table($edges)
ORDER BY gene_a, gene_b;
