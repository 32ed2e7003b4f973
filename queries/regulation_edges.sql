-- The edges of knockdown network $network_id under the names that functional networks use: gene_a regulates gene_b.
SELECT regulator AS gene_a, target AS gene_b, 1 / (1 + exp(least(-(prior_log_odds + log_bayes_factor), 700))) AS weight,
       known, CASE WHEN effect > 0 THEN 'activates' ELSE 'represses' END AS direction
FROM regulation_edge WHERE network_id = $network_id;
