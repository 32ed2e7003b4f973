// Those of $genes of which $network may have edges from $min_weight up that were not pushed. With $top, a gene is
// complete too if that many of its best edges are sure to be there.
MATCH (n:YetiNetwork {name: $network, complete: true})
UNWIND $genes AS symbol
OPTIONAL MATCH (g:YetiGene {symbol: symbol})
WITH n, symbol, g, symbol IN coalesce(n.around, [symbol]) AS covered
WHERE NOT CASE WHEN g IS NULL THEN covered AND (n.floor <= $min_weight AND n.per_gene > 0 OR coalesce(n.complete_from <= $min_weight, false))
  ELSE ALL_PUSHED(n, g, $min_weight) OR covered AND $top <= COUNT {
    (g)-[r:FUNCTIONAL|REGULATES]-(:YetiGene) WHERE [r.network] = [n.name] AND ($top <= n.per_gene OR r.weight >= n.complete_from)
  } END
RETURN symbol
