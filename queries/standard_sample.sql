-- About $most pairs of each label from the gold standard. The same standard always gives the same pairs.
SELECT gene_a, gene_b, label
FROM stored_pair JOIN (SELECT label, count(*) AS n FROM stored_pair WHERE part = 0 GROUP BY ALL) USING (label)
WHERE part = 0 AND hash(gene_a::BIGINT << 32 | gene_b) % n::UBIGINT < $most
ORDER BY gene_a, gene_b;
