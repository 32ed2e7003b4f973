"""The bin of any gene pair in a dataset, for each way that a dataset is stored.

Arrays hold a pair's *state*: its bin plus one, with 0 for a pair that the dataset does not cover.
Genes are numbered from 0. Several datasets share one byte: each adds `state * radix` to it.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from yeti_db.methods.arrays import Array
from yeti_db.methods.compiled import compiled, vectorized
from yeti_db.methods.correlation import dot_product

_STRIP = 32  # rows of r that are made at once, and binned while they are in cache


class Evidence(Protocol):
    """One dataset. `bins` is its number of bins."""

    bins: int

    def add_pairs(self, a: Array, b: Array, radix: int, out: Array) -> None:
        """Add the state of each pair (a[k], b[k]), times `radix`, to out[k]."""

    def add_tile(self, rows: Array, columns: slice, radix: int, out: Array) -> None:
        """The same for every gene of `rows` against a range of genes; `out` is rows x columns."""


@vectorized
def _correlation_state(r: float, e0: float, e1: float, e2: float, e3: float, e4: float, e5: float) -> int:
    return 1 + (r >= e0) + (r >= e1) + (r >= e2) + (r >= e3) + (r >= e4) + (r >= e5)


@vectorized
def _correlation_pairs(profiles: Array, i: Array, j: Array, edges: Array, radix: int, out: Array) -> None:
    e0, e1, e2, e3, e4, e5 = edges
    for k in range(len(i)):
        if i[k] >= 0 and j[k] >= 0:
            r = dot_product(profiles[i[k]], profiles[j[k]])
            out[k] += radix * _correlation_state(r, e0, e1, e2, e3, e4, e5)


@vectorized
def _correlation_tile(left: Array, right: Array, rows: Array, scale: Array, edges: Array, out: Array) -> None:
    e0, e1, e2, e3, e4, e5 = edges
    r = np.empty((_STRIP, len(scale)))
    for first in range(0, len(rows), _STRIP):
        count = min(_STRIP, len(rows) - first)
        np.dot(left[first : first + count], right, r[:count])
        for i in range(count):
            scores, target = r[i], out[rows[first + i]]
            for j in range(len(scale)):
                target[j] += scale[j] * np.uint8(_correlation_state(scores[j], e0, e1, e2, e3, e4, e5))


@dataclass
class Correlations:
    """Unit profiles; `position` is each gene's row, or -1. `edges` are the six bin edges in r."""

    bins: int
    position: Array
    profiles: Array
    edges: Array

    def add_pairs(self, a: Array, b: Array, radix: int, out: Array) -> None:
        _correlation_pairs(self.profiles, self.position[a], self.position[b], self.edges, radix, out)

    def add_tile(self, rows: Array, columns: slice, radix: int, out: Array) -> None:
        i, j = self.position[rows], self.position[columns]
        if len(has_i := np.flatnonzero(i >= 0)):  # absent columns are computed and masked, which beats scattering
            left, right = self.profiles[i[has_i]].astype(float), self.profiles[j].T.astype(float, order="C")
            _correlation_tile(left, right, has_i, (j >= 0) * np.uint8(radix), self.edges, out)


@compiled
def _listed_pairs(
    starts: Array, partners: Array, states: Array, default: Array, a: Array, b: Array, radix: int, out: Array
) -> None:
    for k in range(len(a)):
        first, last = starts[a[k]], starts[a[k] + 1]
        at = first + np.searchsorted(partners[first:last], b[k])
        listed = at < last and partners[at] == b[k]
        out[k] += radix * (states[at] if listed else min(default[a[k]], default[b[k]]))


@compiled
def _listed_tile(
    starts: Array, partners: Array, states: Array, default: Array, rows: Array, start: int, radix: int, out: Array
) -> None:
    row = np.empty(out.shape[1], np.uint8)
    defaults = default[start : start + len(row)]
    for i, gene in enumerate(rows):
        own, target = default[gene], out[i]
        for j in range(len(row)):
            row[j] = min(own, defaults[j])
        first, last = starts[gene], starts[gene + 1]
        for at in range(first + np.searchsorted(partners[first:last], start), last):
            if partners[at] >= start + len(row):
                break
            row[partners[at] - start] = states[at]
        for j in range(len(row)):
            target[j] += np.uint8(radix) * row[j]


@dataclass
class ListedPairs:
    """A symmetric sparse matrix of states. An unlisted pair gets the smaller `default` of its two genes."""

    bins: int
    states: sparse.csr_array
    default: Array

    def add_pairs(self, a: Array, b: Array, radix: int, out: Array) -> None:
        m = self.states
        _listed_pairs(m.indptr, m.indices, m.data, self.default, a, b, radix, out)

    def add_tile(self, rows: Array, columns: slice, radix: int, out: Array) -> None:
        m = self.states
        _listed_tile(m.indptr, m.indices, m.data, self.default, rows, columns.start, radix, out)


@compiled
def _score_state(score: float, edges: Array) -> int:
    state = 1
    for edge in edges:
        state += score >= edge
    return state


@compiled
def _set_pairs(
    starts: Array, sets: Array, weights: Array, edges: Array, a: Array, b: Array, radix: int, out: Array
) -> None:
    held = np.zeros(len(weights))  # the weights of the sets that hold the current first gene
    current = 0
    for k in range(len(a)):
        if k == 0 or a[k] != current:
            held[sets[starts[current] : starts[current + 1]]] = 0
            current = a[k]
            for s in sets[starts[current] : starts[current + 1]]:
                held[s] = weights[s]
        if starts[current] < starts[current + 1] and starts[b[k]] < starts[b[k] + 1]:
            score = 0.0
            for at in range(starts[b[k]], starts[b[k] + 1]):
                score += held[sets[at]]
            out[k] += radix * _score_state(score, edges)


@compiled
def _set_tile(
    by_gene: tuple[Array, Array],
    by_set: tuple[Array, Array],
    weights: Array,
    edges: Array,
    rows: Array,
    start: int,
    radix: int,
    out: Array,
) -> None:
    (starts, sets), (set_starts, members) = by_gene, by_set
    width = out.shape[1]
    scale = np.empty(width, np.uint8)
    for j in range(width):
        scale[j] = radix * (starts[start + j] < starts[start + j + 1])
    scores, states = np.empty(width), np.empty(width, np.uint8)
    for i, gene in enumerate(rows):
        if starts[gene] == starts[gene + 1]:
            continue
        scores[:] = 0
        for s in sets[starts[gene] : starts[gene + 1]]:
            first, last = set_starts[s], set_starts[s + 1]
            for at in range(first + np.searchsorted(members[first:last], start), last):
                if members[at] >= start + width:
                    break
                scores[members[at] - start] += weights[s]
        states[:] = 1
        for edge in edges:
            for j in range(width):
                states[j] += scores[j] >= edge
        target = out[i]
        for j in range(width):
            target[j] += scale[j] * states[j]


class Cooccurrence:
    """Gene sets (sets x genes), their weights, and the bin edges of the summed weight."""

    def __init__(self, members: sparse.csr_array, weights: Array, edges: Array) -> None:
        by_gene = members.T.tocsr()
        self.bins = len(edges) + 1
        self.by_gene = (by_gene.indptr, by_gene.indices)
        self.by_set = (members.indptr, members.indices)
        self.weights, self.edges = weights, edges

    def add_pairs(self, a: Array, b: Array, radix: int, out: Array) -> None:
        _set_pairs(*self.by_gene, self.weights, self.edges, a, b, radix, out)

    def add_tile(self, rows: Array, columns: slice, radix: int, out: Array) -> None:
        _set_tile(self.by_gene, self.by_set, self.weights, self.edges, rows, columns.start, radix, out)


@dataclass
class Triangle:
    """A state for every pair: that of positions i < j is `states[row_start[i] + j - i - 1]`."""

    bins: int
    position: Array
    row_start: Array
    states: Array

    def add_pairs(self, a: Array, b: Array, radix: int, out: Array) -> None:
        i, j = np.minimum(self.position[a], self.position[b]), np.maximum(self.position[a], self.position[b])
        covered = (i >= 0) & (i < j)
        i, j = i[covered], j[covered]
        out[covered] += self.states[self.row_start[i] + j - i - 1] * np.uint8(radix)

    def add_tile(self, rows: Array, columns: slice, radix: int, out: Array) -> None:
        self.add_pairs(rows[:, None], np.arange(columns.start, columns.stop), radix, out)


def pack(bins: list[int], capacity: int) -> list[list[tuple[int, int]]]:
    """Group consecutive datasets into codes of at most `capacity` values: (dataset, radix) for each."""
    groups: list[list[tuple[int, int]]] = []
    radix = capacity
    for dataset, count in enumerate(bins):
        if radix * (count + 1) > capacity:
            groups.append([])
            radix = 1
        groups[-1].append((dataset, radix))
        radix *= count + 1
    return groups
