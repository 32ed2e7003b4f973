"""The checks of every run: whether each knockdown worked, and how many edges shams made of controls get."""

from typing import Any

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.arrays.knockdown import wells_by
from yeti_db.ingest.report import listing
from yeti_db.knockdown.evidence import Evidence
from yeti_db.progress import log

_LOWERED, _HIGH_ERROR_RATE = -2, 0.3
_COMPARED_GENES, _AGREEING, _TARGETS_TO_AGREE_ON = 50, 0.3, 5


def _agreement(profiles: Array) -> float:
    """Return how much of the other guides' mean response a guide repeats, on the genes that they moved most."""
    if len(profiles) < 2:
        return np.nan
    others = (profiles.sum(axis=0) - profiles) / (len(profiles) - 1)
    compared = min(_COMPARED_GENES, max(profiles.shape[1] // 10, 2))
    most = np.argpartition(-abs(others), compared - 1, axis=1)[:, :compared]
    one, rest = (np.take_along_axis(x, most, axis=1) for x in (profiles, others))
    return float(np.clip((one * rest).sum() / max((rest**2).sum(), 1e-300), -1, 1))


def check_knockdowns(evidence: Evidence, wells: pd.DataFrame, log_odds: Array) -> pd.DataFrame:
    """Return the rows of `knockdown_check`, one for each knockdown."""
    groups, (of_guides, profiles) = evidence.groups, evidence.by_guide
    count, targets = len(groups.own), (log_odds >= 0).sum(axis=1)
    agreement = [
        _agreement(profiles[guides] * (np.arange(profiles.shape[1]) != own))
        for guides, own in zip(wells_by(of_guides), groups.own, strict=True)
    ]
    checks = {
        "regulator": groups.regulators,
        "wells": np.bincount(groups.of_wells[groups.of_wells >= 0]),
        "guides": np.bincount(of_guides) if (wells.guide != "").any() else np.nan,
        "own_z": np.where(groups.own >= 0, evidence.z[np.arange(count), groups.own], np.nan),
        "agreement": agreement,
        "escaped": np.nan if evidence.escaped is None else evidence.escaped,
        "targets": targets,
        "global_effect": 2 * targets > np.isfinite(log_odds).sum(axis=1),
    }
    return pd.DataFrame(checks)


def check_shams(evidence: Evidence, prior: Array, sham_prior: Array | float, called: int) -> dict[str, Any]:
    """Count the shams' edges, and estimate the share of the `called` edges that are false.

    That share is of the edges that shams would get if they had each real knockdown's `prior` log-odds.
    """
    shams = evidence.sham_factor[np.isfinite(evidence.sham_factor).any(axis=1)]
    if not len(shams):
        return {"shams": 0}
    prior = np.where(np.isnan(evidence.log_bayes_factor), -np.inf, prior)
    false = np.mean([(prior + sham >= 0).sum() for sham in shams])
    return {
        "shams": len(shams),
        "sham_edges": int((sham_prior + evidence.sham_factor >= 0).sum()),
        "error_rate": min(float(false) / called, 1) if called else None,
    }


def tell_checks(checks: pd.DataFrame, names: Array, shams: dict[str, Any]) -> None:
    """Log what the checks found, with a warning for each kind of trouble. `names` are the regulators' symbols."""

    def some(marked: Any) -> str:
        return listing(names[np.asarray(marked)].tolist(), 8)

    measured, failed = checks.own_z.notna(), checks.own_z > _LOWERED
    if measured.any():
        log.info(
            "Own gene: lowered in %d of the %d knockdowns that measure it.", (measured & ~failed).sum(), measured.sum()
        )
    else:
        log.info("Own gene: no knocked-down gene is measured, so this is unchecked.")
    if failed.any():
        log.warning("These did not lower their own gene, which a CRISPR knockout need not: %s.", some(failed))

    unit = "Guides" if checks.guides.notna().any() else "Replicates"
    compared = checks.agreement.notna() & (checks.targets >= _TARGETS_TO_AGREE_ON)
    apart = compared & (checks.agreement < _AGREEING)
    if compared.any():
        log.info(
            "%s: they agree in %d of the %d knockdowns that have several, and %d targets or more.",
            unit,
            (compared & ~apart).sum(),
            compared.sum(),
            _TARGETS_TO_AGREE_ON,
        )
    else:
        log.info("%s: no knockdown has several, and %d targets to compare them on.", unit, _TARGETS_TO_AGREE_ON)
    if apart.any():
        log.warning("%s disagree, so these may have off-target effects: %s.", unit, some(apart))
    if (told := checks.escaped.notna()).any():
        log.info(
            "Escaped cells: about %.0f%% in the %d knockdowns strong enough to tell.",
            100 * checks.escaped.median(),
            told.sum(),
        )

    if not shams["shams"]:
        log.info("Shams: too few controls to make any, so there is no empirical error rate.")
    else:
        rate = "" if shams["error_rate"] is None else f" The empirical error rate is {shams['error_rate']:.1%}."
        log.info(
            "Shams: %d sham knockdowns made of controls get %d edges.%s", shams["shams"], shams["sham_edges"], rate
        )
    if (shams.get("error_rate") or 0) > _HIGH_ERROR_RATE:
        log.warning("The controls differ among themselves, so trust only the strongest edges. Is a batch unnamed?")
    if checks.global_effect.any():
        log.warning(
            "A global effect, with over half of all genes as targets, is no specific regulation: %s.",
            some(checks.global_effect),
        )
