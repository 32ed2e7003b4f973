"""Stored datasets, loaded as objects that bin any pair of the chosen genes."""

import tempfile
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
from scipy import sparse

from yeti_db.arrays import Array
from yeti_db.arrays.activity import Measured
from yeti_db.arrays.binning import Cooccurrence, Correlations, Evidence, ListedPairs, Triangle
from yeti_db.arrays.cooccurrence import membership
from yeti_db.arrays.spill import room_on_disk
from yeti_db.parallel import memory_share, spans
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, arrow, matrix, scalar, visible_as_table

DATASETS_AT_ONCE = 24


@dataclass
class _Genes:
    """The chosen genes, which SQL sees as the table `chosen`. `number[key]` is a gene's place, or -1."""

    con: Connection
    count: int
    number: Array
    spill: Array | None
    """Unused room for profiles in a temporary file, if they would not fit in memory."""

    def positions(self, keys: Array, positions: Array) -> Array:
        """Return for each chosen gene its entry of `positions`, or -1."""
        out = np.full(self.count + 1, -1, np.int32)
        out[self.number[keys]] = positions
        return out[:-1]

    def covered(self, dataset_id: int) -> tuple[Array, Array]:
        keys, positions = arrays(
            self.con, "SELECT gene_key, position FROM dataset_gene WHERE dataset_id = ?", dataset_id
        )
        return self.positions(keys, positions), positions


def _read_profiles(genes: _Genes, dataset_ids: list[int]) -> dict[int, tuple[Array, Array]]:
    """Return each dataset's positions and profiles. One query serves several, as a thousand queries take seconds."""
    rows = arrow(
        genes.con,
        "SELECT dataset_id, gene_key, profile FROM profile WHERE dataset_id BETWEEN ? AND ? "
        "AND dataset_id IN (SELECT unnest(?)) AND gene_key IN (FROM chosen)",
        dataset_ids[0],
        dataset_ids[-1],
        dataset_ids,
    )
    owners, keys = rows["dataset_id"].to_numpy(), rows["gene_key"].to_numpy()
    runs = defaultdict(list)
    for start, stop in pairwise(np.flatnonzero(np.diff(owners, prepend=-1, append=-1))):
        runs[owners[start]].append(slice(start, stop))
    found = dict.fromkeys(dataset_ids, (np.full(genes.count, -1, np.int32), np.empty((0, 1), np.float32)))
    for dataset_id, parts in runs.items():
        own = np.concatenate([keys[part] for part in parts])
        profiles = matrix(pa.chunked_array([chunk for part in parts for chunk in rows["profile"][part].chunks]))
        if genes.spill is not None:
            room, genes.spill = genes.spill[: profiles.size].reshape(profiles.shape), genes.spill[profiles.size :]
            room[...], profiles = profiles, room
        found[dataset_id] = genes.positions(own, np.arange(len(own))), profiles
    return found


def _sets(genes: _Genes, dataset_id: int, edges: Array) -> Evidence:
    (weights,) = arrays(genes.con, "SELECT weight FROM gene_set WHERE input_id = ? ORDER BY set_id", dataset_id)
    sets, keys = arrays(
        genes.con,
        "SELECT set_id, gene_key FROM gene_set_member WHERE input_id = ? AND gene_key IN (FROM chosen)",
        dataset_id,
    )
    return Cooccurrence(membership(sets, genes.number[keys], (len(weights), genes.count)), weights, edges)


def _pairs(genes: _Genes, dataset_id: int, bins: int, default_state: int) -> Evidence:
    a, b, states = arrays(
        genes.con,
        "SELECT gene_a, gene_b, state FROM listed_pair "
        "WHERE dataset_id = ? AND gene_a IN (FROM chosen) AND gene_b IN (FROM chosen)",
        dataset_id,
    )
    both = (genes.number[np.append(a, b)], genes.number[np.append(b, a)])
    listed = sparse.csr_array((np.tile(states, 2), both), shape=(genes.count, genes.count))
    return ListedPairs(bins, listed, np.where(genes.covered(dataset_id)[0] >= 0, default_state, 0).astype(np.uint8))


def _triangle(genes: _Genes, dataset_id: int, bins: int) -> Evidence:
    """Load a dataset that has a bin for every pair.

    The rows of the chosen genes go to a temporary file, as a genome-wide triangle is 300 MB.
    """
    position, every = genes.covered(dataset_id)
    needed = np.sort(position[position >= 0])
    lengths = len(every) - 1 - needed.astype(np.int64)
    row_start = np.zeros(len(every), np.int64)
    row_start[needed] = np.cumsum(lengths) - lengths
    with tempfile.TemporaryFile() as file:
        for block in spans(len(needed), 2048):
            rows = arrow(
                genes.con,
                "SELECT position, states FROM triangle_row WHERE dataset_id = ? AND position IN (SELECT unnest(?))",
                dataset_id,
                needed[block].tolist(),
            )
            for chunk in rows.sort_by("position")["states"].chunks:
                file.write(chunk.flatten().to_numpy().tobytes())
        file.write(b"\0")  # an empty file cannot be mapped
        file.flush()
        return Triangle(bins, position, row_start, np.memmap(file, np.uint8, "r"))


def _spill(con: Connection, dataset_ids: list[int], genes: int) -> Array | None:
    cells = scalar(
        con,
        "SELECT sum(least(genes, ?)) FROM dataset JOIN sample ON input_id = dataset_id "
        "WHERE dataset_id IN (SELECT unnest(?))",
        genes,
        dataset_ids,
    )
    return room_on_disk(4 * cells).view(np.float32) if 4 * (cells or 0) > memory_share(0.3) else None


def load_evidence(con: Connection, dataset_ids: list[int], keys: Array) -> list[Evidence]:
    """Load datasets for the genes with the ascending `keys`, which they number from 0."""
    number = np.full(scalar(con, "SELECT count(*) FROM gene"), -1, np.int32)
    number[keys] = np.arange(len(keys))
    genes = _Genes(con, len(keys), number, _spill(con, dataset_ids, len(keys)))
    rows = con.execute("SELECT dataset_id, storage, bins, edges, default_state FROM dataset").fetchall()
    stored = {row[0]: row[1:] for row in rows}
    evidence: list[Evidence] = []
    with visible_as_table(con, "chosen", {"gene_key": keys.astype(np.int32)}):
        profiled = sorted(d for d in dataset_ids if stored[d][0] == "profiles")
        profiles: dict[int, tuple[Array, Array]] = {}
        for some in spans(len(profiled), DATASETS_AT_ONCE):
            profiles |= _read_profiles(genes, profiled[some])
        for dataset_id in dataset_ids:
            storage, bins, edges, default_state = stored[dataset_id]
            if storage == "profiles":
                evidence.append(Correlations(bins, *profiles[dataset_id], np.array(edges)))
            elif storage == "sets":
                evidence.append(_sets(genes, dataset_id, np.array(edges)))
            elif storage == "pairs":
                evidence.append(_pairs(genes, dataset_id, bins, default_state))
            else:
                evidence.append(_triangle(genes, dataset_id, bins))
    return evidence


def stored_expression(con: Connection, dataset_id: int) -> Measured:
    """Load an expression dataset of the compendium, with its genes in the order that reading its file gives."""
    rows = arrow(
        con,
        "SELECT gene_key, level, variability, profile FROM profile JOIN gene USING (gene_key) WHERE dataset_id = ? "
        "ORDER BY upper(gene_id), gene_id",
        dataset_id,
    )
    keys, level, variability = (rows[name].to_numpy() for name in rows.column_names[:3])
    return Measured(keys, matrix(rows["profile"]), level, variability)


def context_members(con: Connection) -> list[Array]:
    """Return the gene keys of each context, in order."""
    contexts, keys = arrays(con, "SELECT context_id, gene_key FROM context_gene ORDER BY ALL")
    return np.split(keys, np.searchsorted(contexts, np.arange(2, scalar(con, "SELECT count(*) FROM context") + 1)))
