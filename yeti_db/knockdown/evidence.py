"""From an experiment to z-scores and each edge's log Bayes factor."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from yeti_db.arrays import Array
from yeti_db.arrays.knockdown import estimate_g, log_bayes_factor, plate_zscores, regress, wells_by
from yeti_db.arrays.mcdc import FEWEST_WELLS, Mixture, mcdc
from yeti_db.arrays.screen import MANY_KNOCKDOWNS, screen_log_odds, standardize
from yeti_db.cluster import distributed_map
from yeti_db.errors import InputError
from yeti_db.ingest.report import Report, listing
from yeti_db.knockdown.experiment import Experiment
from yeti_db.parallel import ordered_map, serial_blas
from yeti_db.progress import track

DEFAULT_PRIOR = 0.0005


@dataclass
class Evidence:
    """Arrays of `regulators` x genes; `log_bayes_factor` is NaN where there is no edge to score."""

    z: Array
    regulators: Array
    wells: Array
    effect: Array
    log_bayes_factor: Array


def _fit_pair(_: None, values: Array) -> Mixture | None:
    usable = len(values) >= FEWEST_WELLS and np.ptp(values, axis=0).min() > 0
    return mcdc(values) if usable else None


def correct_swaps(experiment: Experiment, report: Report) -> tuple[Experiment, dict[str, Any]]:
    """MCDC on the control wells: the experiment with their swaps undone, and the rows of `bead_pair`."""
    values, rows, undone = experiment.values.copy(), [], 0
    (controls,) = np.nonzero(experiment.wells.regulator.to_numpy() < 0)
    whole = [controls[~np.isnan(values[np.ix_(controls, pair)]).any(axis=1)] for pair in experiment.beads]
    cells = [np.ix_(wells, pair) for wells, pair in zip(whole, experiment.beads, strict=True)]
    fits = track(
        distributed_map(_fit_pair, None, (experiment.values[some] for some in cells)), "Fitting bead pairs", len(cells)
    )
    for wells, pair, fit in zip(whole, experiment.beads, fits, strict=True):
        if fit:
            swapped = wells[fit.swapped > 0.5]
            values[np.ix_(swapped, pair)] = values[np.ix_(swapped, pair[::-1])]
            names = experiment.wells.well.to_numpy()[swapped].tolist()
            undone += len(names)
            rows.append((*experiment.keys[pair], len(fit.clusters), fit.bic, names, *fit.estimate))
    if not rows:
        raise InputError(f"MCDC needs {FEWEST_WELLS} control wells, and both genes of some bead pair in the matrix.")
    if np.mean(values[controls] < 0) > 0.2:
        report.note("these values are centred already, so swaps no longer look like swaps. MCDC is for level 3.")
    report.decisions |= {"bead_pairs": len(rows), "swaps_undone": undone}
    titles = ("gene_a", "gene_b", "clusters", "bic", "swapped_wells", "estimate_a", "estimate_b")
    return replace(experiment, values=values), dict(zip(titles, zip(*rows, strict=True), strict=True))


def _centred_by_plate(values: Array, plates: Array, regulator: Array, report: Report) -> Array:
    """On the median of a plate with many knockdowns or no controls, else on its controls."""
    centred = np.empty_like(values)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        for wells in wells_by(plates):
            controls, kinds = wells[regulator[wells] < 0], len(set(regulator[wells]))
            crowded = kinds > MANY_KNOCKDOWNS or not len(controls)
            centre = np.nanmedian(values[wells], axis=0) if crowded else np.nanmean(values[controls], axis=0)
            centred[wells] = values[wells] - centre if len(controls) or kinds > 2 else np.nan
    if np.isnan(centred).all():
        raise InputError("No plate has controls or three knockdowns to compare with. For z-scores give --standardized.")
    if blind := int(np.isnan(centred).all(axis=1).sum()):
        report.note(f"{blind:,} wells are on plates with no controls and under three knockdowns, and were not used.")
    return centred


def _against_controls(experiment: Experiment, plates: Array, control: Array, report: Report) -> Array:
    z = plate_zscores(experiment.values, plates, control)
    lost = np.isnan(z) & ~np.isnan(experiment.values)
    if np.isnan(z[~control]).all():
        raise InputError(
            "No plate has two control wells that differ. Write `control` as their knockdown, "
            "or give --standardized if the values are z-scores already."
        )
    if lost.any():
        names = sorted(set(experiment.wells.plate.to_numpy()[lost.any(axis=1)]))
        report.note(f"{lost.sum():,} values have no z-score, as under two controls differ on: {listing(names)}.")
    return z


def gather(experiment: Experiment, g: str | float, prior: float, report: Report, *, standardized: bool) -> Evidence:
    """`prior` serves only the EM for g."""
    regulator, plates = experiment.wells.regulator.to_numpy(), pd.factorize(experiment.wells.plate)[0]
    control, form = regulator < 0, experiment.form
    regulators = np.unique(regulator[~control])
    rows = pd.Index(experiment.keys).get_indexer(pd.Index(regulators))
    members = wells_by(regulator)[int(control.any()) :]
    if standardized:
        z = experiment.values
    elif form == "screen":
        z = _centred_by_plate(experiment.values, plates, regulator, report)
    else:
        z = _against_controls(experiment, plates, control, report)
    if form == "two-class" and not control.any():
        raise InputError("The two-class form needs control wells.")

    def fit(k: int) -> tuple[Array, Array, Array]:
        wells = members[k]
        if form == "two-class":
            wells = np.append(wells, np.flatnonzero(control & np.isin(plates, plates[wells])))
            x = control[wells] * 1.0
        else:
            wells = wells[~np.isnan(z[wells, rows[k]])] if rows[k] >= 0 else wells[:0]
            x = z[wells, rows[k]]
        y = z[wells]
        n, r2, slope = regress(x, y)
        r2[rows[k] : rows[k] + 1] = np.nan
        chosen = estimate_g(n, r2, prior) if g == "em" else np.sqrt(len(x)) if g == "sqrt" else float(g)
        return n - np.isfinite(y[control[wells]]).sum(axis=0), slope, log_bayes_factor(n, r2, chosen)

    if form == "screen":
        if len(regulators) < 3 and not control.any():
            raise InputError("With so few wells for each knockdown, give controls or at least three knockdowns.")
        with serial_blas():
            units = standardize(z, np.where(control, -1, np.searchsorted(regulators, regulator)), rows)
            factors = screen_log_odds(units, rows) - logit(DEFAULT_PRIOR)
        n, effect = np.array([np.isfinite(z[wells]).sum(axis=0) for wells in members]), -units[: len(rows)]
        factors[n == 0] = np.nan
        z = z / np.ma.masked_invalid(z).std(axis=0).clip(1e-300).filled(1) if not standardized else z
    else:
        n, effect, factors = map(np.array, zip(*ordered_map(fit, range(len(regulators))), strict=True))
    factors[rows >= 0, rows[rows >= 0]] = np.nan
    return Evidence(z, regulators, n, effect, factors)
