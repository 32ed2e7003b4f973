// From $source to $target, the path with the highest product of weights among those of up to four edges;
// if there is none, one with the fewest edges. Two steps from each end, keeping the best way to each gene.
// There is no answer if an edge that was not pushed might give a better path.
MATCH (n:YetiNetwork {name: $network, complete: true}), (s:YetiGene {symbol: $source}), (t:YetiGene {symbol: $target})
WHERE n.around IS NULL AND n.complete_from IS NOT NULL
CALL (s, t) {
  UNWIND [s, t] AS start
  MATCH half = (start)((x)-[r:FUNCTIONAL|REGULATES]-(y)
    WHERE [r.network] = [$network] AND r.weight >= $min_weight
      AND (type(r) = 'FUNCTIONAL' OR (startNode(r) = x) = (start = s))){0,2}(middle)
  WITH middle, start = s AS first, relationships(half) AS steps
  WITH middle, first, steps, reduce(p = 1.0, r IN steps | p * r.weight) AS product ORDER BY product DESC, size(steps)
  WITH middle, first, head(collect(steps)) AS steps ORDER BY first DESC
  WITH middle, collect(steps) AS halves WHERE size(halves) = 2
  RETURN halves[0] + reverse(halves[1]) AS steps
  UNION ALL
  MATCH p = shortestPath((s)-[:FUNCTIONAL*]-(t))
  WHERE all(r IN relationships(p) WHERE r.network = $network AND r.weight >= $min_weight)
  RETURN relationships(p) AS steps
  UNION ALL
  MATCH p = shortestPath((s)-[:REGULATES*]->(t))
  WHERE all(r IN relationships(p) WHERE r.network = $network AND r.weight >= $min_weight)
  RETURN relationships(p) AS steps
}
WITH n, s, steps, reduce(p = 1.0, r IN steps | p * r.weight) AS product ORDER BY product DESC, size(steps) LIMIT 1
WITH s, steps, product WHERE n.complete_from <= $min_weight OR n.complete_from <= product AND size(steps) <= 4
WITH steps, product,
     reduce(seen = [s], r IN steps | seen + CASE startNode(r) WHEN seen[-1] THEN endNode(r) ELSE startNode(r) END) AS genes
UNWIND range(1, size(steps)) AS step
WITH step, product, genes[step - 1] AS a, steps[step - 1] AS r, genes[step] AS b
RETURN step, a.symbol AS gene_a, b.symbol AS gene_b, r.weight AS weight, r.known AS known, product,
       [a, DRAWN(r), b] AS picture
