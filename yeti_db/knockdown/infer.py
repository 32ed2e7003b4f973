"""`knockdown infer`: from wells or cells to a stored directed network."""

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.special import expit, logit

from yeti_db.arrays import Array
from yeti_db.arrays.response import direct_probability
from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex, symbols
from yeti_db.ingest.entries import KnockdownEntry
from yeti_db.ingest.provenance import provenance
from yeti_db.ingest.report import Report, listing
from yeti_db.knockdown.checks import check_knockdowns, check_shams, tell_checks
from yeti_db.knockdown.evidence import DEFAULT_PRIOR, Evidence, gather
from yeti_db.knockdown.experiment import REGRESSION_WELLS, Experiment, read_experiment
from yeti_db.knockdown.swaps import correct_swaps
from yeti_db.networks.claims import claim_name
from yeti_db.networks.priors import Prior, find_prior
from yeti_db.parallel import serial_blas
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrow, insert, insert_row, list_column, now

_FORMS = {
    "regression": "the paper's regression of each target on the knocked-down gene",
    "two-class": "each knockdown against the controls of its plates",
    "screen": "whether each gene moved by more than its noise",
}


def _chosen_prior(con: Connection, given: float | str) -> Prior | float:
    try:
        number = float(given)
    except ValueError:
        return find_prior(con, str(given))
    if not 0 < number < 1:
        raise InputError("The prior must be above 0 and below 1, or the name of one from `yeti-db knockdown prior`.")
    return number


def _report_unscored(con: Connection, evidence: Evidence, form: str, report: Report) -> None:
    idle = np.isnan(evidence.log_bayes_factor).all(axis=1)
    names = listing(symbols(con)[evidence.groups.regulators[idle]].tolist())
    cause = "too few usable wells, or no controls beside them"
    if form == "regression":
        cause = "too few usable wells, or the gene itself is not measured; --form screen needs neither"
    if idle.all():
        raise InputError(f"No knockdown can be scored ({names}): {cause}.")
    if idle.any():
        report.note(f"{idle.sum():,} knockdowns have no edges ({names}): {cause}.")


def _store_wells(con: Connection, network_id: int, experiment: Experiment, evidence: Evidence) -> None:
    genes = {"position": np.arange(len(experiment.keys)) + 1, "gene_key": experiment.keys}
    insert(con, "knockdown_gene", genes, network_id=network_id)
    regulator = evidence.rows.regulator.to_numpy()
    wells = {name: evidence.rows[name].tolist() for name in ("well", "plate")}
    wells |= {
        "regulator": pa.array(regulator, mask=regulator < 0),
        "z": list_column(evidence.well_z.astype(np.float32)),
    }
    insert(con, "knockdown_well", wells, network_id=network_id)


def _edges(evidence: Evidence, keys: Array, prior: Prior | float) -> tuple[dict[str, Array], Array, Array | float]:
    """Return the columns of `regulation_edge`, and the prior log-odds of every pair and of the shams' pairs.

    In the paper's forms a learned prior enters the posterior. In the screen form it enters only `direct`.
    """
    groups, factor = evidence.groups, evidence.log_bayes_factor
    scored = ~np.isnan(factor)
    a, b = (np.broadcast_to(ends, factor.shape)[scored] for ends in (groups.regulators[:, None], keys))
    edges = {"regulator": a, "target": b, "known": np.zeros(len(a), bool)}
    edges |= {column: getattr(evidence, column)[scored] for column in ("wells", "effect", "log_bayes_factor")}
    learned, flat = None, logit(prior if isinstance(prior, float) else DEFAULT_PRIOR)
    if isinstance(prior, Prior):
        learned = np.full(factor.shape, np.nan)
        learned[scored], edges["known"] = prior.log_odds(a, b), prior.knows(a, b)
    of_shams: Array | float
    if evidence.response_prior is None:
        of_pairs, of_shams = np.full(factor.shape, flat) if learned is None else learned, flat
    else:
        of_pairs, of_shams = np.split(evidence.response_prior + (flat - logit(DEFAULT_PRIOR)), [len(factor)])
        with serial_blas():
            edges["direct"] = direct_probability(evidence.z, expit(of_pairs + factor), groups.own, learned)[scored]
        if learned is not None:
            edges["learned_log_odds"] = learned[scored]
    return edges | {"prior_log_odds": of_pairs[scored]}, of_pairs, of_shams


def _tell_form(experiment: Experiment, evidence: Evidence, report: Report, strong: int, edges: int) -> None:
    roles = {"knockdown": "knockdowns", "guide": "guides", "plate": "batches"}
    titles = report.decisions["columns"]
    columns = ", ".join(f"{words} in {titles[role]!r}" for role, words in roles.items() if role in titles)
    log.info("Columns: %s. Controls: %s.", columns, report.decisions["controls"])
    form = experiment.form
    log.info("Form: %s (%s), on %s, with noise from %s.", form, _FORMS[form], experiment.holds, evidence.noise)
    if form == "regression" and (typical := report.decisions["typical_wells"]) < REGRESSION_WELLS:
        log.warning("The typical knockdown has %g wells, and the regression needs %d.", typical, REGRESSION_WELLS)
    log.info("%s of %s edges reach 0.5.", f"{strong:,}", f"{edges:,}")
    if not strong:
        log.warning("No edge reaches 0.5. The edges are still ranked, but the data show no sure response.")


def _infer_and_store(con: Connection, entry: KnockdownEntry, name: str, network_id: int) -> None:
    genes, report, prior = GeneIndex(con), Report(), _chosen_prior(con, entry.prior)
    source = provenance(entry, genes)
    measured = read_experiment(source.entry, genes, report)
    flat = prior if isinstance(prior, float) else DEFAULT_PRIOR
    corrected, beads = correct_swaps(measured, report) if entry.mcdc else (measured, None)
    used = measured.wells.plate.isin(measured.wells.plate[measured.wells.regulator >= 0]).to_numpy() | bool(
        measured.cells
    )
    experiment = corrected.where(used)
    evidence = gather(experiment, entry.g, flat, report, standardized=entry.standardized)
    experiment.cells.clear()
    _report_unscored(con, evidence, experiment.form, report)

    edges, of_pairs, of_shams = _edges(evidence, experiment.keys, prior)
    if beads:
        plain = gather(measured.where(used), entry.g, flat, Report(), standardized=entry.standardized)
        edges["uncorrected"] = np.nan_to_num(plain.log_bayes_factor[~np.isnan(evidence.log_bayes_factor)])
        insert(con, "bead_pair", beads, network_id=network_id)
    insert(con, "regulation_edge", edges, network_id=network_id)
    _store_wells(con, network_id, experiment, evidence)
    checks = check_knockdowns(evidence, experiment.wells, of_pairs + evidence.log_bayes_factor)
    insert(
        con, "knockdown_check", {str(title): pa.array(cells) for title, cells in checks.items()}, network_id=network_id
    )

    strong, scored = int(checks.targets.sum()), len(edges["target"])
    shams = check_shams(evidence, of_pairs, of_shams, strong)
    report.decisions |= {"values": experiment.holds, "noise": evidence.noise}
    summary = {"form": experiment.form, "regulators": len(np.unique(edges["regulator"])), "genes": len(experiment.keys)}
    summary |= {"wells": len(experiment.wells), "edges": scored, "edges_from_0.5": strong} | shams
    parameters: dict[str, object] = {"prior": flat, "g": entry.g, "mcdc": entry.mcdc}
    if isinstance(prior, Prior):
        parameters |= {"prior": prior.name, "prior_fingerprint": prior.fingerprint, "offset": prior.offset}
    source.record(con, network_id, "knockdown", name, report, feeds=None)
    described = {"name": name, "kind": "knockdown", "method": experiment.form, "parameters": parameters}
    stored = {"summary": summary, "complete_from": 0, "per_gene": 0, "created_at": now()}
    insert_row(con, "stored_network", network_id=network_id, **described, **stored)

    report.tell(name)
    _tell_form(experiment, evidence, report, strong, scored)
    tell_checks(checks, symbols(con)[evidence.groups.regulators], shams)


def infer(con: Connection, entry: KnockdownEntry, name: str, *, replace: bool) -> pd.DataFrame:
    """Store a directed network, and return every scored edge, by falling log-odds."""
    _infer_and_store(con, entry, name, claim_name(con, name, "knockdown", entry.path, replace=replace))
    edges: pd.DataFrame = arrow(
        con,
        "SELECT regulator, target, posterior, direction, log_odds, wells, direct FROM regulation_detail "
        "WHERE network = ? ORDER BY log_odds DESC, regulator, target",
        name,
    ).to_pandas()
    return edges
