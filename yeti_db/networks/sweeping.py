"""Scoring every pair of a functional network, to keep its strong edges."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.checkpoints import Checkpoint
from yeti_db.arrays.scoring import ComparingScorer, PairScorer, gains
from yeti_db.arrays.sweep import Sweep, edges_in_pieces, sampled_weights, sweep
from yeti_db.errors import InputError
from yeti_db.parallel import require_memory
from yeti_db.storage.tables import digest

MAX_SWEPT_EDGES = 20_000_000
_BYTES_TO_STORE = 150
"""For each edge that is kept: its arrays, their sorted copies, and its row in an open transaction."""
_SMALL = 4_000_000
"""Up to this many edges, a sweep takes less memory than the scorer does, and is never refused."""


@dataclass(frozen=True)
class EdgeLimits:
    """Which edges to keep: those from `min_weight` up, unless they pass `max_edges`, and each gene's best."""

    min_weight: float = 0.1
    per_gene: int = 25
    max_edges: int = 2_000_000

    def __post_init__(self) -> None:
        if not (0 <= self.min_weight <= 1 and 1 <= self.per_gene <= 1000 and 1 <= self.max_edges <= 50_000_000):
            raise InputError("Give a weight from 0 to 1, 1 to 1,000 edges per gene, and 1 to 50,000,000 edges.")


def _require_room(scorer: PairScorer, genes: int, limits: EdgeLimits) -> None:
    pairs = genes * (genes - 1) // 2
    best, strong = min(genes * limits.per_gene, pairs), min(limits.max_edges, pairs)
    if strong > _SMALL:
        strong = min(strong, int(pairs * (sampled_weights(scorer, genes) >= limits.min_weight).mean()))
    if best + strong > _SMALL:
        require_memory((best + strong) * _BYTES_TO_STORE + 8e8, f"Keeping up to {best + strong:,} edges")


def _between_keys(scorer: PairScorer, keys: Array, found: Sweep) -> Sweep:
    """Turn the genes' numbers into keys, and add the gains if the network has them."""
    generic = scorer.generic_pairs(found.a, found.b) if isinstance(scorer, ComparingScorer) else None
    gain = None if generic is None else gains(found.weight, generic)
    return Sweep(keys[found.a], keys[found.b], found.weight, found.complete_from, gain)


def sweep_in_pieces(scorer: PairScorer, keys: Array, min_weight: float, top: int | None) -> Iterator[Sweep]:
    """Yield every edge from `min_weight` up, or only each gene's `top` ones, without holding them all."""
    EdgeLimits(min_weight, top or 1)  # which checks them
    if not top and (pairs := len(keys) * (len(keys) - 1) // 2) > MAX_SWEPT_EDGES:
        weights = sampled_weights(scorer, len(keys))
        if pairs * (weights >= min_weight).mean() > MAX_SWEPT_EDGES:
            least = np.quantile(weights, 1 - MAX_SWEPT_EDGES / pairs) + 1e-3
            raise InputError(f"That is over {MAX_SWEPT_EDGES:,} edges. Give a least weight of {least:.3f}.")
    for found in edges_in_pieces(scorer, len(keys), min_weight, top):
        yield _between_keys(scorer, keys, Sweep(*found, min_weight))


def sweep_network(
    scorer: PairScorer, keys: Array, limits: EdgeLimits, resume: tuple[Path, list[str]] | None = None
) -> Sweep:
    """Return the kept edges between gene keys. `resume` is a folder for checkpoints, and the network's fingerprints."""
    checkpoint = Checkpoint(resume[0], digest([resume[1], vars(limits), digest(keys.tolist())])) if resume else None
    _require_room(scorer, len(keys), limits)
    found = sweep(scorer, len(keys), limits.min_weight, limits.per_gene, limits.max_edges, checkpoint)
    return _between_keys(scorer, keys, found)
