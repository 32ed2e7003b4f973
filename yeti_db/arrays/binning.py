"""The bin of any gene pair in a dataset, for each way that a dataset is stored.

Arrays hold a pair's *state*: its bin plus one, with 0 for a pair that the dataset does not cover.
Genes are numbered from 0. Several datasets share one byte: each adds `state * radix` to it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from yeti_db.arrays import Array
from yeti_db.arrays.compiled import compiled, vectorized
from yeti_db.arrays.correlation import dot_product, fill_panel
from yeti_db.arrays.lanes import LANES, ROWS_AT_ONCE, add_sure_states, multiply_panel, popcount

Edges = tuple[float, ...]
_STRIP = 32 * ROWS_AT_ONCE  # rows of r that are made at once, and binned while they are in cache
_SHORT = 32_000.0  # r times this is compared as a 16-bit integer


class Evidence(Protocol):
    """One dataset. `bins` is its number of bins."""

    bins: int

    def add_pairs(self, a: Array, b: Array, radix: int, out: Array) -> None:
        """Add the state of each pair (a[k], b[k]), times `radix`, to out[k]."""

    def add_tile(self, rows: Array, columns: slice, radix: int, out: Array) -> None:
        """Add the states of every gene of `rows` against a range of genes; `out` is rows x columns."""


@vectorized
def _correlation_state(r: float, edges: Edges) -> Any:
    """Return the state of a correlation. It is found by choices, as Numba would widen a sum to 64 bits."""
    state = np.int32(1)
    for k in range(6):
        state = np.int32(k + 2) if r >= edges[k] else state
    return state


@vectorized
def _correlation_pairs(profiles: Array, i: Array, j: Array, edges: Edges, radix: int, out: Array) -> None:
    for k in range(len(i)):
        if i[k] >= 0 and j[k] >= 0:
            out[k] += radix * _correlation_state(dot_product(profiles[i[k]], profiles[j[k]]), edges)


@vectorized
def _correlation_tile(profiles: Array, i: Array, j: Array, edges: Edges, bounds: Array, radix: int, out: Array) -> None:
    """Bin a tile by r in float32, and again exactly where r is too near an edge. `out` has whole lanes of columns."""
    rows, places, count = np.zeros(len(i) + ROWS_AT_ONCE, np.int64), np.empty(len(i), np.int64), 0
    for k in range(len(i)):
        if i[k] >= 0:
            rows[count], places[count] = i[k], k
            count += 1
    scale = np.zeros(out.shape[1], np.uint8)
    for k in range(len(j)):  # absent columns are computed and masked, which beats scattering
        scale[k] = radix * (j[k] >= 0)
    panels = np.empty((out.shape[1] // LANES, profiles.shape[1], LANES), np.float32)
    for number in range(len(panels)):
        fill_panel(profiles, j[number * LANES :], _SHORT, panels[number])
    r = np.empty((_STRIP, LANES), np.float32)
    for first in range(0, count, _STRIP):
        strip, size = rows[first:], min(_STRIP, count - first)
        for number in range(len(panels)):
            panel, column = panels[number], number * LANES
            for k in range(0, size, ROWS_AT_ONCE):
                multiply_panel(profiles, strip, k, panel, r)
            for k in range(size):
                place = places[first + k]
                doubts = add_sure_states(r, k, bounds, scale, column, out, place * out.shape[1] + column)
                while doubts:
                    at = column + popcount(np.uint64((doubts & -doubts) - 1))
                    doubts &= doubts - 1
                    if scale[at]:
                        score = dot_product(profiles[strip[k]], profiles[j[at]])
                        out[place, at] += radix * _correlation_state(score, edges)


@dataclass
class Correlations:
    """Unit profiles; `position` is each gene's row, or -1. `edges` are the six bin edges in r."""

    bins: int
    position: Array
    profiles: Array
    edges: Array

    def add_pairs(self, a: Array, b: Array, radix: int, out: Array) -> None:
        _correlation_pairs(self.profiles, self.position[a], self.position[b], tuple(self.edges), radix, out)

    @cached_property
    def _bounds(self) -> Array:
        error = (self.profiles.shape[1] + 6) * 2.0**-24  # the most that float32 moves a product of unit rows
        lowered, raised = np.trunc(_SHORT * (self.edges - error)) - 1, np.trunc(_SHORT * (self.edges + error))
        return np.concatenate([lowered, raised]).clip(-32768, 32767).astype(np.int16).repeat(LANES)

    def add_tile(self, rows: Array, columns: slice, radix: int, out: Array) -> None:
        if not len(self.profiles):
            return
        padding = -out.shape[1] % LANES
        whole = np.zeros((len(out), out.shape[1] + padding), np.uint8) if padding or not out.flags.c_contiguous else out
        i, j = self.position[rows], self.position[columns]
        _correlation_tile(self.profiles, i, j, tuple(self.edges), self._bounds, radix, whole)
        if whole is not out:
            out += whole[:, : out.shape[1]]


def _canonical(matrix: sparse.csr_array) -> sparse.csr_array:
    """Return the matrix with each row's columns ascending and distinct. A repeated cell keeps its largest value.

    The kernels search rows by bisection and check no bounds. SciPy's own flag for this order can be stale,
    and its way to merge repeats is to add them, which would make states that do not exist.
    """
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    cells = rows * matrix.shape[1] + matrix.indices
    if (np.diff(cells) > 0).all():
        return matrix
    order = np.lexsort((matrix.data, cells))
    kept = order[np.append(np.diff(cells[order]) > 0, True)]
    starts = np.searchsorted(rows[kept], np.arange(matrix.shape[0] + 1)).astype(matrix.indptr.dtype)
    return sparse.csr_array((matrix.data[kept], matrix.indices[kept], starts), shape=matrix.shape)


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
            if not start <= partners[at] < start + len(row):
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

    def __post_init__(self) -> None:
        self.states = _canonical(self.states)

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
                if not start <= members[at] < start + width:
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
        members = _canonical(members)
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
