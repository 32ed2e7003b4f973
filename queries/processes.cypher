// The processes selected for $network, and which of $genes they hold.
MATCH (n:YetiNetwork {name: $network, complete: true})-[s:SELECTED]->(p:YetiProcess)
OPTIONAL MATCH (g:YetiGene)-[a:ANNOTATED {network: $network}]->(p) WHERE g.symbol IN $genes
WITH n, s, p, collect(g) AS drawn, collect(a) AS annotations ORDER BY s.coefficient DESC
RETURN p.name AS process, s.coefficient AS coefficient, s.group AS group,
       [symbol IN $genes WHERE symbol IN coalesce(s.members, [g IN drawn | g.symbol])] AS genes,
       [n, s, p] + drawn + annotations AS picture
