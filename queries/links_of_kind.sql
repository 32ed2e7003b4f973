-- The listed pairs of one kind of dataset, each with its bin up to 4. A scored network is 'text' if it is text mining
-- alone, 'mixed' if it may hold some, and else 'scored'. All other interactions are 'physical'.
SELECT gene_a, gene_b, least(state - 1, 4) AS bin FROM listed_pair SEMI JOIN (
    SELECT dataset_id FROM dataset JOIN input ON input_id = dataset_id
    WHERE storage = 'pairs' AND default_state = 1 AND $kind = CASE
        WHEN (decisions ->> 'bins') IS DISTINCT FROM 'scores' THEN 'physical'
        WHEN regexp_full_match(decisions ->> 'channels', '(\w*text_?mining\w*(, )?)+') THEN 'text'
        WHEN regexp_matches(decisions ->> 'channels', 'text_?mining|combined') THEN 'mixed'
        ELSE 'scored'
    END
) USING (dataset_id)
WHERE state > 1;
