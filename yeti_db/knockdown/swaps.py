"""Undoes the swaps of two genes that share a bead colour."""

from dataclasses import replace
from typing import Any

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.mcdc import FEWEST_WELLS, Mixture, mcdc
from yeti_db.cluster import distributed_map
from yeti_db.errors import InputError
from yeti_db.ingest.report import Report
from yeti_db.knockdown.experiment import Experiment
from yeti_db.progress import track


def _fit_pair(_: None, values: Array) -> Mixture | None:
    usable = len(values) >= FEWEST_WELLS and np.ptp(values, axis=0).min() > 0
    return mcdc(values) if usable else None


def correct_swaps(experiment: Experiment, report: Report) -> tuple[Experiment, dict[str, Any]]:
    """Run MCDC on the control wells. Return the experiment with their swaps undone, and the rows of `bead_pair`."""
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
