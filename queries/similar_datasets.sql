-- The compendium's datasets and the other analyses, by likeness to the load $study_id: the mean of two correlations
-- over shared genes, of their levels and of their variability. Among five or more, what is usual for a gene is partialled out.
WITH measured AS (
    -- Centred or scaled data has 0.5 or 1 throughout, which says nothing.
    SELECT input_id, gene_key, nullif(level, 0.5) AS level, ln(nullif(variability, 1)) AS variability
    FROM (
        SELECT dataset_id AS input_id, gene_key, level, variability FROM profile WHERE level IS NOT NULL
        UNION ALL FROM analysis_gene
    )
), mine AS (
    SELECT * FROM measured JOIN (
        SELECT gene_key, avg(level) AS usual_level, avg(variability) AS usual_variability FROM measured GROUP BY ALL
    ) USING (gene_key)
    WHERE input_id = $study_id
), correlations AS (
    SELECT other.input_id, unnest([
        [corr(mine.level, other.level), corr(mine.level, usual_level), corr(other.level, usual_level)],
        [corr(mine.variability, other.variability), corr(mine.variability, usual_variability),
         corr(other.variability, usual_variability)]
    ]) AS r
    FROM mine JOIN measured other ON other.gene_key = mine.gene_key AND other.input_id <> mine.input_id
    GROUP BY other.input_id
), partial AS (
    SELECT input_id, if(count(DISTINCT input_id) OVER () < 4, r[1],
                        (r[1] - r[2] * r[3]) / sqrt(greatest((1 - r[2] ^ 2) * (1 - r[3] ^ 2), 1e-12))) AS r
    FROM correlations
)
SELECT name, round(coalesce(avg(r) FILTER (isfinite(r)), 0), 6) AS similarity, accession,
       array_to_string(mesh, '; ') AS mesh, coalesce(title, details ->> 'tissue') AS title
FROM partial JOIN input USING (input_id) JOIN study USING (input_id)
GROUP BY ALL ORDER BY similarity DESC, name;
