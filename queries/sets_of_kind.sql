-- The members of the GO terms of 2 to 999 genes if $kind is 'term', and else of the gene sets with that role.
-- Sets are numbered from 0.
SELECT gene_key, item FROM term_gene JOIN (
    SELECT term, (row_number() OVER (ORDER BY term) - 1)::INTEGER AS item
    FROM term_gene WHERE $kind = 'term' GROUP BY term HAVING count(*) BETWEEN 2 AND 999
) USING (term)
UNION ALL
SELECT gene_key, item FROM gene_set_member JOIN (
    SELECT input_id, set_id, (row_number() OVER (ORDER BY input.name, set_id) - 1)::INTEGER AS item
    FROM gene_set JOIN input USING (input_id) WHERE role = $kind
) USING (input_id, set_id);
