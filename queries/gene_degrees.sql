-- How well studied each gene is: the datasets that cover it, its interactions, and the evidence sets that hold it.
WITH mention AS (
    SELECT gene_key, 'dataset' AS kind FROM profile
    UNION ALL SELECT gene_key, 'dataset' FROM dataset_gene
    UNION ALL SELECT unnest([gene_a, gene_b]), 'interaction' FROM listed_pair WHERE state > 1
    UNION ALL SELECT gene_key, 'set' FROM gene_set_member JOIN dataset ON dataset_id = input_id
)
SELECT gene_key, count_if(kind = 'dataset')::BIGINT AS datasets, count_if(kind = 'interaction')::BIGINT AS interactions,
       count_if(kind = 'set')::BIGINT AS sets
FROM mention GROUP BY gene_key;
