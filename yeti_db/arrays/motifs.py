"""Counting the sites of DNA motifs in sequences, as FIMO defines a site (Grant, Bailey and Noble 2011).

A window scores the sum of its bases' log-odds against a uniform background, in whole hundredths of a bit.
It is a site if a random window scores as much with a chance below the P-value. No site holds an unknown base.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.compiled import compiled
from yeti_db.parallel import ordered_map, spans

WIDEST_MOTIF = 100
MOTIFS_AT_ONCE = 64
_PSEUDOCOUNT = 0.1
"""Spread over the four bases of each position, as in FIMO."""
_UNKNOWN, _UNKNOWN_SCORE = 4, -(2**24)
"""The number and the score of an unknown base: no other bases make up for it, and a whole motif of it fits an int32."""
_WORD = 4
"""Bases that are scored by one look into a table."""
_WORDS = np.array(list(product(range(5), repeat=_WORD)))


def log_odds(counts: Array) -> Array:
    """Turn positions x 4 counts of A, C, G and T into scores."""
    counts = counts + _PSEUDOCOUNT / 4
    return np.asarray(np.rint(100 * np.log2(4 * (counts / counts.sum(axis=1, keepdims=True)))).astype(int))


def least_score(scores: Array, pvalue: float) -> int:
    """Return the least score of a site, from the exact distribution. A tie that straddles `pvalue` is left out."""
    chance = np.ones(1)
    for position in scores - scores.min(axis=1, keepdims=True):
        before, chance = chance / 4, np.zeros(len(chance) + position.max())
        for score in position:
            chance[score : score + len(before)] += before
    return int(scores.min(axis=1).sum() + np.count_nonzero(np.cumsum(chance[::-1]) >= pvalue))


def _word_scores(strands: list[Array]) -> Array:
    """Score every word at every step along each strand's motif: steps x words x strands."""
    steps = -(-max(map(len, strands)) // _WORD)
    padded = np.zeros((steps * _WORD, 5, len(strands)), np.int32)  # past a motif's end, any base scores 0
    for number, scores in enumerate(strands):
        padded[: len(scores), :_UNKNOWN, number] = scores
        padded[: len(scores), _UNKNOWN, number] = _UNKNOWN_SCORE
    by_base = padded.reshape(steps, _WORD, 5, -1)[:, np.arange(_WORD), _WORDS]
    return np.ascontiguousarray(by_base.sum(axis=2, dtype=np.int32))


@compiled
def _count(bases: Array, starts: Array, table: Array, least: Array) -> Array:
    """Count sequences x strands sites. The innermost loops run over the strands, so that they fill SIMD lanes."""
    steps, strands = len(table), len(least)
    sites, scores = np.zeros((len(starts) - 1, strands), np.int32), np.empty(strands, np.int32)
    for sequence in range(len(sites)):
        own, found = bases[starts[sequence] : starts[sequence + 1]], sites[sequence]
        words, word = np.empty(len(own) + steps * _WORD, np.intp), 0
        for at in range(len(words) + _WORD - 1):
            word = (word * 5 + (own[at] if at < len(own) else _UNKNOWN)) % 5**_WORD
            words[max(at - _WORD + 1, 0)] = word
        for at in range(len(own)):
            for k in range(strands):
                scores[k] = table[0, words[at], k]
            for step in range(1, steps):
                row = table[step, words[at + step * _WORD]]
                for k in range(strands):
                    scores[k] += row[k]
            for k in range(strands):
                found[k] += np.int32(scores[k] >= least[k])
    return sites


def count_sites(motifs: list[Array], sequences: list[str], pvalue: float) -> Iterator[tuple[Array, Array]]:
    """Count the sites on both strands, and yield some motifs' numbers with their sequences x motifs counts.

    Each motif is positions x 4 counts, of up to `WIDEST_MOTIF` positions. Sequences are in capitals.
    """
    numbers = np.full(256, _UNKNOWN, np.uint8)
    numbers[list(b"ACGT")] = range(4)
    bases = numbers[np.frombuffer("".join(sequences).encode("ascii"), np.uint8)]
    starts = np.cumsum([0, *map(len, sequences)])
    by_width = np.argsort([len(motif) for motif in motifs], kind="stable")

    def count(span: slice) -> tuple[Array, Array]:
        forward = [log_odds(motifs[number]) for number in by_width[span]]
        least = np.array([least_score(scores, pvalue) for scores in forward] * 2, np.int32)
        sites = _count(bases, starts, _word_scores(forward + [scores[::-1, ::-1] for scores in forward]), least)
        return by_width[span], sites[:, : len(forward)] + sites[:, len(forward) :]

    return ordered_map(count, spans(len(motifs), MOTIFS_AT_ONCE))
