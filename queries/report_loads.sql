-- What became of the rows of the file behind $network_id (own), and $with_build of those that the build rests on.
SELECT name, kind, input_id IN (SELECT coalesce(dataset_id, network_id) FROM stored_network WHERE network_id = $network_id) AS own,
       any_value(decisions ->> 'samples') AS samples, any_value(decisions ->> 'scale') AS scale,
       sum(n) FILTER (outcome = 'read') AS n_read, sum(n) FILTER (outcome = 'mapped') AS kept,
       list({outcome: outcome, reason: reason, n: n, examples: examples[:3]} ORDER BY n DESC) FILTER (reason <> '') AS losses
FROM input JOIN input_count USING (input_id)
WHERE input_id = $network_id OR (feeds IS NOT NULL AND $with_build)
GROUP BY input_id, name, kind ORDER BY input_id;
