"""A real local Neo4j, cold for the first row and then warm.

The peer sends batches of 10,000 rows to MERGE, with a constraint on the gene.
"""

from pathlib import Path

import pandas as pd

from benchmarks.measure import Scales, command, header, row, timed
from yeti_db import Warehouse
from yeti_db.graph.connection import connected
from yeti_db.graph.login import find_login
from yeti_db.parallel import spans
from yeti_db.simulation.compendium import Simulation

_KNOWN_PERCENT = 11
"""As among the strongest 100,000 edges of the real influenza network. A push gives each a twin."""
_MERGE = """UNWIND $rows AS row MERGE (a:Peer {symbol: row.gene_a}) MERGE (b:Peer {symbol: row.gene_b})
MERGE (a)-[e:PEER {network: row.network}]->(b) SET e.weight = row.weight"""


def _merge(edges: pd.DataFrame) -> None:
    with connected(find_login(), write=True) as session:
        session.run("CREATE CONSTRAINT IF NOT EXISTS FOR (g:Peer) REQUIRE g.symbol IS UNIQUE").consume()
        for some in spans(len(edges), 10_000):
            session.run(_MERGE, rows=edges[some].to_dict("records")).consume()


def run(work: Path, scales: Scales, _data: Path) -> None:
    warehouse = Warehouse(work / "graph.duckdb")
    warehouse.ingest("manifest", Simulation(genes=12_000, annotated=0.2, datasets=8).write(work))
    warehouse.build(generic=False)
    header("Edges", "Known", "Push, s", "Peak GB", "MERGE, s", "Ratio")
    warehouse.graph.up()
    try:
        for process, scale in enumerate((1, *scales), 1):
            source = f"source:simulated process {process}"
            name = warehouse.store(source, min_weight=0, per_gene=1, max_edges=100_000 * scale).name.item()
            warehouse.sql(f"UPDATE network_edge SET known = hash(gene_a, gene_b) % 100 < {_KNOWN_PERCENT}", write=True)
            edges = warehouse.sql("FROM edge WHERE network = ?", [name])
            seconds, peak = command("graph", "push", name, db=warehouse.path)
            peer = timed(lambda edges=edges: _merge(edges), 0)[0]
            known = warehouse.network(name).edges().known.mean()
            row(f"{len(edges):,}", f"{known:.0%}", seconds, peak, peer, peer / seconds)
    finally:
        warehouse.graph.down()
