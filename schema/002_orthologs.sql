-- Mouse genes and the human genes that stand for them.

-- Every pair that the table of orthologs lists. `problem` is empty for the pairs that mouse studies use.
-- owner: input_id
CREATE TABLE ortholog (
    input_id INTEGER NOT NULL, gene_key INTEGER NOT NULL,
    mouse_gene VARCHAR NOT NULL,    -- the symbol, or else the ID
    mouse_entrez VARCHAR, mouse_ensembl VARCHAR,
    support INTEGER NOT NULL,       -- the number of databases that agree; 1 if the table does not say
    one_to_one BOOLEAN NOT NULL, problem VARCHAR NOT NULL
);

-- The mouse gene that each human gene stands for in a mouse study. It outlasts the table of orthologs.
-- owner: input_id
CREATE TABLE study_mouse_gene (
    input_id INTEGER NOT NULL, gene_key INTEGER NOT NULL, symbol VARCHAR NOT NULL, gene_id VARCHAR NOT NULL
);
