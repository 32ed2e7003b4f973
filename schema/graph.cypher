// yeti-db's nodes have a second label, so that no constraint binds, and no push touches, other data in the database.
CREATE CONSTRAINT yeti_gene IF NOT EXISTS FOR (g:YetiGene) REQUIRE g.symbol IS UNIQUE;
CREATE CONSTRAINT yeti_process IF NOT EXISTS FOR (p:YetiProcess) REQUIRE p.id IS UNIQUE;
CREATE CONSTRAINT yeti_network IF NOT EXISTS FOR (n:YetiNetwork) REQUIRE n.name IS UNIQUE;
CREATE INDEX yeti_gene_symbol IF NOT EXISTS FOR (g:Gene) ON (g.symbol);
CREATE INDEX yeti_functional IF NOT EXISTS FOR ()-[r:FUNCTIONAL]-() ON (r.network);
CREATE INDEX yeti_known IF NOT EXISTS FOR ()-[r:KNOWN]-() ON (r.network);
CREATE INDEX yeti_regulates IF NOT EXISTS FOR ()-[r:REGULATES]-() ON (r.network);
CREATE INDEX yeti_annotated IF NOT EXISTS FOR ()-[r:ANNOTATED]-() ON (r.network);
