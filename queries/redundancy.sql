-- U = the dataset's mutual information with all others over its own entropy, and alpha = 2^U - 1.
-- U is capped where 2^U would overflow; long before that the dataset counts for nothing.
WITH shared AS (
    SELECT unnest([dataset_id, other_dataset_id]) AS dataset_id, bits
    FROM mutual_information WHERE dataset_id <> other_dataset_id
), ratio AS (
    SELECT dataset_id, CASE WHEN own.bits > 0 THEN coalesce(sum(shared.bits ORDER BY shared.bits), 0) / own.bits ELSE 0 END AS u
    FROM mutual_information own LEFT JOIN shared USING (dataset_id)
    WHERE dataset_id = other_dataset_id GROUP BY dataset_id, own.bits
)
SELECT dataset_id, u, 2 ^ least(u, 500) - 1 AS alpha FROM ratio ORDER BY dataset_id;
