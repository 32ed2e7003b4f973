"""From gene keys to positions among some chosen genes."""

import numpy as np

from yeti_db.arrays import Array


def places(keys: Array, wanted: Array) -> Array:
    """Find each of `wanted` among `keys`, or give -1."""
    place = np.full(max(keys.max(initial=0), wanted.max(initial=0)) + 1, -1, np.int32)
    place[keys] = np.arange(len(keys))
    return np.asarray(place[wanted])


def renumber(a: Array, b: Array) -> tuple[Array, Array, Array]:
    """Return the ascending keys that occur in some pairs, and the pairs as positions among those keys."""
    present = np.zeros(max(a.max(initial=0), b.max(initial=0)) + 1, bool)
    present[a] = present[b] = True
    number = (np.cumsum(present) - 1).astype(np.int32)
    return np.flatnonzero(present), number[a], number[b]
