-- Each gene that an analysis measured, with its statistics if there is a contrast. The most telling come first.
SELECT symbol AS gene, expressed, relevance, list_avg(log_values) AS mean_expression, log_fold_change, t, pvalue, fdr
FROM (SELECT gene_key, log_values FROM study_value WHERE input_id = $study_id)
FULL JOIN (SELECT gene_key FROM profile WHERE dataset_id = $study_id) USING (gene_key)
FULL JOIN (FROM tailored_gene WHERE network_id = $network_id AND expressed IS NOT NULL) USING (gene_key)
LEFT JOIN (FROM contrast_gene WHERE input_id = $study_id) USING (gene_key)
JOIN gene USING (gene_key)
WHERE symbol NOT LIKE '% (human)'  -- in a mouse study, the genes that mice lack
ORDER BY pvalue NULLS LAST, abs(t) DESC, relevance DESC NULLS LAST, mean_expression DESC, gene;
