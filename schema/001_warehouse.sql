-- Every load and network has an id from one series. Each table declares its owner, which is the column through
-- which its rows belong to a load or network, or else the gold standard, the builds or the warehouse as a whole.
-- A `state` is a bin plus one; 0 is a pair that the dataset does not cover. Pairs have gene_a < gene_b.

-- owner: warehouse
CREATE TABLE format_version (version INTEGER NOT NULL);

-- What was loaded, and how ---------------------------------------------------------------------------

-- owner: input_id
CREATE TABLE input (
    input_id INTEGER NOT NULL,
    kind VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    fingerprint VARCHAR NOT NULL,   -- of the files, the options and the gene table
    feeds VARCHAR,                  -- 'evidence' or 'standard' if the build depends on it
    options JSON NOT NULL,
    decisions JSON NOT NULL,
    loaded_at TIMESTAMP NOT NULL    -- UTC
);
-- owner: input_id
CREATE TABLE input_file (input_id INTEGER NOT NULL, role VARCHAR NOT NULL, path VARCHAR NOT NULL, sha256 VARCHAR NOT NULL);
-- owner: input_id
CREATE TABLE input_count (
    input_id INTEGER NOT NULL, outcome VARCHAR NOT NULL, reason VARCHAR NOT NULL, n BIGINT NOT NULL, examples VARCHAR[] NOT NULL
);

-- Genes and knowledge --------------------------------------------------------------------------------

-- owner: warehouse
CREATE TABLE gene (
    gene_key INTEGER NOT NULL,
    gene_id VARCHAR NOT NULL,       -- Entrez ID, or the identifier as given when no gene table is loaded
    symbol VARCHAR NOT NULL,
    description VARCHAR,
    gene_type VARCHAR,
    in_scope BOOLEAN NOT NULL       -- of a type that loads keep
);
-- owner: warehouse
CREATE TABLE gene_name (
    lookup VARCHAR NOT NULL,        -- the name in upper case
    name VARCHAR NOT NULL,
    gene_key INTEGER NOT NULL,
    rank UTINYINT NOT NULL          -- 0 gene ID, 1 authority symbol, 2 NCBI symbol, 3 database ID, 4 alias
);
-- owner: input_id
CREATE TABLE term (input_id INTEGER NOT NULL, term VARCHAR NOT NULL, name VARCHAR NOT NULL, namespace VARCHAR NOT NULL);
-- owner: input_id
CREATE TABLE term_gene (input_id INTEGER NOT NULL, term VARCHAR NOT NULL, gene_key INTEGER NOT NULL);  -- propagated
-- owner: input_id
CREATE TABLE gene_set (
    input_id INTEGER NOT NULL,
    set_id INTEGER NOT NULL,
    role VARCHAR NOT NULL,          -- context, curated, negative, pathway, evidence or disease
    identifier VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    weight DOUBLE NOT NULL          -- 1 / size
);
-- owner: input_id
CREATE TABLE gene_set_member (input_id INTEGER NOT NULL, set_id INTEGER NOT NULL, gene_key INTEGER NOT NULL);
-- owner: input_id
CREATE TABLE mesh_term (input_id INTEGER NOT NULL, identifier VARCHAR, name VARCHAR NOT NULL, tree_number VARCHAR NOT NULL);
-- owner: input_id
CREATE TABLE custom_pair (input_id INTEGER NOT NULL, gene_a INTEGER NOT NULL, gene_b INTEGER NOT NULL, label UTINYINT NOT NULL);

-- The compendium -------------------------------------------------------------------------------------

-- Dataset 0 is not loaded: the method plus derives it from the interactions, and alone uses it.
-- owner: dataset_id
CREATE TABLE dataset (
    dataset_id INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    storage VARCHAR NOT NULL,       -- profiles, sets, pairs or triangle
    genes INTEGER NOT NULL,
    bins INTEGER NOT NULL,
    edges DOUBLE[],                 -- profiles and sets: the lowest score of each bin but the first
    default_state UTINYINT          -- pairs: the state of an unlisted pair of covered genes
);
-- owner: input_id
CREATE TABLE study (
    input_id INTEGER NOT NULL, title VARCHAR, summary VARCHAR, accession VARCHAR, platform VARCHAR,
    mesh VARCHAR[], details JSON
);
-- owner: input_id
CREATE TABLE sample (input_id INTEGER NOT NULL, position INTEGER NOT NULL, name VARCHAR NOT NULL, labels JSON NOT NULL);
-- owner: dataset_id
CREATE TABLE profile (
    dataset_id INTEGER NOT NULL, gene_key INTEGER NOT NULL,
    profile FLOAT[] NOT NULL USING COMPRESSION uncompressed,
    level FLOAT,                    -- expression only: the rank of the gene's mean, from 0 to 1
    variability FLOAT               -- and its SD over the median SD of genes of that level
);
-- owner: dataset_id
CREATE TABLE dataset_gene (dataset_id INTEGER NOT NULL, gene_key INTEGER NOT NULL, position INTEGER NOT NULL);
-- owner: dataset_id
CREATE TABLE listed_pair (dataset_id INTEGER NOT NULL, gene_a INTEGER NOT NULL, gene_b INTEGER NOT NULL, state UTINYINT NOT NULL);
-- states[k] is for the genes at `position` and `position + k`.
-- owner: dataset_id
CREATE TABLE triangle_row (dataset_id INTEGER NOT NULL, position INTEGER NOT NULL, states UTINYINT[] NOT NULL);

-- The build ------------------------------------------------------------------------------------------

-- owner: warehouse
CREATE TABLE build (
    method VARCHAR NOT NULL,
    build_key VARCHAR NOT NULL,     -- of the inputs and the parameters
    parameters JSON NOT NULL,
    stale BOOLEAN NOT NULL,
    built_at TIMESTAMP NOT NULL
);
-- owner: warehouse
CREATE TABLE standard_version (standard_key VARCHAR NOT NULL);  -- of the inputs that the gold standard was made from
-- owner: standard
CREATE TABLE context (context_id INTEGER NOT NULL, identifier VARCHAR NOT NULL, name VARCHAR NOT NULL, genes INTEGER NOT NULL);
-- owner: standard
CREATE TABLE context_gene (context_id INTEGER NOT NULL, gene_key INTEGER NOT NULL);
-- owner: warehouse
CREATE TABLE network_gene (gene_key INTEGER NOT NULL);  -- in some dataset, or in the gold standard
-- Part 0 is the gold standard. Each materialized gene list is a further part.
-- owner: standard
CREATE TABLE stored_pair (part INTEGER NOT NULL, gene_a INTEGER NOT NULL, gene_b INTEGER NOT NULL, label UTINYINT);
-- owner: warehouse
CREATE TABLE materialized_gene (part INTEGER NOT NULL, gene_key INTEGER NOT NULL);
-- The discretized compendium: table `table_name` has a column d<dataset_id> of states for the pairs of `part`.
-- owner: dataset_id
CREATE TABLE state_column (part INTEGER NOT NULL, dataset_id INTEGER NOT NULL, table_name VARCHAR NOT NULL);
-- Context 0 is the global classifier, trained on all pairs. The others count from 1.
-- owner: dataset_id, standard
CREATE TABLE state_count (
    dataset_id INTEGER NOT NULL, context_id INTEGER NOT NULL, label UTINYINT NOT NULL, state UTINYINT NOT NULL, n BIGINT NOT NULL
);
-- Among negatives, once for each two datasets. A dataset with itself has its entropy.
-- owner: dataset_id, other_dataset_id, standard
CREATE TABLE mutual_information (dataset_id INTEGER NOT NULL, other_dataset_id INTEGER NOT NULL, bits DOUBLE NOT NULL);
-- owner: build
CREATE TABLE redundancy (dataset_id INTEGER NOT NULL, u DOUBLE NOT NULL, alpha DOUBLE NOT NULL);
-- owner: build
CREATE TABLE state_likelihood (
    dataset_id INTEGER NOT NULL, context_id INTEGER NOT NULL, label UTINYINT NOT NULL, state UTINYINT NOT NULL,
    probability DOUBLE NOT NULL
);
-- owner: build
CREATE TABLE prior (method VARCHAR NOT NULL, context_id INTEGER NOT NULL, log_odds DOUBLE NOT NULL);
-- owner: build
CREATE TABLE log_ratio (
    method VARCHAR NOT NULL, dataset_id INTEGER NOT NULL, state UTINYINT NOT NULL, context_id INTEGER NOT NULL,
    log_ratio DOUBLE NOT NULL
);
-- By the method paper. log_ratios[context_id] is summed over datasets; the prior is not in it. `pair` counts from 0 in each part.
-- owner: build
CREATE TABLE source_weight (
    part INTEGER NOT NULL, pair INTEGER NOT NULL, gene_a INTEGER NOT NULL, gene_b INTEGER NOT NULL,
    log_ratios FLOAT[] NOT NULL USING COMPRESSION uncompressed  -- compressing these costs time and makes them larger
);
-- For the method plus: what genes and processes do in the compendium's expression datasets.
-- owner: build
CREATE TABLE usual_gene (gene_key INTEGER NOT NULL, level DOUBLE NOT NULL, variability DOUBLE NOT NULL);
-- owner: build
CREATE TABLE usual_process (context_id INTEGER NOT NULL, score DOUBLE NOT NULL);

-- Networks -------------------------------------------------------------------------------------------

-- owner: network_id, dataset_id
CREATE TABLE stored_network (
    network_id INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,          -- yeti, generic, source or knockdown
    method VARCHAR NOT NULL,
    build_key VARCHAR,
    dataset_id INTEGER,             -- for the catalog's analysis of a dataset of the compendium
    parameters JSON NOT NULL,
    summary JSON NOT NULL,
    complete_from DOUBLE,           -- every edge of at least this weight is stored; NULL if none is stored
    per_gene INTEGER NOT NULL,      -- and so are this many best edges of every gene
    created_at TIMESTAMP NOT NULL
);
-- owner: network_id
CREATE TABLE network_source (
    network_id INTEGER NOT NULL, context VARCHAR NOT NULL, name VARCHAR NOT NULL, genes INTEGER NOT NULL,
    coefficient DOUBLE NOT NULL, standardized DOUBLE NOT NULL,  -- plus: both are the score above the usual one
    entered_at INTEGER,             -- paper
    stability DOUBLE,               -- plus
    process_group VARCHAR NOT NULL, -- named after its strongest process
    members INTEGER[] NOT NULL
);
-- owner: network_id
CREATE TABLE lasso_step (
    network_id INTEGER NOT NULL, step INTEGER NOT NULL, context VARCHAR NOT NULL, entered BOOLEAN NOT NULL,
    penalty DOUBLE NOT NULL, statistic DOUBLE, pvalue DOUBLE, r_squared DOUBLE NOT NULL,
    coefficients MAP(VARCHAR, DOUBLE) NOT NULL
);
-- As in `profile`, for finding datasets like an analyzed file.
-- owner: network_id
CREATE TABLE analysis_gene (network_id INTEGER NOT NULL, gene_key INTEGER NOT NULL, level FLOAT NOT NULL, variability FLOAT NOT NULL);
-- The method plus adds log_ratios[state + 1] to every context, for the dot product of two genes' own_profile.
-- owner: network_id
CREATE TABLE own_evidence (network_id INTEGER NOT NULL, name VARCHAR NOT NULL, edges DOUBLE[] NOT NULL, log_ratios DOUBLE[] NOT NULL);
-- owner: network_id
CREATE TABLE own_profile (network_id INTEGER NOT NULL, name VARCHAR NOT NULL, gene_key INTEGER NOT NULL, profile FLOAT[] NOT NULL);
-- owner: network_id
CREATE TABLE network_edge (
    network_id INTEGER NOT NULL, gene_a INTEGER NOT NULL, gene_b INTEGER NOT NULL, weight DOUBLE NOT NULL, known BOOLEAN NOT NULL
);

-- Knockdown networks ---------------------------------------------------------------------------------

-- owner: network_id
CREATE TABLE knockdown_gene (network_id INTEGER NOT NULL, position INTEGER NOT NULL, gene_key INTEGER NOT NULL);
-- z[position] is against the plate's controls, or its median in a screen. `regulator` is NULL for a control.
-- owner: network_id
CREATE TABLE knockdown_well (
    network_id INTEGER NOT NULL, well VARCHAR NOT NULL, plate VARCHAR NOT NULL, regulator INTEGER, z FLOAT[] NOT NULL
);
-- MCDC's fit to the control wells. The estimates are the mean of the largest cluster.
-- owner: network_id
CREATE TABLE bead_pair (
    network_id INTEGER NOT NULL, gene_a INTEGER NOT NULL, gene_b INTEGER NOT NULL, clusters INTEGER NOT NULL,
    bic DOUBLE NOT NULL, swapped_wells VARCHAR[] NOT NULL, estimate_a DOUBLE NOT NULL, estimate_b DOUBLE NOT NULL
);
-- owner: network_id
CREATE TABLE regulation_edge (
    network_id INTEGER NOT NULL, regulator INTEGER NOT NULL, target INTEGER NOT NULL,
    wells INTEGER NOT NULL,
    effect FLOAT NOT NULL,          -- above 0 if the regulator activates the target
    prior_log_odds DOUBLE NOT NULL,
    log_bayes_factor DOUBLE NOT NULL,
    uncorrected DOUBLE,             -- the log Bayes factor without MCDC, if MCDC was used
    known BOOLEAN NOT NULL          -- among the prior's known pairs
);
-- owner: network_id
CREATE TABLE assessment (
    network_id INTEGER NOT NULL, reference VARCHAR NOT NULL, combination VARCHAR NOT NULL, cutoff DOUBLE NOT NULL,
    tp BIGINT NOT NULL, fn BIGINT NOT NULL, fp BIGINT NOT NULL, tn BIGINT NOT NULL,
    pvalue DOUBLE NOT NULL, precision DOUBLE, auprc DOUBLE NOT NULL, auroc DOUBLE NOT NULL
);
-- A supervised prior is a load. It keeps its own copy of what its features are computed from.
-- owner: input_id
CREATE TABLE prior_feature (
    input_id INTEGER NOT NULL, feature VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,          -- correlation, shared, binding or network
    coefficient DOUBLE
);
-- owner: input_id
CREATE TABLE prior_profile (input_id INTEGER NOT NULL, feature VARCHAR NOT NULL, gene_key INTEGER NOT NULL, profile FLOAT[] NOT NULL);
-- For binding, `set_id` is the key of the gene that binds.
-- owner: input_id
CREATE TABLE prior_member (input_id INTEGER NOT NULL, feature VARCHAR NOT NULL, set_id INTEGER NOT NULL, gene_key INTEGER NOT NULL);
-- owner: input_id
CREATE TABLE prior_pair (
    input_id INTEGER NOT NULL, regulator INTEGER NOT NULL, target INTEGER NOT NULL, label UTINYINT NOT NULL,
    features MAP(VARCHAR, DOUBLE) NOT NULL
);
-- owner: input_id
CREATE TABLE prior_score (
    input_id INTEGER NOT NULL, learner VARCHAR NOT NULL, auroc DOUBLE NOT NULL, auroc_sd DOUBLE, auroc_by_regulator DOUBLE
);

-- Rewritten over the tables of state_column whenever they change.
CREATE VIEW stored_state AS SELECT NULL::VARCHAR AS dataset, 0 AS gene_a, 0 AS gene_b, 0::UTINYINT AS state WHERE false;
