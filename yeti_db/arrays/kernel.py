"""Edge weights for many pairs. It adds up the tables that SQL made, and is tested against the SQL macros."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.binning import Evidence, pack
from yeti_db.arrays.compiled import compiled, vectorized
from yeti_db.arrays.lanes import LANES, add_rows, count_from
from yeti_db.parallel import ordered_map, spans

SKIPPED = -1.0
_CODES_AT_ONCE = 8  # so that the tables in use stay in cache


@vectorized
def _mean_posteriors(sums: Array, contexts: int, out: Array) -> None:
    """Average each pair's posteriors over the contexts.

    Here exp(-sum) is 2^whole times a series for 2^t, because libm's exp does not vectorize.
    """
    f, one = np.float32, np.float32(1)
    for k in range(len(out)):
        total, row = f(0), sums[k]
        for context in range(len(row)):  # the padding adds 2^-115
            x = min(max(row[context] * f(-1.44269504), f(-115)), f(115))
            whole = np.rint(x)
            t = x - whole
            series = f(0.05550411) + t * (f(0.00961813) + t * (f(0.00133336) + t * f(0.00015404)))
            series = one + t * (f(0.69314718) + t * (f(0.24022651) + t * series))
            total += one / (one + series * np.int32((whole + f(127)) * f(2**23)).view(np.float32))
        out[k] = min(total / contexts, 1)


@compiled
def _third_quartiles(sums: Array, contexts: int, floors: Array, out: Array) -> None:
    """Take each pair's third quartile of posteriors, by linear interpolation between two order statistics.

    It is `SKIPPED` if the upper one is below the floor.
    """
    rank, width = 0.75 * (contexts - 1), sums.shape[1]
    fraction = rank - np.floor(rank)
    upper_needs, lower_needs = contexts - int(np.ceil(rank)), contexts - int(rank)

    def at_least(k: int, bound: float) -> int:
        count = 0
        for at in range(k * width, (k + 1) * width, LANES):
            count += count_from(sums, at, bound)
        return count

    for k in range(len(out)):
        out[k] = SKIPPED
        if at_least(k, floors[k]) >= upper_needs:
            upper = lower = -np.inf
            for context in range(contexts):
                value = sums[k, context]
                count = at_least(k, value)
                upper = max(upper, value if count >= upper_needs else -np.inf)
                lower = max(lower, value if count >= lower_needs else -np.inf)
            out[k] = (1 - fraction) / (1 + np.exp(-lower)) + fraction / (1 + np.exp(-upper))


@compiled
def _weights(
    codes: Array, table: Array, offsets: Array, prior: Array, contexts: int, mean: bool, floors: Array, batch: int
) -> Array:
    width = len(prior)
    out = np.empty(len(floors))
    sums = np.empty((batch, width), np.float32)
    for start in range(0, len(out), batch):
        count = min(batch, len(out) - start)
        for k in range(count):
            for context in range(width):
                sums[k, context] = prior[context]
        for block in range(len(table)):
            rows = table[block]
            for first in range(0, len(offsets), _CODES_AT_ONCE):
                last = min(first + _CODES_AT_ONCE, len(offsets))
                for k in range(count):
                    add_rows(sums, k * width + block * LANES, rows, offsets, codes, start + k, first, last)
        if mean:
            _mean_posteriors(sums[:count], contexts, out[start : start + count])
        else:
            _third_quartiles(sums, contexts, floors[start:], out[start : start + count])
    return out


def _aligned(values: Array) -> Array:
    """Return a float32 copy that starts on a cache line, so that no table row straddles more lines than it must."""
    buffer = np.empty(values.size + 16, np.float32)
    skip = -buffer.ctypes.data % 64 // 4
    copy = buffer[skip : skip + values.size].reshape(values.shape)
    copy[...] = values
    return copy


class Scorer:
    """A network over some contexts: the third quartile of their posteriors, or their mean.

    `log_ratios` holds a states x contexts table for each dataset, and `prior` each context's log-odds.
    """

    def __init__(self, evidence: Sequence[Evidence], log_ratios: Sequence[Array], prior: Array, *, mean: bool) -> None:
        self.evidence, self.mean, self.contexts = evidence, mean, len(prior)
        self.groups = pack([dataset.bins for dataset in evidence], 256)
        packed = []
        for group in self.groups:
            sums = np.zeros((1, self.contexts))
            for dataset, _ in group:
                sums = (log_ratios[dataset][:, None] + sums).reshape(-1, self.contexts)
            packed.append(sums.astype(np.float32))
        padding = -self.contexts % LANES
        table = np.pad(np.concatenate(packed), ((0, 0), (0, padding)))
        self.table = _aligned(table.reshape(len(table), -1, LANES).swapaxes(0, 1))
        self.offsets = np.cumsum([0] + [len(sums) for sums in packed[:-1]])
        self.prior = np.pad(prior.astype(np.float32), (0, padding), constant_values=-1e30)

    def _codes(self, pairs: int) -> Array:
        """Make room for the pairs' packed states.

        Rows are an odd number of cache lines apart, or one pair's codes would all share a cache set.
        """
        return np.zeros((len(self.groups), (pairs // 64 + 1 | 1) * 64), np.uint8)

    def _combine(self, codes: Array, floors: Array) -> Array:
        """Turn packed states into weights, in batches.

        The more tables there are to bring into the cache, the more pairs should use each while it is there.
        """
        batch = int(np.clip(8 * len(self.groups), 256, 4096))
        return _weights(codes, self.table, self.offsets, self.prior, self.contexts, self.mean, floors, batch)

    def pairs(self, a: Array, b: Array) -> Array:
        """Return the weight of each pair (a[k], b[k])."""

        def chunk(span: slice) -> Array:
            count = span.stop - span.start
            codes = self._codes(count)
            for code, group in zip(codes, self.groups, strict=True):
                for dataset, radix in group:
                    self.evidence[dataset].add_pairs(a[span], b[span], radix, code[:count])
            return self._combine(codes, _log_odds_floor(np.zeros(count)))

        return np.concatenate([np.empty(0), *ordered_map(chunk, spans(len(a), 1 << 16))])

    def tile(self, rows: Array, columns: slice, floors: tuple[Array, Array] | None = None) -> Array:
        """Return the weights of `rows` against `columns`. One below both its genes' `floors` may be `SKIPPED`."""
        shape = (len(rows), columns.stop - columns.start)
        count = shape[0] * shape[1]
        codes = self._codes(count)
        for code, group in zip(codes, self.groups, strict=True):
            for dataset, radix in group:
                self.evidence[dataset].add_tile(rows, columns, radix, code[:count].reshape(shape))
        by_row, by_column = floors or (np.zeros(shape[0]), np.zeros(shape[1]))
        least = np.minimum.outer(_log_odds_floor(by_row), _log_odds_floor(by_column))
        return self._combine(codes, least.ravel()).reshape(shape)


def _log_odds_floor(weights: Array) -> Array:
    """Return log-odds safely below those of `weights`."""
    p = np.clip(weights, 1e-300, 1 - 1e-9)
    return np.where(weights > 1e-300, np.log(p / (1 - p)) - 1e-3, -1e29).astype(np.float32)


@dataclass
class _Binned:
    """The states of a fixed list of pairs. In place of genes it takes a run of the pairs' numbers."""

    bins: int
    states: Array

    def add_pairs(self, a: Array, b: Array, radix: int, out: Array) -> None:
        out += self.states[a[0] : a[-1] + 1] * np.uint8(radix)

    def add_tile(self, rows: Array, columns: slice, radix: int, out: Array) -> None:
        raise TypeError("A list of pairs has no tiles.")


def listed_weights(states: list[Array], tables: list[Array], prior: Array, *, mean: bool) -> Array:
    """Return a network's weights of pairs whose states in each dataset are known."""
    evidence = [_Binned(len(table) - 1, some) for some, table in zip(states, tables, strict=True)]
    numbers = np.arange(len(states[0]))
    return Scorer(evidence, tables, prior, mean=mean).pairs(numbers, numbers)
