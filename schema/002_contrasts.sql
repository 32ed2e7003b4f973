-- Format 2 keeps an analysis's contrast, with all that is needed to compute it again.

-- `test` is voom or limma-trend. `cautions` say what the P values can and cannot mean.
-- owner: input_id
CREATE TABLE contrast (
    input_id INTEGER NOT NULL, test VARCHAR NOT NULL, description VARCHAR NOT NULL, cautions VARCHAR[] NOT NULL
);
-- The rows of the design matrix, for the samples at `sample.position`. Its last coefficient is the contrast.
-- owner: input_id
CREATE TABLE contrast_sample (input_id INTEGER NOT NULL, position INTEGER NOT NULL, design DOUBLE[] NOT NULL);
-- The genes that were tested. For voom, `counts` has their raw counts in the samples of contrast_sample.
-- owner: input_id
CREATE TABLE contrast_gene (
    input_id INTEGER NOT NULL, position INTEGER NOT NULL, gene_key INTEGER NOT NULL,
    log_fold_change DOUBLE NOT NULL, t DOUBLE NOT NULL, pvalue DOUBLE NOT NULL, fdr DOUBLE NOT NULL, counts DOUBLE[]
);

-- With a contrast: whether the process is up or down, and its P value and FDR among all contexts that were tested.
ALTER TABLE network_source ADD COLUMN direction VARCHAR;
ALTER TABLE network_source ADD COLUMN pvalue DOUBLE;
ALTER TABLE network_source ADD COLUMN fdr DOUBLE;
