import gzip
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import lars_path
from support import ORACLES, shared

from yeti_db import InputError
from yeti_db.methods import select_sources


def load(case):
    if case == "diabetes":
        table, expected = (
            shared("oracles/selection/diabetes.csv"),
            shared("oracles/selection/diabetes.json").read_text(),
        )
    else:
        table = ORACLES / "selection" / f"{case}.csv.gz"
        expected = gzip.decompress((ORACLES / "selection" / f"{case}.json.gz").read_bytes())
    data = pd.read_csv(table).to_numpy()
    return data[:, 1:], data[:, 0], json.loads(expected)


@pytest.mark.parametrize(
    "case", ["diabetes", "collinear_small", "collinear_main", "collinear_fallback", "collinear_237"]
)
def test_path_and_covariance_test_match_r(case):
    x, y, r = load(case)
    found = select_sources(x, y)
    assert np.where(found.entered, found.columns + 1, -found.columns - 1).tolist() == r["actions"]
    np.testing.assert_allclose(found.penalties, r["lambda"], rtol=1e-7)
    for ours, theirs in zip(found.path, r["beta"][1:], strict=True):
        beta = np.zeros(x.shape[1])
        beta[np.atleast_1d(theirs["index"]) - 1] = theirs["value"]
        np.testing.assert_allclose(ours, beta, rtol=0, atol=1e-8 * np.abs(beta).max())
        assert ((ours != 0) == (beta != 0)).all()
    steps = len(r["actions"])
    statistics, pvalues = (np.array(r.get(f"{key}_101", r[key])[:steps], dtype=float) for key in ("stat", "pvalue"))
    assert np.nanmax(np.abs(found.statistics - statistics) / np.maximum(1, np.abs(statistics))) < 1e-6
    np.testing.assert_allclose(found.pvalues, pvalues, atol=1e-6)
    np.testing.assert_allclose(1 - found.explained, np.array(r["rss"][1:]) / r["rss"][0], atol=1e-9)
    assert found.sigma == pytest.approx(r["sigma"])
    if rule := r.get("rule"):
        assert (found.selected + 1).tolist() == rule["selected"]
        assert (found.step, found.branch == "fallback") == (rule["step"], rule["fallback"])
    else:
        assert found.branch == "short path"


@pytest.mark.parametrize("seed", range(5))
def test_path_matches_scikit_learn(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(9000, 1)) + 0.4 * random.normal(size=(9000, 25))
    y = x[:, :4] @ random.normal(size=4) + 3 * random.normal(size=9000)
    lengths = np.linalg.norm(x - x.mean(0), axis=0)
    path = lars_path((x - x.mean(0)) / lengths, 1e6 * (y - y.mean()), method="lasso")[2]
    np.testing.assert_allclose(select_sources(x, y).path, path.T[1:] / lengths / 1e6, atol=1e-8)


@pytest.mark.parametrize("seed", range(10))
def test_low_rank_stops_cleanly_and_every_step_is_a_lasso_solution(seed):
    random = np.random.default_rng(seed)
    x = (random.normal(size=(2000, 28)) @ random.normal(size=(28, 150))).astype(np.float32).astype(float)
    y = x[:, 0] + 20 * random.normal(size=2000)
    found = select_sources(x, y)
    assert found.rank == 28
    assert np.count_nonzero(found.path, axis=1).max() <= 28
    centred = x - x.mean(0)
    residual = y - y.mean() - centred @ np.linalg.lstsq(centred, y - y.mean(), rcond=1e-5)[0]
    assert found.sigma == pytest.approx(np.sqrt(residual @ residual / (2000 - 28)))
    for beta, penalty in zip(found.path, found.penalties[1:], strict=False):
        pull = centred.T @ (y - centred @ beta) / np.linalg.norm(centred, axis=0)
        assert np.abs(pull).max() < penalty + 1e-3
        np.testing.assert_allclose(pull[beta != 0], penalty * np.sign(beta[beta != 0]), atol=1e-3)


def test_constant_and_duplicate_columns_change_nothing():
    x, y, _ = load("collinear_main")
    padded = select_sources(np.column_stack([x, np.full(len(x), 0.1), 3 - 2 * x[:, :60]]), y)
    assert padded.selected.tolist() == select_sources(x, y).selected.tolist()


@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [
        (np.eye(5), np.ones(5), "constant"),
        (np.eye(5), np.arange(5), "too few"),
        (np.eye(5), np.ones(4), "each row"),
        (np.eye(3), [1, np.inf, 2], "finite"),
    ],
)
def test_bad_input(x, y, cause):
    with pytest.raises(InputError, match=cause):
        select_sources(x, y)
