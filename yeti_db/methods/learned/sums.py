"""Summing once, for every pair, what no study changes."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from yeti_db.arrays import Array
from yeti_db.arrays.checkpoints import Checkpoint, Clock
from yeti_db.arrays.numbering import renumber
from yeti_db.arrays.pair_sums import Likeness, PairEvidence
from yeti_db.arrays.stored_sums import STEPS, WIDTH
from yeti_db.cluster import distributed_map
from yeti_db.compendium.bins import load_tables
from yeti_db.compendium.datasets import load_evidence
from yeti_db.methods.learned.descriptions import load_neighborhoods
from yeti_db.methods.learned.rows import gene_rows, network_keys
from yeti_db.methods.learned.stored_sums import load_sums
from yeti_db.methods.learned.terms import FUNCTION, PARTNERS, SETS
from yeti_db.parallel import memory_share, spans
from yeti_db.progress import log, track_unequal
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, insert


def load_pair_evidence(con: Connection, method: str, keys: Array) -> PairEvidence:
    """Load all that goes into the sums of the genes with the ascending `keys`."""
    ids, tables, _ = load_tables(con, method, [0])
    terms = {name: rest for name, *rest in con.execute("SELECT name, coefficient, scale FROM model_term").fetchall()}
    likenesses = [
        Likeness(PARTNERS, load_neighborhoods(con, "partners", keys), *terms[PARTNERS]),
        Likeness(SETS, load_neighborhoods(con, "sets", keys), *terms[SETS]),
        Likeness(FUNCTION, gene_rows(con, "SELECT gene_key, function_profile FROM gene_model", keys), *terms[FUNCTION]),
    ]
    steps = [np.rint(STEPS * table[:, 0]).astype(np.int32) for table in tables]
    return PairEvidence(load_evidence(con, ids, keys), steps, likenesses)


def _strips(con: Connection, method: str, folder: Path, key: str) -> Iterator[Array]:
    """Yield the strip of each block of columns in order, saving them now and then so that a rerun can carry on."""
    keys, done = network_keys(con), 0
    while saved := Checkpoint(folder, f"{key}-{done}").load():
        if not done:
            log.info("Carrying on from where an earlier run stopped.")
        yield from saved.values()
        done += len(saved)
    blocks, clock, unsaved = spans(len(keys), WIDTH)[done:], Clock(), {}
    strips = distributed_map(PairEvidence.strip, load_pair_evidence(con, method, keys), blocks)
    heights = [block.start // WIDTH + 1 for block in blocks]
    for number, strip in enumerate(track_unequal(strips, "Summing the evidence of all gene pairs", heights), done):
        unsaved[str(number)] = strip
        if clock.due() or len(unsaved) * strip.nbytes > memory_share(0.1):
            Checkpoint(folder, f"{key}-{number + 1 - len(unsaved)}").save(**unsaved)
            unsaved = {}
        yield strip


def store_sums(con: Connection, method: str, resume_folder: Path, build_key: str) -> None:
    """Fill `pair_sum`, which takes two bytes for each pair of network genes."""
    block = 0
    for block, strip in enumerate(_strips(con, method, resume_folder, build_key)):
        rows = pa.FixedSizeBinaryArray.from_buffers(pa.binary(2 * WIDTH), len(strip), [None, pa.py_buffer(strip)])
        insert(con, "pair_sum", {"position": np.arange(len(strip)), "sums": rows}, block=block)
    for first in range(block + 1):
        Checkpoint(resume_folder, f"{build_key}-{first}").clear()


def store_source_sums(con: Connection, part: int) -> None:
    """Copy the sums of the known interactions (part 0), or of a materialized list, to where SQL can join them."""
    con.execute("DELETE FROM source_sum WHERE part = ?", [part])
    a, b = arrays(con, "SELECT gene_a, gene_b FROM stored_pair WHERE part = $1 AND ($1 > 0 OR label = 1)", part)
    keys, i, j = renumber(a, b)
    insert(con, "source_sum", {"gene_a": a, "gene_b": b, "steps": load_sums(con, keys).pairs(i, j)}, part=part)
