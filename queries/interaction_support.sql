-- The support of each listed interaction: the sum of its bins, each up to 4, in all datasets of interactions.
SELECT gene_a, gene_b, sum(least(state - 1, 4))::FLOAT AS support
FROM listed_pair JOIN dataset USING (dataset_id) WHERE default_state = 1 AND state > 1
GROUP BY ALL ORDER BY ALL;
