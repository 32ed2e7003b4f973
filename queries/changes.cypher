// Edges that reach $min_weight in $other but not in $network (gained) and the reverse (lost), largest change first.
// A weight is null where the edge was not pushed and is known to be weaker. $undecided lists the edges that may be either.
MATCH (first:YetiNetwork {name: $network, complete: true}), (second:YetiNetwork {name: $other, complete: true})
CALL () {
  UNWIND [$network, $other] AS name
  MATCH (a:YetiGene)-[r:FUNCTIONAL {network: name}]->(b:YetiGene) RETURN a, r, b
  UNION ALL
  UNWIND [$network, $other] AS name
  MATCH (a:YetiGene)-[r:REGULATES {network: name}]->(b:YetiGene) RETURN a, r, b
}
WITH first, second, a, r, b WHERE r.weight >= $min_weight
WITH first, second, a, b, collect(r) AS strong WHERE size(strong) = 1
WITH a, b, strong[0] AS r, CASE strong[0].network WHEN $other THEN first ELSE second END AS n
OPTIONAL MATCH (a)-[weak]->(b) WHERE type(weak) = type(r) AND [weak.network] = [n.name]
WITH a, b, r, weak.weight AS weak, r.network = $other AS gained,
     CASE WHEN weak IS NOT NULL THEN true
          WHEN NOT (a.symbol IN coalesce(n.regulators, [a.symbol]) AND b.symbol IN coalesce(n.targets, [b.symbol])) THEN false
          ELSE ALL_PUSHED(n, a, $min_weight) OR ALL_PUSHED(n, b, $min_weight) END AS decided
WHERE decided <> $undecided
WITH a, b, r, weak, gained ORDER BY r.weight - coalesce(weak, 0) DESC, a.symbol, b.symbol LIMIT toInteger($top)
RETURN a.symbol AS gene_a, b.symbol AS gene_b, CASE WHEN gained THEN 'gained' ELSE 'lost' END AS change,
       CASE WHEN gained THEN weak ELSE r.weight END AS before, CASE WHEN gained THEN r.weight ELSE weak END AS after,
       [a, DRAWN(r), b] AS picture
