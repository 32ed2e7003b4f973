-- Summed log ratios for each code that occurs in column $column of $codes. A code packs the states of the
-- datasets $datasets with the place values $radices. $wide has a row per dataset and state, a column per context.
WITH digit AS (
    SELECT code, dataset_id, code // radix % (bins + 1) AS state
    FROM (SELECT DISTINCT COLUMNS('^' || $column || '$') AS code FROM query_table($codes)),
         (SELECT unnest($datasets) AS dataset_id, unnest($radices) AS radix) JOIN dataset USING (dataset_id)
)
SELECT code, sum(COLUMNS('^c[0-9]+$')) FROM digit JOIN query_table($wide) USING (dataset_id, state) GROUP BY code;
