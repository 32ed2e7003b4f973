"""Against BayesKnockdown, networkBMA, mclust and the paper's tables."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from support import ORACLES, cli, rows, shared

from yeti_db import InputError, Warehouse
from yeti_db.arrays.knockdown import best_g, estimate_g, log_bayes_factor, sampling_offset
from yeti_db.arrays.mcdc import fit_from, mcdc
from yeti_db.knockdown.assess import enrichment
from yeti_db.methods import knockdown_posterior

FOLDER = ORACLES / "knockdown"


def cases(name, folder=FOLDER):
    return json.loads((folder / f"{name}.json").read_text().replace('"NA"', '"NaN"'))


def table(name, folder=FOLDER, **options):
    return pd.read_csv(folder / name, sep="\t", **options)


def check_posterior(case):
    expected = np.array(case["posterior"], float)
    if case["name"] == "overflow":
        expected[np.isnan(expected)] = 1
    prior = 0.5 if case["prior"] is None else case["prior"]
    found = knockdown_posterior(np.array(case["x"], float), np.array(case["y"], float), prior, case["g"])
    np.testing.assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.parametrize("case", cases("bayes_knockdown"), ids=lambda case: case["name"])
def test_posterior(case):
    check_posterior(case)


@pytest.mark.parametrize("case", cases("diff_exp"))
def test_two_class_posterior(case):
    x = [0] * len(case["y1"][0]) + [1] * len(case["y2"][0])
    check_posterior(case | {"name": "", "x": x, "y": np.hstack([case["y1"], case["y2"]])})


@pytest.mark.parametrize("wrong", [{"prior": 1}, {"prior": -0.1}, {"prior": [0.1] * 3}, {"g": 0}, {"x": [1, 2]}])
def test_posterior_refuses_bad_arguments(wrong):
    with pytest.raises(InputError):
        knockdown_posterior(**{"x": [1, 2, 4], "targets": [[1, 2, 3], [3, 1, 2]]} | wrong)


def test_g():
    for case in cases("g_estimation")["m_step"]:
        r2 = np.array(case["r2"])
        assert best_g(np.full(len(r2), case["n"]), r2, np.array(case["weight"])) == pytest.approx(case["g"], rel=1e-5)
    for case in cases("g_estimation")["pooled_em"]:
        n, r2 = np.full(len(case["r2"]), case["n"]), np.array(case["r2"])
        g = estimate_g(n, r2, case["prior"])
        assert g == pytest.approx(case["g_trace"][-1], rel=1e-5)
        np.testing.assert_allclose(
            expit(logit(case["prior"]) + log_bayes_factor(n, r2, g)), case["posterior"], rtol=1e-4
        )


def test_offset_maps_the_training_rate_to_the_genome_rate():
    offset = sampling_offset(232, 240, 20_000, 2.76)
    assert offset == pytest.approx(8.85422, abs=1e-5)
    assert expit(logit(232 / 472) - offset) == pytest.approx(2.76 / 20_000)


def test_plates_through_the_command():
    files = [FOLDER / "plates_expression.tsv", "--wells", FOLDER / "plates_wells.tsv"]
    cli("knockdown", "infer", *files, "--name", "plates", "--form", "regression")
    both = rows("sql", "FROM regulation").merge(table("plates_edges.tsv"), on=["regulator", "target"], how="outer")
    assert both.posterior_y.notna().any()
    np.testing.assert_allclose(both.posterior_x, both.posterior_y, rtol=1e-9)
    z, expected = rows("sql", "FROM zscore").pivot_table("z", "gene", "well"), table("plates_zscores.tsv", index_col=0)
    np.testing.assert_allclose(z, expected.loc[z.index, z.columns], rtol=1e-6)
    assert z.shape == expected.shape


def test_eleven_of_the_twelve_published_pvalues():
    published = table("paper_tables.tsv")
    found = np.array([enrichment(*row) for row in published[["tp", "fn", "fp", "tn"]].to_numpy()])
    np.testing.assert_allclose(found, published.p_greater, rtol=1e-9)
    assert np.isclose(found, published.published_p, rtol=2e-3, atol=1e-5).tolist() == [i != 2 for i in range(12)]


def clusters(fit):
    cov = np.array(fit["cov"])
    return np.column_stack([fit["tau"], fit["mean"], cov[:, 0, 0], cov[:, 1, 1], cov[:, 0, 1]])


@pytest.mark.parametrize("case", cases("flip_em"), ids=lambda case: case["name"])
def test_swap_em(case):
    y, start = np.array(case["y"]), case["start"]
    for steps, expected, tolerance in (
        (0, start, 1e-9),
        (1, case["after_one_step"], 1e-9),
        (5000, case["converged"], 1e-4),
    ):
        fit = fit_from(y, clusters(start), start["pi"], steps, 1e-11)
        assert (fit.loglik, fit.pi) == pytest.approx((expected["loglik"], expected["pi"]), rel=tolerance)
        np.testing.assert_allclose(fit.clusters, clusters(expected), rtol=tolerance, atol=tolerance / 100)
    np.testing.assert_allclose(fit.swapped, case["converged"]["flip_probability"], atol=1e-4)
    assert mcdc(y).bic == pytest.approx(case["converged"]["bic"], abs=1e-3)


def check_without_swaps(case):
    fit = fit_from(np.array(case["y"]), clusters(case["parameters"]), 1, 5000, 1e-11)
    assert fit.loglik == pytest.approx(case["converged"]["loglik"], rel=1e-7)


@pytest.mark.parametrize("case", cases("mclust_no_flip"), ids=lambda case: case["name"])
def test_without_swaps_it_is_mclust(case):
    check_without_swaps(case)
    chosen = mcdc(np.array(case["y"]))
    assert len(chosen.clusters) == case["G"]
    assert chosen.loglik == pytest.approx(case["converged"]["loglik"], abs=1)


@pytest.mark.real
def test_real_cases():
    folder = shared("oracles/knockdown")
    for case in cases("bayes_knockdown", folder):
        check_posterior(case)
    for case in cases("mclust_no_flip", folder):
        check_without_swaps(case)


@pytest.mark.real
@pytest.mark.parametrize(("form", "column"), [("regression", "posterior"), ("two-class", "diff_exp_posterior")])
def test_kd017(form, column):
    files = [shared(f"data/knockdown/l1000/KD017_{name}") for name in ("expression.tsv.gz", "wells.tsv")]
    found = Warehouse().knockdown.infer(*files, "kd", form=form, controls="vector").set_index(["regulator", "target"])
    expected = table("KD017_edges.tsv.gz", shared("oracles/knockdown"), index_col=[0, 1])[column]
    np.testing.assert_allclose(found.posterior.reindex(expected.index), expected, rtol=1e-8)


@pytest.mark.real
def test_pparg():
    z = shutil.copy(shared("data/knockdown/l1000/PPARG_A375_zscores.tsv"), "z.tsv")
    wells = pd.DataFrame({"well": pd.read_csv(z, sep="\t").columns[1:], "knockdown": "PPARG"})
    with pytest.raises(InputError, match="--standardized"):
        Warehouse().knockdown.infer(z, wells, form="regression")
    found = Warehouse().knockdown.infer(z, wells, form="regression", standardized=True).set_index("target").posterior
    case = cases("bayes_knockdown", shared("oracles/knockdown"))[0]
    np.testing.assert_allclose(found[case["targets"]], case["posterior"], rtol=1e-9)
