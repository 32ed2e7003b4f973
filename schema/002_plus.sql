-- Format 2 gives the method plus a learned model of gene function. docs/method.md has the formula.

-- Builds of its first version are stale, and what only they used goes. Their networks keep their edges and sources.
UPDATE build SET stale = true WHERE method = 'plus';
DROP MACRO TABLE IF EXISTS key_own_states;
DROP MACRO TABLE IF EXISTS key_own_scores;
DROP TABLE own_evidence;
DROP TABLE own_profile;
DELETE FROM log_ratio WHERE method = 'plus';
DELETE FROM prior WHERE method = 'plus';
DELETE FROM state_count WHERE dataset_id = 0;
DELETE FROM dataset_gene WHERE dataset_id = 0;
DELETE FROM gene_set_member WHERE input_id = 0;
DELETE FROM gene_set WHERE input_id = 0;
DELETE FROM dataset WHERE dataset_id = 0;

-- The weight less the pair's weight in the generic network, for the methods that give it.
ALTER TABLE network_edge ADD COLUMN gain FLOAT;
-- How much the context counts in the network, where the mean of all contexts is 1.
ALTER TABLE network_source ADD COLUMN weight DOUBLE;

-- Genes that a study measured as zero in every sample. They are off, and have no row in study_value.
-- owner: input_id
CREATE TABLE study_silent_gene (input_id INTEGER NOT NULL, gene_key INTEGER NOT NULL);

-- What the evidence says of each gene, without any annotation. Lists and rows have length 1, on a grid of 2^-12 ------

-- owner: build
CREATE TABLE description_version (inputs_key VARCHAR NOT NULL);
-- owner: build
CREATE TABLE gene_description (gene_key INTEGER NOT NULL, overall FLOAT[] NOT NULL USING COMPRESSION uncompressed);
-- For the kind 'partners', `item` is the key of an interaction partner. For 'sets' it numbers the small evidence sets.
-- owner: build
CREATE TABLE gene_neighborhood (kind VARCHAR NOT NULL, gene_key INTEGER NOT NULL, item INTEGER NOT NULL, value FLOAT NOT NULL);

-- The model. Each dataset's table is in log_ratio, under context 0 ---------------------------------------------------

-- membership[context_id] and the profile are predicted without the gene's own annotations.
-- held_out_membership is predicted without those of a fifth of all genes, and serves calibration.
-- owner: build
CREATE TABLE gene_model (
    gene_key INTEGER NOT NULL,
    membership FLOAT[] NOT NULL USING COMPRESSION uncompressed,
    function_profile FLOAT[] NOT NULL USING COMPRESSION uncompressed,
    held_out_membership FLOAT[] NOT NULL
);
-- owner: build
CREATE TABLE model_term (name VARCHAR NOT NULL, coefficient DOUBLE NOT NULL, scale DOUBLE NOT NULL);
-- What each dataset and term gives an average pair. `explain` measures shares from there.
-- owner: build
CREATE TABLE typical_score (name VARCHAR NOT NULL, score DOUBLE NOT NULL);
-- Gold-standard pairs whose genes were held out together. `steps` is 512 times key_sum() as it was without them.
-- owner: build
CREATE TABLE calibration_pair (
    gene_a INTEGER NOT NULL, gene_b INTEGER NOT NULL, label UTINYINT NOT NULL, represented DOUBLE NOT NULL,
    steps INTEGER NOT NULL
);
-- The arguments of calibrated(), and the share of the gold standard's pairs that are related.
-- owner: build
CREATE TABLE generic_calibration (
    base_rate DOUBLE NOT NULL, intercept DOUBLE NOT NULL, slope DOUBLE NOT NULL, knots DOUBLE[] NOT NULL, bends DOUBLE[] NOT NULL
);
-- 512 times key_sum() of every pair, as 256 little-endian 16-bit integers in each row: the gene at `position` in
-- network_gene, against those from position 256 * block on. It only saves time; the macros do not read it.
-- owner: build
CREATE TABLE pair_sum (block INTEGER NOT NULL, position INTEGER NOT NULL, sums BLOB NOT NULL USING COMPRESSION uncompressed);
-- The same number for the known interactions (part 0) and the materialized lists.
-- owner: build
CREATE TABLE source_sum (part INTEGER NOT NULL, gene_a INTEGER NOT NULL, gene_b INTEGER NOT NULL, steps INTEGER NOT NULL);

-- Tailored networks --------------------------------------------------------------------------------------------------

-- owner: network_id
CREATE TABLE tailoring (
    network_id INTEGER NOT NULL,
    context_weights DOUBLE[] NOT NULL,
    coexpression DOUBLE NOT NULL,   -- the coefficient of the dot product of two genes' profiles
    intercept DOUBLE NOT NULL, slope DOUBLE NOT NULL, knots DOUBLE[] NOT NULL, bends DOUBLE[] NOT NULL
);
-- owner: network_id
CREATE TABLE tailored_gene (
    network_id INTEGER NOT NULL, gene_key INTEGER NOT NULL,
    expressed BOOLEAN,              -- NULL if the study did not measure the gene
    relevance DOUBLE NOT NULL,
    term DOUBLE NOT NULL,           -- is added to the score of each of the gene's pairs
    profile FLOAT[]                 -- expressed genes only
);
