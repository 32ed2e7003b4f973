CREATE OR REPLACE VIEW standard AS
SELECT a.symbol AS gene_a, b.symbol AS gene_b, p.label::INTEGER AS label
FROM stored_pair p JOIN gene a ON a.gene_key = p.gene_a JOIN gene b ON b.gene_key = p.gene_b
WHERE p.part = 0;
COMMENT ON VIEW standard IS 'The gold standard, one row for each pair.';
COMMENT ON COLUMN standard.gene_a IS 'Symbol of one gene.';
COMMENT ON COLUMN standard.gene_b IS 'Symbol of the other gene.';
COMMENT ON COLUMN standard.label IS '1 for a known functional interaction, 0 for an unrelated pair.';

CREATE OR REPLACE VIEW evidence AS
SELECT s.dataset, a.symbol AS gene_a, b.symbol AS gene_b, s.state::INTEGER - 1 AS bin
FROM stored_state s JOIN gene a ON a.gene_key = s.gene_a JOIN gene b ON b.gene_key = s.gene_b
WHERE s.state > 0;
COMMENT ON VIEW evidence IS 'Bins of gold-standard and materialized pairs. pair_bins(a, b) gives those of any pair.';
COMMENT ON COLUMN evidence.dataset IS 'Name of the dataset. A pair that it does not cover has no row.';
COMMENT ON COLUMN evidence.gene_a IS 'Symbol of one gene.';
COMMENT ON COLUMN evidence.gene_b IS 'Symbol of the other gene.';
COMMENT ON COLUMN evidence.bin IS 'The discretized score, from 0 for the lowest.';

CREATE OR REPLACE VIEW bin_count AS
SELECT c.name AS context, d.name AS dataset, s.label::INTEGER AS label, s.state::INTEGER - 1 AS bin, s.n
FROM state_count s JOIN context c USING (context_id) JOIN dataset d USING (dataset_id)
WHERE s.state > 0;
COMMENT ON VIEW bin_count IS 'Training pairs of each context in each bin of each dataset.';
COMMENT ON COLUMN bin_count.context IS 'Name of the context.';
COMMENT ON COLUMN bin_count.dataset IS 'Name of the dataset.';
COMMENT ON COLUMN bin_count.label IS '1: positives with both genes in the context. 0: negatives with at least one.';
COMMENT ON COLUMN bin_count.bin IS 'The bin, from 0.';
COMMENT ON COLUMN bin_count.n IS 'Number of pairs.';

CREATE OR REPLACE VIEW likelihood AS
SELECT c.name AS context, d.name AS dataset, s.label::INTEGER AS label, s.state::INTEGER - 1 AS bin, s.probability
FROM state_likelihood s JOIN context c USING (context_id) JOIN dataset d USING (dataset_id);
COMMENT ON VIEW likelihood IS 'The tables of the naive Bayes classifiers of the paper method.';
COMMENT ON COLUMN likelihood.context IS 'Name of the context.';
COMMENT ON COLUMN likelihood.dataset IS 'Name of the dataset.';
COMMENT ON COLUMN likelihood.label IS '1 for related pairs, 0 for unrelated ones.';
COMMENT ON COLUMN likelihood.bin IS 'The bin, from 0.';
COMMENT ON COLUMN likelihood.probability IS 'P(bin | label) after smoothing, regularization and back-off.';

CREATE OR REPLACE VIEW source_edge AS
SELECT c.name AS context, a.symbol AS gene_a, b.symbol AS gene_b,
       1 / (1 + exp(-(p.log_odds + w.log_ratios[c.context_id]))) AS weight
FROM source_weight w JOIN gene a ON a.gene_key = w.gene_a JOIN gene b ON b.gene_key = w.gene_b
CROSS JOIN (context c JOIN prior p ON p.context_id = c.context_id AND p.method = 'paper');
COMMENT ON VIEW source_edge IS 'Source networks on known and materialized pairs. pair_posteriors(a, b) gives any pair.';
COMMENT ON COLUMN source_edge.context IS 'Name of the context whose source network this is.';
COMMENT ON COLUMN source_edge.gene_a IS 'Symbol of one gene.';
COMMENT ON COLUMN source_edge.gene_b IS 'Symbol of the other gene.';
COMMENT ON COLUMN source_edge.weight IS 'Posterior probability of a functional interaction, by the paper method.';

CREATE OR REPLACE VIEW edge AS
SELECT n.name AS network, coalesce(ma.symbol, a.symbol) AS gene_a, coalesce(mb.symbol, b.symbol) AS gene_b,
       e.weight
FROM network_edge e JOIN stored_network n USING (network_id)
JOIN gene a ON a.gene_key = e.gene_a JOIN gene b ON b.gene_key = e.gene_b
LEFT JOIN study_mouse_gene ma ON ma.input_id = e.network_id AND ma.gene_key = e.gene_a
LEFT JOIN study_mouse_gene mb ON mb.input_id = e.network_id AND mb.gene_key = e.gene_b;
COMMENT ON VIEW edge IS 'Stored edges, once each: all from network.complete_from up, and the best of each gene.';
COMMENT ON COLUMN edge.network IS 'Name of the network.';
COMMENT ON COLUMN edge.gene_a IS 'Symbol of one gene.';
COMMENT ON COLUMN edge.gene_b IS 'Symbol of the other gene.';
COMMENT ON COLUMN edge.weight IS 'Strength of the functional interaction, from 0 to 1.';

CREATE OR REPLACE VIEW edge_detail AS
SELECT n.name AS network, coalesce(ma.symbol, a.symbol) AS gene_a, coalesce(mb.symbol, b.symbol) AS gene_b,
       e.weight, e.gain, e.known
FROM network_edge e JOIN stored_network n USING (network_id)
JOIN gene a ON a.gene_key = e.gene_a JOIN gene b ON b.gene_key = e.gene_b
LEFT JOIN study_mouse_gene ma ON ma.input_id = e.network_id AND ma.gene_key = e.gene_a
LEFT JOIN study_mouse_gene mb ON mb.input_id = e.network_id AND mb.gene_key = e.gene_b;
COMMENT ON VIEW edge_detail IS 'The view edge, with more about each edge.';
COMMENT ON COLUMN edge_detail.network IS 'Name of the network.';
COMMENT ON COLUMN edge_detail.gene_a IS 'Symbol of one gene.';
COMMENT ON COLUMN edge_detail.gene_b IS 'Symbol of the other gene.';
COMMENT ON COLUMN edge_detail.weight IS 'Strength of the functional interaction, from 0 to 1.';
COMMENT ON COLUMN edge_detail.gain IS 'For an analysis by plus, the weight less that in the generic network; else NULL.';
COMMENT ON COLUMN edge_detail.known IS 'True if the pair is related in the gold standard.';

CREATE OR REPLACE VIEW plus_likelihood AS
SELECT d.name AS dataset, r.state::INTEGER - 1 AS bin, r.log_ratio
FROM log_ratio r JOIN dataset d USING (dataset_id) WHERE r.method = 'plus' AND r.state > 0;
COMMENT ON VIEW plus_likelihood IS 'The table of each dataset in the method plus, which all contexts share.';
COMMENT ON COLUMN plus_likelihood.dataset IS 'Name of the dataset.';
COMMENT ON COLUMN plus_likelihood.bin IS 'The bin, from 0.';
COMMENT ON COLUMN plus_likelihood.log_ratio IS 'What the bin adds to the score of a pair, before calibration.';

CREATE OR REPLACE VIEW plus_source_edge AS
SELECT context, gene_a, gene_b, 1 / (1 + exp(-(
           intercept + slope * score + list_dot_product(bends, list_transform(knots, lambda knot: greatest(score - knot, 0)))
       ))) AS weight
FROM generic_calibration, (
    SELECT c.name AS context, a.symbol AS gene_a, b.symbol AS gene_b,
           s.steps / 512 + t.coefficient * ln(a.membership[c.context_id]::DOUBLE * b.membership[c.context_id]) AS score
    FROM source_sum s
    JOIN (SELECT gene_key, symbol, membership FROM gene JOIN gene_model USING (gene_key)) a ON a.gene_key = s.gene_a
    JOIN (SELECT gene_key, symbol, membership FROM gene JOIN gene_model USING (gene_key)) b ON b.gene_key = s.gene_b
    CROSS JOIN context c JOIN model_term t ON t.name = '(shared processes)'
);
COMMENT ON VIEW plus_source_edge IS 'The source networks of the method plus, on known and materialized pairs.';
COMMENT ON COLUMN plus_source_edge.context IS 'Name of the context whose source network this is.';
COMMENT ON COLUMN plus_source_edge.gene_a IS 'Symbol of one gene.';
COMMENT ON COLUMN plus_source_edge.gene_b IS 'Symbol of the other gene.';
COMMENT ON COLUMN plus_source_edge.weight IS 'The weight that the pair would have if no other context counted.';

CREATE OR REPLACE VIEW gene_function AS
SELECT g.symbol AS gene, c.name AS context, least(m.membership[c.context_id], 1) AS membership
FROM gene_model m JOIN gene g USING (gene_key), context c;
COMMENT ON VIEW gene_function IS 'What the method plus predicts of each gene, without its own annotations.';
COMMENT ON COLUMN gene_function.gene IS 'Symbol of the gene.';
COMMENT ON COLUMN gene_function.context IS 'Name of the context.';
COMMENT ON COLUMN gene_function.membership IS 'Predicted membership of the gene in the context, from 0 to 1.';

CREATE OR REPLACE VIEW context_weight AS
SELECT n.name AS network, c.name AS context, t.context_weights[c.context_id] AS weight
FROM tailoring t JOIN stored_network n USING (network_id) JOIN build USING (build_key), context c WHERE NOT stale;
COMMENT ON VIEW context_weight IS 'How much each context counts in each fresh analysis by the method plus.';
COMMENT ON COLUMN context_weight.network IS 'Name of the analysis.';
COMMENT ON COLUMN context_weight.context IS 'Name of the context.';
COMMENT ON COLUMN context_weight.weight IS 'Its weight. Every context has 1 in the generic network.';

CREATE OR REPLACE VIEW gene_relevance AS
SELECT n.name AS network, coalesce(m.symbol, g.symbol) AS gene, t.expressed, t.relevance
FROM tailored_gene t JOIN stored_network n USING (network_id) JOIN gene g USING (gene_key)
LEFT JOIN study_mouse_gene m ON m.input_id = t.network_id AND m.gene_key = t.gene_key;
COMMENT ON VIEW gene_relevance IS 'What each analysis by the method plus made of each gene.';
COMMENT ON COLUMN gene_relevance.network IS 'Name of the analysis.';
COMMENT ON COLUMN gene_relevance.gene IS 'Symbol of the gene.';
COMMENT ON COLUMN gene_relevance.expressed IS 'False if the gene is off, and so has no edges; NULL if it was not measured.';
COMMENT ON COLUMN gene_relevance.relevance IS 'How much the gene stands out in the study, as a normal score.';

CREATE OR REPLACE VIEW regulation_detail AS
SELECT n.name AS network, r.symbol AS regulator, t.symbol AS target,
       1 / (1 + exp(least(-(prior_log_odds + log_bayes_factor), 700))) AS posterior,
       CASE WHEN effect > 0 THEN 'activates' ELSE 'represses' END AS direction,
       prior_log_odds + log_bayes_factor AS log_odds, 1 / (1 + exp(-prior_log_odds)) AS prior, wells, direct
FROM regulation_edge e JOIN stored_network n USING (network_id)
JOIN gene r ON r.gene_key = e.regulator JOIN gene t ON t.gene_key = e.target;
COMMENT ON VIEW regulation_detail IS 'The view regulation, with more about each edge.';
COMMENT ON COLUMN regulation_detail.network IS 'Name of the knockdown network.';
COMMENT ON COLUMN regulation_detail.regulator IS 'Symbol of the gene that was knocked down.';
COMMENT ON COLUMN regulation_detail.target IS 'Symbol of the measured gene.';
COMMENT ON COLUMN regulation_detail.posterior IS 'Probability that the target responds to the knockdown.';
COMMENT ON COLUMN regulation_detail.direction IS 'activates if the target falls with the regulator, else represses.';
COMMENT ON COLUMN regulation_detail.log_odds IS 'Of the posterior. Rank by this, as posteriors tie at 1.';
COMMENT ON COLUMN regulation_detail.prior IS 'Probability before the knockdown data.';
COMMENT ON COLUMN regulation_detail.wells IS 'Wells in which the regulator was knocked down and the target has a value.';
COMMENT ON COLUMN regulation_detail.direct IS 'Probability that it responds directly; only the screen form gives it.';

CREATE OR REPLACE VIEW regulation AS SELECT network, regulator, target, posterior FROM regulation_detail;
COMMENT ON VIEW regulation IS 'Every directed edge of the knockdown networks.';
COMMENT ON COLUMN regulation.network IS 'Name of the knockdown network.';
COMMENT ON COLUMN regulation.regulator IS 'Symbol of the gene that was knocked down.';
COMMENT ON COLUMN regulation.target IS 'Symbol of the measured gene.';
COMMENT ON COLUMN regulation.posterior IS 'Probability that the target responds to the knockdown.';

CREATE OR REPLACE VIEW regulator_check AS
SELECT n.name AS network, g.symbol AS regulator, c.* EXCLUDE (network_id, regulator)
FROM knockdown_check c JOIN stored_network n USING (network_id) JOIN gene g ON g.gene_key = c.regulator;
COMMENT ON VIEW regulator_check IS 'Whether each knockdown of a knockdown network worked.';
COMMENT ON COLUMN regulator_check.network IS 'Name of the knockdown network.';
COMMENT ON COLUMN regulator_check.regulator IS 'Symbol of the gene that was knocked down.';
COMMENT ON COLUMN regulator_check.wells IS 'Its wells, cells or contrasts.';
COMMENT ON COLUMN regulator_check.guides IS 'Its guides or hairpins; NULL if they are not named.';
COMMENT ON COLUMN regulator_check.own_z IS 'Z-score of the gene itself, which is lowered below -2; NULL if not measured.';
COMMENT ON COLUMN regulator_check.agreement IS 'Share of the response that its guides, or else its wells, repeat.';
COMMENT ON COLUMN regulator_check.escaped IS 'Share of its cells that look like controls; NULL if that cannot be told.';
COMMENT ON COLUMN regulator_check.targets IS 'Genes with a posterior from 0.5 up.';
COMMENT ON COLUMN regulator_check.global_effect IS 'Whether over half of all genes are targets.';

CREATE OR REPLACE VIEW zscore AS
SELECT n.name AS network, w.well, w.plate, r.symbol AS knockdown, g.symbol AS gene, nullif(w.z[k.position], 'NaN') AS z
FROM knockdown_well w JOIN stored_network n USING (network_id) JOIN knockdown_gene k USING (network_id)
JOIN gene g USING (gene_key) LEFT JOIN gene r ON r.gene_key = w.regulator;
COMMENT ON VIEW zscore IS 'The standardized wells behind each knockdown network.';
COMMENT ON COLUMN zscore.network IS 'Name of the knockdown network.';
COMMENT ON COLUMN zscore.well IS 'Name of the well.';
COMMENT ON COLUMN zscore.plate IS 'Name of its plate.';
COMMENT ON COLUMN zscore.knockdown IS 'Symbol of the gene knocked down in it; NULL for a control.';
COMMENT ON COLUMN zscore.gene IS 'Symbol of the measured gene.';
COMMENT ON COLUMN zscore.z IS 'Against the controls of the plate, or in a screen of many knockdowns against its median.';

CREATE OR REPLACE VIEW network AS
SELECT n.name, n.kind, n.method,
       n.build_key IS NOT NULL AND n.build_key NOT IN (SELECT build_key FROM build WHERE NOT stale) AS stale,
       n.complete_from, n.per_gene, n.parameters, n.summary, n.created_at
FROM stored_network n;
COMMENT ON VIEW network IS 'The stored networks.';
COMMENT ON COLUMN network.name IS 'The name to give to commands.';
COMMENT ON COLUMN network.kind IS 'yeti, generic, source or knockdown.';
COMMENT ON COLUMN network.method IS 'The method that made it.';
COMMENT ON COLUMN network.stale IS 'True if the compendium or the build has changed since.';
COMMENT ON COLUMN network.complete_from IS 'Every edge of at least this weight is stored. NULL if none is stored.';
COMMENT ON COLUMN network.per_gene IS 'This many best edges of every gene are stored too.';
COMMENT ON COLUMN network.parameters IS 'The settings that made it.';
COMMENT ON COLUMN network.summary IS 'Figures about the result, such as R squared and the branch of the rule.';
COMMENT ON COLUMN network.created_at IS 'When it was made, in UTC.';

CREATE OR REPLACE VIEW study_sample AS
SELECT i.name AS study, s.name AS sample, s.position, l.label, l.value
FROM sample s JOIN input i USING (input_id) LEFT JOIN sample_label l USING (input_id, position);
COMMENT ON VIEW study_sample IS 'The samples of each analysis and expression dataset, with a row for each label.';
COMMENT ON COLUMN study_sample.study IS 'Name of the analysis or dataset.';
COMMENT ON COLUMN study_sample.sample IS 'Name of the sample.';
COMMENT ON COLUMN study_sample.position IS 'Its place among the samples, from 0.';
COMMENT ON COLUMN study_sample.label IS 'A column of the sample sheet, such as condition. NULL if the sample has none.';
COMMENT ON COLUMN study_sample.value IS 'The sample''s entry in that column, as text.';

CREATE OR REPLACE VIEW study_expression AS
SELECT i.name AS study, coalesce(m.symbol, g.symbol) AS gene, s.name AS sample,
       v.log_values[s.position + 1] AS value
FROM study_value v JOIN input i USING (input_id) JOIN gene g USING (gene_key) JOIN sample s USING (input_id)
LEFT JOIN study_mouse_gene m USING (input_id, gene_key);
COMMENT ON VIEW study_expression IS 'The values of each analysis, as its method saw them.';
COMMENT ON COLUMN study_expression.study IS 'Name of the analysis.';
COMMENT ON COLUMN study_expression.gene IS 'Symbol of the gene.';
COMMENT ON COLUMN study_expression.sample IS 'Name of the sample.';
COMMENT ON COLUMN study_expression.value IS 'Expression on a log scale, with gaps filled.';

CREATE OR REPLACE VIEW gene_contrast AS
SELECT i.name AS study, c.description AS contrast, coalesce(m.symbol, g.symbol) AS gene,
       s.log_fold_change, s.t, s.pvalue, s.fdr
FROM contrast_gene s JOIN contrast c USING (input_id) JOIN input i USING (input_id) JOIN gene g USING (gene_key)
LEFT JOIN study_mouse_gene m USING (input_id, gene_key);
COMMENT ON VIEW gene_contrast IS 'The statistics of each gene that was tested, in each analysis with a contrast.';
COMMENT ON COLUMN gene_contrast.study IS 'Name of the analysis.';
COMMENT ON COLUMN gene_contrast.contrast IS 'What was compared, and what was adjusted for.';
COMMENT ON COLUMN gene_contrast.gene IS 'Symbol of the gene.';
COMMENT ON COLUMN gene_contrast.log_fold_change IS 'Cases less controls on the log scale, or the slope for a numeric trait.';
COMMENT ON COLUMN gene_contrast.t IS 'Moderated t: by voom for counts, else by the trend model of limma.';
COMMENT ON COLUMN gene_contrast.pvalue IS 'Two-sided P value.';
COMMENT ON COLUMN gene_contrast.fdr IS 'False discovery rate among the tested genes (Benjamini-Hochberg).';

CREATE OR REPLACE VIEW load_report AS
SELECT i.name, i.kind, c.outcome, c.reason, c.n, c.examples FROM input_count c JOIN input i USING (input_id);
COMMENT ON VIEW load_report IS 'What became of the rows of each load: read = mapped + merged + dropped.';
COMMENT ON COLUMN load_report.name IS 'Name of the load.';
COMMENT ON COLUMN load_report.kind IS 'What was loaded.';
COMMENT ON COLUMN load_report.outcome IS 'read, mapped (kept), merged (into a kept row) or dropped.';
COMMENT ON COLUMN load_report.reason IS 'Why rows were merged or dropped.';
COMMENT ON COLUMN load_report.n IS 'Number of rows; for gene sets, of members.';
COMMENT ON COLUMN load_report.examples IS 'The first few of them.';
