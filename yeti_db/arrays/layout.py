"""Places on a page for the nodes of a small graph, and for the boxes that label them."""

import numpy as np
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist

from yeti_db.arrays import Array
from yeti_db.parallel import serial_blas

_MOST_STEPS, _LEAST_GAIN = 500, 1e-5


def path_lengths(ends: Array, lengths: Array, nodes: int, bridge: float) -> Array:
    """Return the nodes x nodes lengths of the shortest paths, along edges x 2 node numbers in either direction.

    Parts that no edge joins would drift apart without bound, so edges of length `bridge` join their hubs.
    """
    direct = np.full((nodes, nodes), np.inf)
    np.minimum.at(direct, tuple(ends.T), lengths)
    parts, part = csgraph.connected_components(direct, directed=False)
    degree = np.bincount(ends.ravel(), minlength=nodes)
    hubs = [np.argmax(np.where(part == number, degree, -1)) for number in range(parts)]
    direct[hubs[0], hubs[1:]] = bridge
    return np.asarray(csgraph.shortest_path(direct, directed=False))


def _classical_scaling(distances: Array) -> Array:
    """Return the nodes x 2 principal coordinates of the distances."""
    squares = distances**2
    values, vectors = np.linalg.eigh(squares.mean(0) + squares.mean(1)[:, None] - squares.mean() - squares)
    return np.asarray(vectors[:, -2:] * np.sqrt(values[-2:].clip(0) / 2))


def stress_layout(distances: Array, seed: int = 1) -> Array:
    """Place nodes x 2 so that they lie about `distances` apart, by stress majorization (Gansner et al. 2004).

    The stress is that of Kamada and Kawai: the sum over pairs of (drawn distance / wanted distance - 1) squared.
    """
    nodes = len(distances)
    if nodes < 2:
        return np.zeros((nodes, 2))
    inverse = np.divide(1, distances, out=np.zeros_like(distances), where=distances > 0)
    with serial_blas():
        # Nodes with the same neighbors start at one point, and only the noise lets them part.
        places = _classical_scaling(distances) + np.random.default_rng(seed).normal(0, 0.01, (nodes, 2))
        solver = np.linalg.inv(csgraph.laplacian(inverse**2) + 1 / nodes)
        before = np.inf
        for _ in range(_MOST_STEPS):
            drawn = cdist(places, places)
            stress = np.sum((drawn * inverse - 1) ** 2) - nodes
            if stress >= before * (1 - _LEAST_GAIN):
                break
            pull = inverse / drawn.clip(1e-9)
            places, before = solver @ (pull.sum(axis=1)[:, None] * places - pull @ places), stress
    return places


def push_apart(places: Array, sizes: Array) -> Array:
    """Move boxes of nodes x 2 widths and heights until none overlap. Each pair gives way along the shorter way out."""
    needed = (sizes[:, None] + sizes) / 2
    for _ in range(400):
        gaps = places[:, None] - places
        overlap = needed - np.abs(gaps)
        i, j = np.nonzero(np.triu((overlap > 0).all(axis=2), 1))
        if not len(i):
            break
        axis = overlap[i, j].argmin(axis=1)
        step = np.where(gaps[i, j, axis] < 0, -1, 1) * (overlap[i, j, axis] / 2 + 0.05)
        np.add.at(places, (i, axis), step)
        np.add.at(places, (j, axis), -step)
        places *= 1.001
    return places
