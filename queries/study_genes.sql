-- Each gene of an analysis, with its statistics if the study has a contrast. The most telling genes come first.
SELECT symbol AS gene, NULL::BOOLEAN AS expressed, NULL::DOUBLE AS relevance, list_avg(log_values) AS mean_expression,
       log_fold_change, t, pvalue, fdr
FROM (FROM study_value WHERE input_id = $study_id AND $network_id IS NOT NULL)
LEFT JOIN (FROM contrast_gene WHERE input_id = $study_id) USING (gene_key)
JOIN gene USING (gene_key)
ORDER BY pvalue NULLS LAST, abs(t) DESC, relevance DESC NULLS LAST, mean_expression DESC, gene;
