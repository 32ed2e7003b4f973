// Parameters for the other queries, from what was pushed: the newest network, and genes that have edges in it.
MATCH (n:YetiNetwork {complete: true})
WITH n ORDER BY n.kind = 'knockdown', n.kind <> 'yeti', n.pushed_at DESC, n.name
WITH collect(n) AS pushed
WITH pushed, pushed[0] AS n
WITH n, coalesce(n.examples, n.around, []) AS genes,
     head([o IN pushed[1..] WHERE (o.kind = 'knockdown') = (n.kind = 'knockdown')]) AS other,
     head([o IN pushed WHERE o.kind = 'knockdown']) AS knockdowns
RETURN n.name AS network, genes, coalesce(n.complete_from, n.floor) AS min_weight,
       CASE WHEN 0 < n.per_gene < 6 THEN n.per_gene ELSE 6 END AS top, false AS among, genes[0] AS source, genes[-1] AS target,
       other.name AS other, false AS undecided, knockdowns.name AS knockdowns,
       CASE WHEN knockdowns.complete_from > 0.5 THEN knockdowns.complete_from ELSE 0.5 END AS min_posterior
