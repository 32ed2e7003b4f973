-- Each gene's usual rank of level and of variability in the compendium, shrunk toward the middle by two datasets.
SELECT gene_key, (sum(round(level * 1e6)) / 1e6 + 1) / (count(*) + 2) AS level,
       (sum(round(variability * 1e6)) / 1e6 + 1) / (count(*) + 2) AS variability
FROM (
    SELECT gene_key, level::DOUBLE AS level, percent_rank() OVER (PARTITION BY dataset_id ORDER BY variability) AS variability
    FROM profile WHERE level IS NOT NULL
)
GROUP BY gene_key ORDER BY gene_key;
