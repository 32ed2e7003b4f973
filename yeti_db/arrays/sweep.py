"""A pass over every gene pair that keeps the strong edges and each gene's best."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.best import Best, reaching, upper_tiles
from yeti_db.arrays.checkpoints import Checkpoint
from yeti_db.arrays.scoring import PairScorer
from yeti_db.cluster import distributed_map
from yeti_db.parallel import spans
from yeti_db.progress import track

_TILE, _PAIRS_AT_ONCE, _SAMPLE = 384, 1 << 17, 200_000
Edges = tuple[Array, Array, Array]


@dataclass
class Sweep:
    """Edges with a < b, in order. Every edge of weight `complete_from` or more is among them."""

    a: Array
    b: Array
    weight: Array
    complete_from: float
    gain: Array | None = None

    def columns(self) -> dict[str, Array]:
        """Return the edges as the columns of a table."""
        found = {"gene_a": self.a, "gene_b": self.b, "weight": self.weight}
        return found if self.gain is None else found | {"gain": self.gain}


def sampled_weights(scorer: PairScorer, genes: int) -> Array:
    """Return the weights of seeded random pairs, from which to foresee the size of a result."""
    a, b = np.random.default_rng(0).integers(genes, size=(2, _SAMPLE))
    a.sort()
    return scorer.pairs(a[a != b], b[a != b])


def _likely_cut(scorer: PairScorer, genes: int, most: int) -> float:
    """Return a weight that more than `most` pairs all but surely reach, or 0 where that would save little."""
    if (share := most / (genes * (genes - 1) / 2 + 1)) > 0.1 or genes**2 < 100 * _SAMPLE:
        return 0.0
    return float(np.quantile(sampled_weights(scorer, genes), 1 - share - 6 * np.sqrt(share / _SAMPLE) - 20 / _SAMPLE))


def _strongest(found: list[Edges], cut: float, most: int) -> tuple[Edges, float]:
    a, b, weight = (np.concatenate(column) for column in zip(*found, strict=True))
    if len(weight) > most:
        cut = max(cut, float(np.nextafter(np.partition(weight, -most - 1)[-most - 1], 2)))
    keep = weight >= cut
    return (a[keep], b[keep], weight[keep]), cut


def _tile_edges(scorer: PairScorer, job: tuple[slice, slice, tuple[Array, Array]]) -> Edges:
    rows, columns, least = job
    a, b, weight = reaching(scorer.tile(np.arange(rows.start, rows.stop), columns, least), rows, columns, least)
    return a.astype(np.int32), b.astype(np.int32), weight


def _scored(scorer: PairScorer, tiles: list[tuple[slice, slice]], floors: Callable[[slice], Array]) -> Iterable[Edges]:
    jobs = ((rows, columns, (floors(rows), floors(columns))) for rows, columns in tiles)
    return track(distributed_map(_tile_edges, scorer, jobs), "Scoring all gene pairs", len(tiles))


def _best_pairs(best: Best) -> Iterator[Edges]:
    genes, per_gene = best.scores.shape
    return map(best.pairs, spans(genes, _PAIRS_AT_ONCE // per_gene + 1))


def edges_in_pieces(scorer: PairScorer, genes: int, min_weight: float, per_gene: int | None) -> Iterator[Edges]:
    """Yield the edges from `min_weight` up, in no order. With `per_gene`, only those among either gene's best."""
    tiles = upper_tiles(spans(genes, _TILE))
    if per_gene is None:
        yield from _scored(scorer, tiles, lambda block: np.full(block.stop - block.start, float(min_weight)))
        return
    best = Best(genes, per_gene)
    for found in _scored(scorer, tiles, lambda block: np.maximum(best.floors(block), min_weight)):
        best.offer(*found)
    yield from _best_pairs(best)


def sweep(
    scorer: PairScorer, genes: int, min_weight: float, per_gene: int, most: int, checkpoint: Checkpoint | None = None
) -> Sweep:
    """Keep edges from `min_weight` up, raising that cut if there are over `most`, and `per_gene` for each."""
    likely = _likely_cut(scorer, genes, most)
    found = _sweep_from(scorer, genes, max(likely, min_weight), per_gene, most, checkpoint)
    if min_weight < likely == found.complete_from:  # too few edges reached it after all
        return _sweep_from(scorer, genes, min_weight, per_gene, most, None)
    return found


def _sweep_from(
    scorer: PairScorer, genes: int, cut: float, per_gene: int, most: int, checkpoint: Checkpoint | None
) -> Sweep:
    best, size, done, held = Best(genes, per_gene), _TILE, 0, 0
    strong: list[Edges] = []
    if checkpoint and (saved := checkpoint.resume()):
        best.scores, best.partners, strong = (
            saved["scores"],
            saved["partners"],
            [(saved["a"], saved["b"], saved["weight"])],
        )
        cut, size, done = (saved[name].item() for name in ("cut", "size", "done"))

    def floors(block: slice) -> Array:
        return np.clip(best.floors(block), 0, cut)

    for a, b, weight in _scored(scorer, upper_tiles(spans(genes, size))[done:], floors):
        best.offer(a, b, weight)
        keep = weight >= cut
        strong.append((a[keep], b[keep], weight[keep]))
        done, held = done + 1, held + len(strong[-1][0])
        if (due := checkpoint and checkpoint.due()) or held > 2 * most:
            (a, b, weight), cut = _strongest(strong, cut, most)
            strong, held = [(a, b, weight)], len(a)
            if checkpoint and due:
                checkpoint.save(
                    a=a, b=b, weight=weight, cut=cut, size=size, done=done, scores=best.scores, partners=best.partners
                )
    if checkpoint:
        checkpoint.clear()

    kept, cut = _strongest(strong, cut, most)
    strong = [kept, *((a[weight < cut], b[weight < cut], weight[weight < cut]) for a, b, weight in _best_pairs(best))]
    a, b, weight = (np.concatenate(column) for column in zip(*strong, strict=True))
    del kept, strong
    order = np.argsort(a.astype(np.int64) * genes + b)
    return Sweep(a[order], b[order], weight[order], cut)
