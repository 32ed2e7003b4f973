-- Format 2 tells direct edges from responses, and keeps the checks of each knockdown.

-- Both are NULL in the paper's forms, where a learned prior is `prior_log_odds` itself.
ALTER TABLE regulation_edge ADD COLUMN direct DOUBLE;
ALTER TABLE regulation_edge ADD COLUMN learned_log_odds DOUBLE;
-- The mean AUROC within each regulator.
ALTER TABLE assessment ADD COLUMN auroc_within DOUBLE;

-- The view regulator_check describes the columns.
-- owner: network_id
CREATE TABLE knockdown_check (
    network_id INTEGER NOT NULL, regulator INTEGER NOT NULL, wells INTEGER NOT NULL, guides INTEGER,
    own_z DOUBLE, agreement DOUBLE, escaped DOUBLE, targets INTEGER NOT NULL, global_effect BOOLEAN NOT NULL
);
