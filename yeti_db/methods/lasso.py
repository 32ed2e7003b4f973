"""The lasso path by least-angle regression (Efron et al. 2004), from sums of products alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from yeti_db.methods.arrays import Array

COLLINEAR = 1e-10
"""A unit-length column with less squared length than this outside the active ones adds nothing."""


@dataclass
class Step:
    """`column` entered or left at penalty `start`; `beta` is the solution at penalty `end`."""

    column: int
    entered: bool
    start: float
    end: float
    beta: Array


def follow(gram: Array, c: Array, beta: Array, penalty: float, stop: float = 0.0) -> Iterator[Step]:
    """Minimize b'Gb/2 - c'b + L|b| from the solution `beta` at L = `penalty` down to L = `stop`.

    From an empty solution the first step is the entry of the best column; otherwise its column is -1.
    """
    active = [int(j) for j in np.flatnonzero(beta)]
    column, entered = -1, True
    if not active:
        column = int(np.argmax(np.abs(c)))
        active, penalty = [column], min(penalty, float(np.abs(c[column])))
    while penalty > stop:
        residual = c - gram @ beta
        inner = gram[np.ix_(active, active)]
        direction = np.linalg.solve(inner, np.sign(residual[active]))
        slope = gram[:, active] @ direction

        signs = np.array([[1.0], [-1.0]])
        closing = 1 - signs * slope
        with np.errstate(divide="ignore", invalid="ignore"):
            entries = np.where(closing > 1e-12, np.maximum(penalty - signs * residual, 0) / closing, np.inf)
            exits = np.where(beta[active] * direction < 0, -beta[active] / direction, np.inf)
        entries[:, active] = np.inf
        if not entered:  # a column that just left still ties with the active ones
            entries[int(residual[column] < 0), column] = np.inf
        entry = entries.min(axis=0)

        length, event = penalty - stop, None
        if exits.min() < length:
            length, event = float(exits.min()), (active[int(exits.argmin())], False)
        for j in np.argsort(entry, kind="stable"):
            if entry[j] >= length:
                break
            if 1 - gram[j, active] @ np.linalg.solve(inner, gram[active, j]) > COLLINEAR:
                length, event = float(entry[j]), (int(j), True)
                break

        beta = beta.copy()
        beta[active] += length * direction
        if event and not event[1]:
            beta[event[0]] = 0
        yield Step(column, entered, penalty, penalty - length if event else stop, beta)
        if event is None:
            return
        penalty -= length
        column, entered = event
        active = [*active, column] if entered else [j for j in active if j != column]
