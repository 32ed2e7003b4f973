-- The genes of every term, from direct annotations $direct (term, gene_key) and the edges $parents (term, parent).
WITH RECURSIVE ancestor(term, above) AS (
    SELECT DISTINCT term, term FROM query_table($direct)
    UNION
    SELECT a.term, p.parent FROM ancestor a JOIN query_table($parents) p ON p.term = a.above
)
SELECT DISTINCT above AS term, gene_key FROM query_table($direct) JOIN ancestor USING (term) ORDER BY ALL;
