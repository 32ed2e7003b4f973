-- ln P(bin | related) / P(bin | unrelated). A pair that a dataset does not cover (state 0) gets nothing from it.
-- Values lie on a grid of 2^-32, so that a sum of them is exact and the same in any order.
SELECT $method AS method, dataset_id, state, context_id,
       round(ln(related.probability / unrelated.probability) * 2 ^ 32) / 2 ^ 32 AS log_ratio
FROM state_likelihood related JOIN state_likelihood unrelated USING (dataset_id, context_id, state)
WHERE related.label = 1 AND unrelated.label = 0
UNION ALL
SELECT DISTINCT $method, dataset_id, 0::UTINYINT, context_id, 0 FROM state_likelihood
ORDER BY ALL;
