"""Scoring every pair of a functional network, to keep its strong edges."""

from dataclasses import dataclass
from pathlib import Path

from yeti_db.arrays import Array
from yeti_db.arrays.checkpoints import Checkpoint
from yeti_db.arrays.scoring import ComparingScorer, PairScorer, gains
from yeti_db.arrays.sweep import Sweep, sweep
from yeti_db.errors import InputError
from yeti_db.storage.tables import digest


@dataclass(frozen=True)
class EdgeLimits:
    """Which edges to keep: those from `min_weight` up, unless they pass `max_edges`, and each gene's best."""

    min_weight: float = 0.1
    per_gene: int = 25
    max_edges: int = 2_000_000

    def __post_init__(self) -> None:
        if not (0 <= self.min_weight <= 1 and 1 <= self.per_gene <= 1000 and 1 <= self.max_edges <= 50_000_000):
            raise InputError("Give a weight from 0 to 1, 1 to 1,000 edges per gene, and 1 to 50,000,000 edges.")


def sweep_network(
    scorer: PairScorer, keys: Array, limits: EdgeLimits, resume: tuple[Path, list[str]] | None = None
) -> Sweep:
    """Return the kept edges between gene keys. `resume` is a folder for checkpoints, and the network's fingerprints."""
    checkpoint = Checkpoint(resume[0], digest([resume[1], vars(limits), digest(keys.tolist())])) if resume else None
    found = sweep(scorer, len(keys), limits.min_weight, limits.per_gene, limits.max_edges, checkpoint)
    generic = scorer.generic_pairs(found.a, found.b) if isinstance(scorer, ComparingScorer) else None
    gain = None if generic is None else gains(found.weight, generic)
    return Sweep(keys[found.a], keys[found.b], found.weight, found.complete_from, gain)
