"""Additive logistic models over (dataset, state): all tables fitted together, so that no evidence counts twice."""

import numpy as np
from scipy.optimize import minimize

from yeti_db.arrays import Array
from yeti_db.arrays.compiled import compiled
from yeti_db.parallel import ordered_map, serial_blas, spans

_CELLS_AT_ONCE = 4_000_000


@compiled
def table_sums(states: Array, table: Array) -> Array:
    """For pairs x datasets `states`, add up each pair's entries of the datasets x states `table`."""
    out = np.empty(len(states))
    for pair in range(len(states)):
        total = 0.0
        for dataset in range(states.shape[1]):
            total += table[dataset, states[pair, dataset]]
        out[pair] = total
    return out


@compiled
def state_sums(states: Array, values: Array, width: int) -> Array:
    """Add up `values` over the pairs in each state of each dataset."""
    out = np.zeros((states.shape[1], width))
    for pair in range(len(states)):
        for dataset in range(states.shape[1]):
            out[dataset, states[pair, dataset]] += values[pair]
    return out


def fit_tables(states: Array, labels: Array, centre: Array, penalty: float, rounds: int) -> tuple[Array, float]:
    """Return the table and intercept that minimize the log loss plus `penalty` / 2 times |table - centre|^2."""
    blocks, width = spans(len(states), max(1, _CELLS_AT_ONCE // states.shape[1])), centre.shape[1]
    rate = (labels.sum() + 0.5) / (len(labels) + 1)
    # The search runs on centred columns of unit curvature, or it would take thousands of rounds.
    share = state_sums(states, np.ones(len(states)), width) / len(states)
    curvature = len(states) * rate * (1 - rate)
    scale = 1 / np.sqrt(np.append(curvature * share * (1 - share) + penalty, curvature))

    def model(x: Array) -> tuple[Array, float]:
        step = x * scale
        table = centre + step[:-1].reshape(centre.shape)
        return table, float(np.log(rate / (1 - rate)) + step[-1] - (share * table).sum())

    def loss(x: Array) -> tuple[float, Array]:
        table, intercept = model(x)

        def part(rows: slice) -> Array:
            log_odds = table_sums(states[rows], table) + intercept
            small = np.exp(-np.abs(log_odds))
            residuals = np.where(log_odds > 0, 1, small) / (1 + small) - labels[rows]
            value = (np.log1p(small) + log_odds.clip(0) - log_odds * labels[rows]).sum()
            return np.append(state_sums(states[rows], residuals, width), [residuals.sum(), value])

        sums = np.sum(list(ordered_map(part, blocks)) if len(blocks) > 1 else [part(blocks[0])], axis=0)
        sums[:-2] += (penalty * (table - centre) - share * sums[-2]).ravel()
        return sums[-1] + penalty / 2 * ((table - centre) ** 2).sum(), sums[:-1] * scale

    with serial_blas():
        options = {"maxiter": rounds, "maxcor": 20, "ftol": 1e-7}
        return model(minimize(loss, np.zeros(len(scale)), jac=True, method="L-BFGS-B", options=options).x)  # type: ignore[call-overload]
