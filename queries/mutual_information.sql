-- Mutual information in bits from $joint (dataset_id, other_dataset_id, state, other_state, n), which counts
-- the negatives that both datasets cover. The bias correction is Sleipnir's: (K1 - 1)(K2 - 1) / 4N nats.
WITH cell AS (
    SELECT *, sum(n) OVER (PARTITION BY dataset_id, other_dataset_id) AS total,
           sum(n) OVER (PARTITION BY dataset_id, other_dataset_id, state) AS row_total,
           sum(n) OVER (PARTITION BY dataset_id, other_dataset_id, other_state) AS column_total
    FROM (SELECT * REPLACE (n::DOUBLE AS n) FROM query_table($joint))
), estimate AS (
    SELECT dataset_id, other_dataset_id, total,
           -- Terms lie on a grid, so that their sum is the same in any order.
           sum(CASE WHEN n > 0 THEN round(n / total * ln(n * total / (row_total * column_total)) * 2 ^ 44) / 2 ^ 44 END) AS nats
    FROM cell GROUP BY ALL
)
SELECT e.dataset_id, other_dataset_id,
       CASE WHEN total > 0 THEN greatest(0, nats - (d.bins - 1) * (o.bins - 1) / (4 * total)) / ln(2) ELSE 0 END AS bits
FROM estimate e JOIN dataset d USING (dataset_id) JOIN dataset o ON o.dataset_id = other_dataset_id;
