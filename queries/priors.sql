-- Prior odds (positives + 2) / (negatives + 2) from all of a context's training pairs.
-- Any one dataset's counts hold them all, as state 0 counts the pairs that it does not cover.
SELECT $method AS method, context_id, ln((sum(n) FILTER (label = 1) + 2) / (sum(n) FILTER (label = 0) + 2)) AS log_odds
FROM state_count WHERE dataset_id = (SELECT min(dataset_id) FROM state_count)
GROUP BY context_id ORDER BY context_id;
