// Edges that reach $min_weight in $other but not in $network (gained) and the reverse (lost), largest change first.
// A weight is null where that network's edge was not pushed.
MATCH (:YetiNetwork {name: $network, complete: true}), (:YetiNetwork {name: $other, complete: true})
CALL () {
  UNWIND [$network, $other] AS name
  MATCH (a:YetiGene)-[r:FUNCTIONAL {network: name}]->(b:YetiGene) RETURN a, r, b
  UNION ALL
  UNWIND [$network, $other] AS name
  MATCH (a:YetiGene)-[r:REGULATES {network: name}]->(b:YetiGene) RETURN a, r, b
}
WITH a, r, b WHERE r.weight >= $min_weight
WITH a, b, collect(r) AS strong WHERE size(strong) = 1
WITH a, b, strong[0] AS r
OPTIONAL MATCH (a)-[weak]->(b) WHERE weak <> r AND type(weak) = type(r) AND weak.network IN [$network, $other]
WITH a, b, r, weak.weight AS weak, r.network = $other AS gained
ORDER BY r.weight - coalesce(weak, 0) DESC, a.symbol, b.symbol LIMIT toInteger($top)
RETURN a.symbol AS gene_a, b.symbol AS gene_b, CASE WHEN gained THEN 'gained' ELSE 'lost' END AS change,
       CASE WHEN gained THEN weak ELSE r.weight END AS before, CASE WHEN gained THEN r.weight ELSE weak END AS after,
       [a, r, b] AS picture
