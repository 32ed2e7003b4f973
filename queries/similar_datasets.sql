-- The other analyses by how alike their processes behave to those of $network_id: the correlation of their
-- scores, with large ones damped and, among five or more analyses, each process's median taken off.
WITH damped AS (
    SELECT network_id, context,
           asinh(score) - if(count(*) OVER process >= 5, median(asinh(score)) OVER process, 0) AS score
    FROM process_activity WINDOW process AS (PARTITION BY context)
), alike AS (
    SELECT other.network_id, corr(mine.score, other.score) AS similarity
    FROM damped mine JOIN damped other USING (context)
    WHERE mine.network_id = $network_id AND other.network_id <> $network_id GROUP BY ALL HAVING isfinite(similarity)
)
SELECT n.name AS network, round(similarity, 9) AS similarity, accession, array_to_string(mesh, '; ') AS mesh,
       coalesce(title, details ->> 'tissue') AS title
FROM alike JOIN stored_network n USING (network_id) LEFT JOIN study ON input_id = coalesce(dataset_id, network_id)
ORDER BY 2 DESC, 1;
