"""From an experiment to each edge's log Bayes factor, for the real knockdowns and for shams made of controls."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from yeti_db.arrays import Array, screen
from yeti_db.arrays.knockdown import estimate_g, log_bayes_factor, plate_zscores, regress, wells_by
from yeti_db.arrays.perturbed_cells import CellModel
from yeti_db.arrays.response import response_log_odds
from yeti_db.arrays.summaries import means_by, median, sums_by
from yeti_db.errors import InputError
from yeti_db.ingest.report import Report, listing
from yeti_db.knockdown.experiment import Experiment
from yeti_db.parallel import ordered_map, serial_blas

DEFAULT_PRIOR = 0.0005
_SHAMS, _SHAM_ROUNDS = 10, 3


@dataclass
class Groups:
    """The knockdowns. `of_wells` numbers them from 0, with -1 for a control; `own` is each one's column, or -1."""

    regulators: Array
    of_wells: Array
    own: Array
    plates: Array


@dataclass
class Evidence:
    """What the data say, in arrays of knockdowns x genes. A log Bayes factor is NaN where there is no edge to score.

    `well_z` has a row for each of `rows`, which are the wells or, for single cells, the knockdowns. `sham_factor` has
    a row for each sham. `z` is how far each gene moved, and `by_guide` holds each guide's knockdown and z-scores.
    """

    groups: Groups
    noise: str
    rows: pd.DataFrame
    well_z: Array
    z: Array
    wells: Array
    effect: Array
    log_bayes_factor: Array
    sham_factor: Array
    by_guide: tuple[Array, Array]
    response_prior: Array | None = None
    """In the screen form, the prior log-odds that the screen itself teaches: of the knockdowns, then of the shams."""
    escaped: Array | None = None


def _groups(experiment: Experiment) -> Groups:
    regulator = experiment.wells.regulator.to_numpy()
    regulators = np.unique(regulator[regulator >= 0])
    of_wells = np.where(regulator < 0, -1, np.searchsorted(regulators, regulator))
    own = pd.Index(experiment.keys).get_indexer(pd.Index(regulators))
    return Groups(regulators, of_wells, own, pd.factorize(experiment.wells.plate)[0])


def _with_shams(groups: Groups) -> Iterator[Groups]:
    """Yield the design a few times, with up to half of the controls made into shams as large as a typical knockdown.

    The shams follow the real knockdowns. Each takes a real one's gene as its own, for the regression to use.
    """
    controls, count = np.random.default_rng(0).permutation(np.flatnonzero(groups.of_wells < 0)), len(groups.own)
    if len(controls) < 3:
        return
    size = min(int(np.median(np.bincount(groups.of_wells[groups.of_wells >= 0]))), len(controls) // 2)
    shams = min(len(controls) // 2 // size, _SHAMS)
    for round_number in range(min(_SHAM_ROUNDS, len(controls) // (shams * size))):
        of_wells = groups.of_wells.copy()
        of_wells[controls[round_number * shams * size :][: shams * size]] = count + np.arange(shams * size) // size
        own = np.resize(np.sort(groups.own)[::-1][: max((groups.own >= 0).sum(), 1)], shams)
        yield Groups(groups.regulators, of_wells, np.append(groups.own, own), groups.plates)


def _guides(experiment: Experiment, groups: Groups) -> tuple[Array, Array]:
    """Number the knockdowns' guides. Return each well's guide, or -1, and each guide's knockdown.

    Where no guide is named, each well stands for one, and so does each batch of single cells.
    """
    wells, knocked = experiment.wells, groups.of_wells >= 0
    names = wells.guide if (wells.guide != "").any() else wells.plate if experiment.cells else wells.well
    codes, of_wells = pd.factorize(names)[0], np.full(len(wells), -1)
    distinct, of_wells[knocked] = np.unique((groups.of_wells * len(wells) + codes)[knocked], return_inverse=True)
    return of_wells, distinct // len(wells)


def _mean_by_guide(experiment: Experiment, groups: Groups, well_z: Array) -> tuple[Array, Array]:
    of_wells, knockdowns = _guides(experiment, groups)
    return knockdowns, means_by(of_wells, well_z, len(knockdowns))[0]


def _plate_z_scores(experiment: Experiment, plates: Array, control: Array, report: Report) -> Array:
    z = plate_zscores(experiment.values, plates, control)
    lost = np.isnan(z) & ~np.isnan(experiment.values)
    if np.isnan(z[~control]).all():
        raise InputError(
            "No plate has two control wells that differ. Name their label with --controls, "
            "or give --standardized if the values are z-scores already."
        )
    if lost.any():
        names = sorted(set(experiment.wells.plate.to_numpy()[lost.any(axis=1)]))
        report.note(f"{lost.sum():,} values have no z-score, as under two controls differ on: {listing(names)}.")
    return z


def _as_published(
    experiment: Experiment, g: str | float, prior: float, report: Report, *, standardized: bool
) -> Evidence:
    """Score the regression or the two-class form. `prior` serves only the EM for g."""
    groups, two_class = _groups(experiment), experiment.form == "two-class"
    control = groups.of_wells < 0
    z = experiment.values if standardized else _plate_z_scores(experiment, groups.plates, control, report)
    if two_class and not control.any():
        raise InputError("The two-class form needs control wells.")

    def fit(task: tuple[Groups, int]) -> tuple[Array, Array, Array]:
        design, k = task
        wells, control, own = np.flatnonzero(design.of_wells == k), design.of_wells < 0, design.own[k]
        if two_class:
            wells = np.append(wells, np.flatnonzero(control & np.isin(design.plates, design.plates[wells])))
            x = control[wells] * 1.0
        else:
            wells = wells[~np.isnan(z[wells, own])] if own >= 0 else wells[:0]
            x = z[wells, own]
        y = z[wells]
        n, r2, slope = regress(x, y)
        r2[own : own + 1] = np.nan
        chosen = estimate_g(n, r2, prior) if g == "em" else np.sqrt(len(x)) if g == "sqrt" else float(g)
        return n - np.isfinite(y[control[wells]]).sum(axis=0), slope, log_bayes_factor(n, r2, chosen)

    count = len(groups.own)
    tasks = [(groups, k) for k in range(count)]
    tasks += [(design, k) for design in _with_shams(groups) for k in range(count, len(design.own))]
    n, effect, factors = map(np.array, zip(*ordered_map(fit, tasks), strict=True))
    means, seen = means_by(groups.of_wells, z, count)
    moved = np.where(seen > 0, means * np.sqrt(seen), np.nan)
    scores = moved, n[:count], effect[:count], factors[:count], factors[count:]
    by_guide = _mean_by_guide(experiment, groups, z)
    return Evidence(groups, "the controls of each plate", experiment.wells, z, *scores, by_guide)


def _centred_by_plate(values: Array, groups: Groups, report: Report) -> Array:
    """Centre each plate on its controls, or on its median if it has many knockdowns or no controls."""
    centred = np.empty_like(values)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        for wells in wells_by(groups.plates):
            controls, kinds = wells[groups.of_wells[wells] < 0], len(set(groups.of_wells[wells]))
            crowded = kinds > screen.MANY_KNOCKDOWNS or not len(controls)
            centre = np.nanmedian(values[wells], axis=0) if crowded else np.nanmean(values[controls], axis=0)
            centred[wells] = values[wells] - centre if len(controls) or kinds > 2 else np.nan
    if np.isnan(centred).all():
        raise InputError(
            "No plate has controls, or three knockdowns to compare. Name the controls' label with --controls, "
            "or give --standardized if the values are z-scores or log ratios."
        )
    if blind := int(np.isnan(centred).all(axis=1).sum()):
        report.note(f"{blind:,} wells are on plates with no controls and under three knockdowns, and were not used.")
    return centred


def _test_of_wells(
    experiment: Experiment, groups: Groups, report: Report
) -> tuple[str, Array, Callable[[Groups], Array]]:
    """Choose where the noise is learned. Return that in words, each well's z-scores, and the test of a design."""
    values, floor = experiment.values, experiment.counting_variance
    if experiment.holds == "z-scores":
        return "the z-scores as given", values, lambda design: screen.of_z_scores(values, design.of_wells)
    if experiment.holds == "log ratios":
        return "the spread of the log ratios", values, lambda design: screen.of_log_ratios(values, design.of_wells)
    centred = _centred_by_plate(values, groups, report)
    well_z = centred / np.ma.masked_invalid(centred).std(axis=0).clip(1e-300).filled(1)
    count, controlled = len(groups.own), (groups.of_wells < 0).any()
    replicated = len(values) - count - len(set(groups.plates)) >= 2
    if controlled and replicated and count < screen.MANY_KNOCKDOWNS:
        return (
            "the controls and replicates",
            well_z,
            lambda design: screen.against_controls(values, design.of_wells, design.plates, floor),
        )
    if count < 3:
        raise InputError("The noise cannot be told from so few wells. Give replicates, or at least three knockdowns.")
    level = median(values, axis=0)
    return (
        "the controls and the other knockdowns" if controlled else "the other knockdowns",
        well_z,
        lambda design: screen.against_other_knockdowns(centred, design.of_wells, design.own, level, floor),
    )


def _responses(groups: Groups, z: Array) -> tuple[Array, Array, Array]:
    """From z-scores of the knockdowns and then the shams, return the log Bayes factors of each, and the prior."""
    count, (measured,), others = len(groups.own), np.nonzero(groups.own >= 0), z.copy()
    others[measured, groups.own[measured]] = np.nan
    prior, factors = response_log_odds(others, count)
    return factors[:count], factors[count:], prior


def _of_wells(experiment: Experiment, report: Report) -> Evidence:
    groups = _groups(experiment)
    noise, well_z, test = _test_of_wells(experiment, groups, report)
    z = test(groups)
    shams = [test(design)[len(z) :] for design in _with_shams(groups)]
    real, sham, prior = _responses(groups, np.vstack([z, *shams]))
    wells = sums_by(groups.of_wells, ~np.isnan(well_z), len(z))
    by_guide = _mean_by_guide(experiment, groups, well_z)
    return Evidence(groups, noise, experiment.wells, well_z, z, wells, -z, real, sham, by_guide, prior)


def _sham_cells(cells: pd.DataFrame, groups: Groups) -> Array:
    """Number shams of a typical knockdown's size among the control cells: of whole guides, if there are enough."""
    control, shams = groups.of_wells < 0, np.full(len(cells), -1)
    units = pd.factorize(cells.guide[control], sort=True)[0]
    if units.max() < 5:
        units = np.arange(control.sum())
    count, typical = units.max() + 1, np.median(np.bincount(groups.of_wells[~control]))
    size = int(np.clip(round(typical * count / control.sum()), 1, count // 3))
    drawn = np.random.default_rng(0).permutation(count)[units] // size
    shams[control] = np.where(drawn < min(count // size, _SHAMS), drawn, -1)
    return shams


def _of_cells(experiment: Experiment) -> Evidence:
    groups, cells = _groups(experiment), experiment.wells
    count, control = len(groups.own), groups.of_wells < 0
    model = CellModel(experiment.cells, cells.depth.to_numpy(), groups.plates, control)
    shams = _sham_cells(cells, groups)
    z, plain = model.z_scores(np.where(shams < 0, groups.of_wells, count + shams))
    rows = cells[~control].drop_duplicates("regulator").sort_values("regulator")
    rows = rows.assign(well=rows.knockdown, plate="")
    wells = np.broadcast_to(np.bincount(groups.of_wells[~control])[:, None], (count, z.shape[1]))
    real, sham, prior = _responses(groups, z)
    of_cells, knockdowns = _guides(experiment, groups)
    by_guide = knockdowns, np.nan_to_num(model.z_scores(of_cells)[1])
    noise, z = "the cells, given their depth and batch", z[:count]
    escaped = model.escaped(groups.of_wells, z)
    return Evidence(groups, noise, rows, plain[:count], z, wells, -z, real, sham, by_guide, prior, escaped)


def gather(experiment: Experiment, g: str | float, prior: float, report: Report, *, standardized: bool) -> Evidence:
    """Score every pair in the experiment's form. `g`, `prior` and `standardized` serve only the paper's forms."""
    if experiment.form != "screen":
        return _as_published(experiment, g, prior, report, standardized=standardized)
    with serial_blas():
        return _of_cells(experiment) if experiment.cells else _of_wells(experiment, report)
