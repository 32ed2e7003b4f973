-- Format 2 tailors networks to a tissue or cell line of a loaded atlas.

-- With these, the unit profiles of an atlas give its log values back.
-- owner: input_id
CREATE TABLE atlas_gene (input_id INTEGER NOT NULL, gene_key INTEGER NOT NULL, mean FLOAT NOT NULL, sd FLOAT NOT NULL);

-- For an analysis of one tissue: how particular each gene is to it, as a normal score. The levels are in study_value.
-- owner: input_id
CREATE TABLE tissue_gene (
    input_id INTEGER NOT NULL, gene_key INTEGER NOT NULL, relevance DOUBLE NOT NULL, expressed BOOLEAN NOT NULL
);
