// The genes that, in knockdown network $knockdowns, regulate $genes or their neighbors in $network.
// There is no answer unless all the edges that it depends on were pushed.
MATCH (n:YetiNetwork {name: $network, complete: true}), (k:YetiNetwork {name: $knockdowns, complete: true})
MATCH (g:YetiGene) WHERE g.symbol IN $genes
MATCH (g)(()-[e:FUNCTIONAL]-() WHERE [e.network] = [$network] AND e.weight >= $min_weight){0,1}(target:YetiGene)
WITH n, k, collect(DISTINCT g) AS asked, collect(DISTINCT target) AS near
WHERE all(g IN asked WHERE ALL_PUSHED(n, g, $min_weight)) AND all(g IN near WHERE ALL_PUSHED(k, g, $min_posterior))
UNWIND near AS target
MATCH (regulator:YetiGene)-[r:REGULATES]->(target) WHERE [r.network] = [$knockdowns] AND r.posterior >= $min_posterior
WITH regulator, r, target ORDER BY r.posterior DESC, target.symbol
WITH regulator, collect(target) AS targets, collect(r) AS edges, sum(r.posterior) AS expected
ORDER BY expected DESC, regulator.symbol LIMIT toInteger($top)
RETURN regulator.symbol AS regulator, size(targets) AS targets, expected, [t IN targets | t.symbol] AS genes,
       [regulator] + edges + targets AS picture
