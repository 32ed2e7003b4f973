-- P(bin | label) for each context and dataset: add-one smoothing, then the paper's shrinkage toward uniform,
-- (3 P + alpha / K) / (3 + alpha). A row with under 25 pairs and pseudocounts takes the global classifier's.
WITH smoothed AS (
    SELECT *, sum(n + 1) OVER (PARTITION BY dataset_id, context_id, label) AS total FROM state_count WHERE state > 0
), shrunk AS (
    SELECT dataset_id, context_id, label, state, total,
           (3 * (n + 1) / total + coalesce(alpha, 0) / bins) / (3 + coalesce(alpha, 0)) AS probability
    FROM smoothed JOIN dataset USING (dataset_id) LEFT JOIN redundancy USING (dataset_id)
)
SELECT dataset_id, own.context_id, label, state,
       CASE WHEN own.total < 25 THEN overall.probability ELSE own.probability END AS probability
FROM shrunk own JOIN shrunk overall USING (dataset_id, label, state)
WHERE overall.context_id = 0
ORDER BY ALL;
