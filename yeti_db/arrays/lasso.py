"""The lasso path by least-angle regression (Efron et al. 2004), from sums of products alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from yeti_db.arrays import Array

COLLINEAR = 1e-10
"""A unit-length column with less squared length than this outside the active ones adds nothing."""


@dataclass
class Step:
    """One step of the path, in which `column` entered or left at penalty `start`; `beta` is the solution at penalty
    `end`.

    `rate` is what the coefficients gain on the way, for each unit of penalty.
    """

    column: int
    entered: bool
    start: float
    end: float
    beta: Array
    rate: Array


def _with_column(factor: Array, products: Array) -> Array | None:
    """Return the upper Cholesky factor with one more unit-length column, or None if that adds nothing."""
    inside = lapack.dtrtrs(factor, products, trans=1)[0]
    if (outside := 1 - inside @ inside) <= COLLINEAR:
        return None
    grown = np.zeros((len(factor) + 1,) * 2, order="F")
    grown[:-1, :-1], grown[:-1, -1], grown[-1, -1] = factor, inside, np.sqrt(outside)
    return grown


def follow(gram: Array, c: Array, beta: Array, penalty: float, stop: float = 0.0) -> Iterator[Step]:
    """Minimize b'Gb/2 - c'b + L|b| from the solution `beta` at L = `penalty` down to L = `stop`.

    From an empty solution the first step is the entry of the best column; otherwise its column is -1.
    """
    active = np.flatnonzero(beta)
    column, entered = -1, True
    if not len(active):
        column = int(np.argmax(np.abs(c)))
        active, penalty = np.array([column]), min(penalty, float(np.abs(c[column])))
    signs, factor = np.array([[1.0], [-1.0]]), None  # Cholesky's, of the active columns
    while penalty > stop:
        rows = gram[active]
        if factor is None:
            factor = np.linalg.cholesky(rows[:, active]).T
        residual, rate = c - beta[active] @ rows, np.zeros(len(c))
        rate[active] = lapack.dpotrs(factor, np.sign(residual[active]))[0]

        closing = 1 - signs * (rate[active] @ rows)
        with np.errstate(divide="ignore", invalid="ignore"):
            entries = np.where(closing > 1e-12, np.maximum(penalty - signs * residual, 0) / closing, np.inf)
            exits = np.where(beta * rate < 0, -beta / rate, np.inf)
        entries[:, active] = np.inf
        if not entered:  # a column that just left still ties with the active ones
            entries[int(residual[column] < 0), column] = np.inf
        entry = entries.min(axis=0)

        length, event, grown = penalty - stop, None, None
        if exits.min() < length:
            length, event = float(exits.min()), (int(exits.argmin()), False)
        while entry[j := int(entry.argmin())] < length:
            if (grown := _with_column(factor, rows[:, j])) is not None:
                length, event = float(entry[j]), (j, True)
                break
            entry[j] = np.inf

        beta = beta + length * rate
        if event and not event[1]:
            beta[event[0]] = 0
        yield Step(column, entered, penalty, penalty - length if event else stop, beta, rate)
        if event is None:
            return
        penalty, factor, (column, entered) = penalty - length, grown, event
        active = np.append(active, column) if entered else active[active != column]
