// The $top strongest edges from $min_weight up at each of $genes; with $among, also those between the neighbors.
MATCH (:YetiNetwork {name: $network, complete: true})
UNWIND range(0, size($genes) - 1) AS place
MATCH (g:YetiGene {symbol: $genes[place]})
CALL (g) {
  MATCH (g)-[r:FUNCTIONAL|REGULATES]-(other:YetiGene)
  WHERE [r.network] = [$network] AND r.weight >= coalesce($min_weight, 0)  // the lists keep the planner off the index
  RETURN r, other ORDER BY r.weight DESC, other.rank, startNode(r).rank LIMIT toInteger($top)
}
WITH r, g, other ORDER BY place
WITH r, head(collect([g, r, other])) AS edge
WITH collect(edge) AS edges, min(r.weight) AS weakest,
     collect(DISTINCT CASE WHEN $among AND NOT edge[2].symbol IN $genes THEN edge[2] END) AS neighbors
CALL (neighbors, weakest) {
  UNWIND neighbors AS a
  MATCH (a)-[r:FUNCTIONAL|REGULATES]->(b)
  WHERE r.weight >= coalesce($min_weight, weakest) AND [r.network] = [$network] AND b IN neighbors
  RETURN collect([a, r, b]) AS between
}
UNWIND edges + between AS edge
WITH CASE type(edge[1]) WHEN 'REGULATES' THEN [startNode(edge[1]), edge[1], endNode(edge[1])] ELSE edge END AS edge
WITH edge[0] AS a, edge[1] AS r, edge[2] AS b ORDER BY r.weight DESC, a.rank, b.rank
RETURN a.symbol AS gene_a, b.symbol AS gene_b, r.weight AS weight, r.known AS known, r.direction AS direction,
       [a, r, b] AS picture
