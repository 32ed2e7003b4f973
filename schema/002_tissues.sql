-- Format 2 tailors networks to a tissue or cell line of a loaded atlas.

-- With these, the unit profiles of an atlas give its log values back.
-- owner: input_id
CREATE TABLE atlas_gene (input_id INTEGER NOT NULL, gene_key INTEGER NOT NULL, mean FLOAT NOT NULL, sd FLOAT NOT NULL);

-- What an analysis of one tissue took from its atlas. Levels are on a log scale, and `usual` is the atlas's mean.
-- owner: input_id
CREATE TABLE tissue_gene (
    input_id INTEGER NOT NULL, gene_key INTEGER NOT NULL,
    level DOUBLE NOT NULL, usual DOUBLE NOT NULL, sd DOUBLE NOT NULL, expressed BOOLEAN NOT NULL
);
