// The $top genes by the summed weight of their edges from $min_weight up; of a knockdown network, outgoing ones.
// There is no answer unless all those edges were pushed.
MATCH (n:YetiNetwork {name: $network, complete: true})
WHERE n.around IS NULL AND n.complete_from <= $min_weight
CALL () {
  MATCH (g:YetiGene)-[r:FUNCTIONAL {network: $network}]-(:YetiGene) RETURN g, r.weight AS weight
  UNION ALL
  MATCH (g:YetiGene)-[r:REGULATES {network: $network}]->(:YetiGene) RETURN g, r.weight AS weight
}
WITH g, weight WHERE weight >= $min_weight
WITH g, count(*) AS edges, sum(weight) AS strength ORDER BY strength DESC, g.symbol LIMIT toInteger($top)
RETURN g.symbol AS gene, edges, strength,
       g AS picture
