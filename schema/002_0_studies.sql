-- Format 2 keeps each analysis's values, so that it can be redone without its file.

-- The version of the method that made a build. A build of another version is stale.
ALTER TABLE build ADD COLUMN version INTEGER DEFAULT 1;

-- One row for each gene of an analyzed study, in the order of `position`. The lists follow `sample.position`.
-- owner: input_id
CREATE TABLE study_value (
    input_id INTEGER NOT NULL, position INTEGER NOT NULL, gene_key INTEGER NOT NULL,
    log_values DOUBLE[] NOT NULL
);

-- A sample's labels, such as its condition or donor, which format 1 kept as JSON.
-- owner: input_id
CREATE TABLE sample_label (
    input_id INTEGER NOT NULL, position INTEGER NOT NULL, label VARCHAR NOT NULL, value VARCHAR NOT NULL
);
INSERT INTO sample_label
SELECT input_id, position, entry.key, entry.value ->> '$' FROM sample, json_each(labels) entry
WHERE entry.type <> 'NULL' ORDER BY input_id, position, entry.id;
ALTER TABLE sample DROP COLUMN labels;
