-- The method for any one pair, in any DuckDB client. The compiled kernel is tested against these.

CREATE OR REPLACE MACRO key_of(wanted) AS (
    SELECT CASE count(*) WHEN 1 THEN min(gene_key) ELSE error('No single gene is called ' || wanted) END
    FROM (
        SELECT gene_key FROM gene WHERE upper(wanted::VARCHAR) IN (upper(symbol), gene_id)
        QUALIFY rank() OVER (ORDER BY in_scope DESC, symbol = wanted::VARCHAR DESC) = 1
    )
);

-- These are separate macros because DuckDB 1.4 cannot read a WITH clause in a macro that 2.0 stored.
CREATE OR REPLACE MACRO key_positions(key_a, key_b) AS TABLE
SELECT dataset_id, min(position) AS low, max(position) AS high
FROM dataset_gene WHERE gene_key IN (key_a, key_b) GROUP BY dataset_id HAVING count(*) = 2;

CREATE OR REPLACE MACRO key_scores(key_a, key_b) AS TABLE
SELECT dataset_id, list_dot_product(a.profile::DOUBLE[], b.profile::DOUBLE[]) AS score
FROM (FROM profile WHERE gene_key = key_a) a JOIN (FROM profile WHERE gene_key = key_b) b USING (dataset_id)
UNION ALL
SELECT dataset_id, coalesce(sum(weight), 0)
FROM key_positions(key_a, key_b) JOIN dataset USING (dataset_id)
LEFT JOIN (
    SELECT input_id AS dataset_id, set_id, weight FROM gene_set_member JOIN gene_set USING (input_id, set_id)
    WHERE gene_key IN (key_a, key_b) GROUP BY input_id, set_id, weight HAVING count(*) = 2
) USING (dataset_id)
WHERE storage = 'sets' GROUP BY dataset_id;

CREATE OR REPLACE MACRO key_listed_states(key_a, key_b) AS TABLE
SELECT dataset_id, state AS listed FROM listed_pair WHERE gene_a = least(key_a, key_b) AND gene_b = greatest(key_a, key_b)
UNION ALL
SELECT t.dataset_id, t.states[high - low]
FROM triangle_row t JOIN key_positions(key_a, key_b) p ON p.dataset_id = t.dataset_id AND p.low = t.position;

CREATE OR REPLACE MACRO score_state(score, edges) AS
CASE WHEN score IS NOT NULL THEN 1 + len(list_filter(edges, lambda edge: edge <= score)) END;

CREATE OR REPLACE MACRO key_states(key_a, key_b) AS TABLE
SELECT dataset_id, name AS dataset, score,
       coalesce(
           score_state(score, edges),
           listed,
           CASE WHEN low IS NOT NULL THEN default_state END,
           0
       )::INTEGER AS state
FROM dataset
LEFT JOIN key_scores(key_a, key_b) USING (dataset_id)
LEFT JOIN key_listed_states(key_a, key_b) USING (dataset_id)
LEFT JOIN key_positions(key_a, key_b) USING (dataset_id)
WHERE CASE WHEN key_a = key_b THEN error('A gene has no edge with itself') ELSE true END;

CREATE OR REPLACE MACRO fresh_method(wanted) AS (
    SELECT CASE count(*) WHEN 1 THEN wanted ELSE error('The build is missing or stale: run yeti-db build') END
    FROM build WHERE method = wanted AND NOT stale
);

-- The method plus: the cosines of two genes' descriptions, and what each adds to the score, in steps of 1/512.
CREATE OR REPLACE MACRO key_likeness(key_a, key_b) AS TABLE
SELECT name, cosine,
       floor(512 * coefficient * CASE WHEN scale > 0 THEN ln(1 + cosine / scale) ELSE cosine END + 0.5) / 512 AS score
FROM model_term JOIN (
    SELECT '(shared ' || kind || ')' AS name, sum(product) AS cosine
    FROM (
        SELECT kind, product(value::DOUBLE) AS product FROM gene_neighborhood WHERE gene_key IN (key_a, key_b)
        GROUP BY kind, item HAVING count(*) = 2
    ) GROUP BY kind
    UNION ALL
    SELECT '(similar function)', list_dot_product(a.function_profile::DOUBLE[], b.function_profile::DOUBLE[])
    FROM (FROM gene_model WHERE gene_key = key_a) a, (FROM gene_model WHERE gene_key = key_b) b
) USING (name);

-- The part of the score that is the same in every network of plus.
CREATE OR REPLACE MACRO key_sum(key_a, key_b) AS (
    SELECT least(greatest(sum(score), -62.5), 62.5) FROM (
        SELECT log_ratio AS score FROM key_states(key_a, key_b) JOIN log_ratio USING (dataset_id, state)
        WHERE method = 'plus'
        UNION ALL SELECT score FROM key_likeness(key_a, key_b)
    )
);

-- For each context, the product of both genes' predicted membership. A gene that no dataset has gets the least.
CREATE OR REPLACE MACRO key_membership(key_a, key_b) AS TABLE
SELECT context_id, product(coalesce(membership[context_id], 1 / 512)::DOUBLE) AS shared
FROM context, (SELECT unnest([key_a, key_b]) AS gene_key)
LEFT JOIN (SELECT gene_key, membership FROM gene_model WHERE gene_key IN (key_a, key_b)) USING (gene_key)
GROUP BY context_id;

CREATE OR REPLACE MACRO process_score(shared) AS
ln(shared) * (SELECT coefficient FROM model_term WHERE name = '(shared processes)');

-- From a score to log-odds, along a rising broken line.
CREATE OR REPLACE MACRO calibrated(score, intercept, slope, knots, bends) AS
intercept + slope * score + list_dot_product(bends, list_transform(knots, lambda knot: greatest(score - knot, 0)));

-- Each context's log-odds. Context 0 is the global classifier of paper, and the generic network of plus.
CREATE OR REPLACE MACRO key_log_odds(key_a, key_b, of_method) AS TABLE
SELECT context_id, p.log_odds + sum(r.log_ratio) AS log_odds
FROM key_states(key_a, key_b) JOIN log_ratio r USING (dataset_id, state) JOIN prior p USING (method, context_id)
WHERE method = fresh_method(of_method)
GROUP BY context_id, p.log_odds
UNION ALL
SELECT context_id, calibrated(score, intercept, slope, knots, bends)
FROM generic_calibration, (
    SELECT coalesce(context_id, 0) AS context_id, key_sum(key_a, key_b) + process_score(shared) AS score
    FROM (SELECT context_id, sum(shared) AS shared FROM key_membership(key_a, key_b) GROUP BY ROLLUP (context_id))
)
WHERE of_method = 'plus' AND fresh_method(of_method) = 'plus';

CREATE OR REPLACE MACRO pair_bins(one, other, of_method := 'paper') AS TABLE
SELECT dataset, score, nullif(state, 0) - 1 AS bin FROM key_states(key_of(one), key_of(other))
WHERE CASE WHEN of_method IN ('paper', 'plus') THEN true ELSE error('There is no method ' || of_method) END
ORDER BY dataset;

CREATE OR REPLACE MACRO pair_posteriors(one, other, of_method := 'paper') AS TABLE
SELECT name AS context, identifier, log_odds, 1 / (1 + exp(-log_odds)) AS weight
FROM key_log_odds(key_of(one), key_of(other), of_method) JOIN context USING (context_id)
ORDER BY context_id;

CREATE OR REPLACE MACRO generic_weight(one, other, of_method := 'paper') AS (
    SELECT avg(1 / (1 + exp(-log_odds))) FROM key_log_odds(key_of(one), key_of(other), of_method)
    WHERE (context_id = 0) = (fresh_method(of_method) = 'plus')
);

CREATE OR REPLACE MACRO fresh_analysis(wanted) AS (
    SELECT CASE count(*) WHEN 1 THEN min(network_id) ELSE error('No fresh analysis is called ' || wanted) END
    FROM stored_network JOIN network n USING (name) WHERE name = wanted AND n.kind = 'yeti' AND NOT stale
);

-- The log-odds in a network that plus tailored; no row for any other.
CREATE OR REPLACE MACRO key_tailored_log_odds(of_network, key_a, key_b) AS TABLE
SELECT calibrated(score, intercept, slope, knots, bends) AS log_odds
FROM (
    SELECT *, key_sum(key_a, key_b) + process_score(shared) + terms + coexpression * r AS score
    FROM tailoring, (
        SELECT sum(context_weights[context_id] * shared) AS shared FROM key_membership(key_a, key_b), tailoring
        WHERE network_id = of_network
    ), (
        SELECT coalesce(sum(term), 0) AS terms,
               CASE count(profile) WHEN 2 THEN list_dot_product(first(profile)::DOUBLE[], last(profile)::DOUBLE[])
               ELSE 0 END AS r
        FROM tailored_gene WHERE network_id = of_network AND gene_key IN (key_a, key_b)
    )
    WHERE network_id = of_network
);

-- The global classifier stands in where nothing was selected.
CREATE OR REPLACE MACRO selected_contexts(of_network) AS TABLE
SELECT unnest(coalesce(list(context_id ORDER BY context_id), [0])) AS context_id
FROM network_source JOIN context c ON c.identifier = network_source.context WHERE network_id = of_network;

CREATE OR REPLACE MACRO yeti_weight(analysis, one, other) AS (
    SELECT quantile_cont(1 / (1 + exp(-log_odds)), 0.75) FROM (
        SELECT log_odds
        FROM key_log_odds(key_of(one), key_of(other), (SELECT method FROM stored_network WHERE name = analysis))
        JOIN selected_contexts(fresh_analysis(analysis)) USING (context_id)
        WHERE fresh_analysis(analysis) NOT IN (SELECT network_id FROM tailoring)
        UNION ALL
        FROM key_tailored_log_odds(fresh_analysis(analysis), key_of(one), key_of(other))
    )
);
