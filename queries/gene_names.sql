-- Every name of the genes in $records, the rows of an NCBI gene_info file, with its rank: the lowest wins.
WITH named AS (
    SELECT gene_id, gene_id AS name, 0 AS rank FROM query_table($records)
    UNION ALL SELECT gene_id, authority_symbol, 1 FROM query_table($records)
    UNION ALL SELECT gene_id, symbol, 2 FROM query_table($records)
    UNION ALL SELECT gene_id, locus_tag, 3 FROM query_table($records)
    UNION ALL
    -- HGNC:HGNC:5 and Ensembl:ENSG... lose their prefix. MIM:138670 keeps it, or it would pass for an Entrez ID.
    SELECT gene_id, regexp_replace(unnest(string_split(xrefs, '|')), '^[^:]+:(.*[^0-9].*)$', '\1'), 3 FROM query_table($records)
    UNION ALL SELECT gene_id, unnest(string_split(synonyms, '|')), 4 FROM query_table($records)
)
SELECT upper(name) AS lookup, name, gene_key, min(rank) AS rank
FROM named JOIN gene USING (gene_id)
WHERE name NOT IN ('-', '') AND (rank = 0 OR NOT regexp_full_match(name, '[0-9]+'))
GROUP BY ALL ORDER BY ALL;
