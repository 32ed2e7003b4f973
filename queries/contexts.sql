-- The gene sets that serve as contexts: the user's own if any are loaded, else the ontology's.
SELECT row_number() OVER (ORDER BY s.identifier, i.name)::INTEGER AS context_id, input_id, set_id, s.identifier, s.name
FROM (
    SELECT gene_set.* FROM gene_set JOIN input USING (input_id) WHERE role = 'context'
    QUALIFY rank() OVER (ORDER BY kind = 'ontology') = 1
) s JOIN input i USING (input_id);
