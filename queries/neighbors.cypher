// The $top strongest edges from $min_weight up at each of $genes; with $among, every edge as strong between the genes shown.
// An edge is left out if stronger ones that were not pushed might take its place.
MATCH (n:YetiNetwork {name: $network, complete: true})
UNWIND range(0, size($genes) - 1) AS place
MATCH (g:YetiGene {symbol: $genes[place]})
CALL (n, g) {
  MATCH (g)-[r:FUNCTIONAL|REGULATES]-(other:YetiGene)
  WHERE [r.network] = [$network] AND r.weight >= coalesce($min_weight, 0)  // the lists keep the planner off the index
  WITH r, other ORDER BY r.weight DESC, other.rank, startNode(r).rank LIMIT toInteger($top)
  WITH collect([g, r, other]) AS best
  UNWIND range(0, size(best) - 1) AS k
  WITH k, best[k] AS edge
  WHERE $top >= 2147483648 OR g.symbol IN coalesce(n.around, [g.symbol]) AND (k < n.per_gene OR edge[1].weight >= n.complete_from)
  RETURN edge
}
WITH edge ORDER BY place
WITH edge[1] AS r, head(collect(edge)) AS edge
WITH collect(edge) AS edges, collect(r) AS taken, min(r.weight) AS weakest, collect(DISTINCT edge[2]) AS neighbors
CALL (taken, neighbors, weakest) {
  WITH COLLECT { MATCH (g:YetiGene) WHERE g.symbol IN $genes RETURN g } AS asked WHERE $among
  WITH asked + [g IN neighbors WHERE NOT g IN asked] AS shown
  UNWIND shown AS a
  MATCH (a)-[r:FUNCTIONAL|REGULATES]->(b)
  WHERE r.weight >= coalesce($min_weight, weakest) AND [r.network] = [$network] AND b IN shown AND NOT r IN taken
  RETURN collect(CASE WHEN b.symbol IN $genes THEN [b, r, a] ELSE [a, r, b] END) AS between
}
UNWIND edges + between AS edge
WITH CASE type(edge[1]) WHEN 'REGULATES' THEN [startNode(edge[1]), edge[1], endNode(edge[1])] ELSE edge END AS edge
WITH edge[0] AS a, edge[1] AS r, edge[2] AS b ORDER BY r.weight DESC, a.rank, b.rank
RETURN a.symbol AS gene_a, b.symbol AS gene_b, r.weight AS weight, r.known AS known, r.direction AS direction,
       [a, DRAWN(r), b] AS picture
