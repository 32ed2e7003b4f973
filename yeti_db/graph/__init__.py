"""Networks in Neo4j: a local server, pushes, and named Cypher."""
