"""`knockdown infer`: from plates to a stored directed network."""

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.special import logit

from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex, symbols
from yeti_db.ingest.entries import KnockdownEntry
from yeti_db.ingest.provenance import provenance
from yeti_db.ingest.report import Report, listing
from yeti_db.knockdown.evidence import DEFAULT_PRIOR, Evidence, correct_swaps, gather
from yeti_db.knockdown.experiment import REGRESSION_WELLS, Experiment, read_experiment
from yeti_db.networks.claims import claim_name
from yeti_db.networks.priors import Prior, find_prior
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import insert, insert_row, list_column, now

_FORMS = {
    "regression": "the paper's regression of each target on the knocked-down gene",
    "two-class": "each knockdown against the controls of its plates",
    "screen": "each knockdown against all other wells, discounting indirect effects",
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
    names = listing(symbols(con)[evidence.regulators[idle]].tolist())
    cause = "too few usable wells"
    if form == "regression":
        cause += ", or the gene itself is not measured; --form screen needs neither"
    if idle.all():
        raise InputError(f"No knockdown can be scored ({names}): {cause}.")
    if idle.any():
        report.note(f"{idle.sum():,} knockdowns have no edges ({names}): {cause}.")


def _store_wells(con: Connection, network_id: int, experiment: Experiment, evidence: Evidence) -> None:
    genes = {"position": np.arange(len(experiment.keys)) + 1, "gene_key": experiment.keys}
    insert(con, "knockdown_gene", genes, network_id=network_id)
    regulator = experiment.wells.regulator.to_numpy()
    wells = {name: experiment.wells[name].tolist() for name in ("well", "plate")}
    wells |= {"regulator": pa.array(regulator, mask=regulator < 0), "z": list_column(evidence.z.astype(np.float32))}
    insert(con, "knockdown_well", wells, network_id=network_id)


def infer(con: Connection, entry: KnockdownEntry, name: str, *, replace: bool) -> pd.DataFrame:
    """Store a directed network, and return every scored edge, by falling log-odds."""
    network_id = claim_name(con, name, "knockdown", entry.path, replace=replace)
    genes, report, prior = GeneIndex(con), Report(), _chosen_prior(con, entry.prior)
    source = provenance(entry, genes)
    measured = read_experiment(source.entry, genes, report)
    if measured.form == "screen" and entry.g != "sqrt":
        raise InputError("The screen form, which so few wells call for, has no g. Add --form regression or two-class.")
    flat = prior if isinstance(prior, float) else DEFAULT_PRIOR
    corrected, beads = correct_swaps(measured, report) if entry.mcdc else (measured, None)
    used = measured.wells.plate.isin(measured.wells.plate[measured.wells.regulator >= 0]).to_numpy()
    experiment = corrected.where(used)
    evidence = gather(experiment, entry.g, flat, report, standardized=entry.standardized)
    _report_unscored(con, evidence, experiment.form, report)

    cells = np.nonzero(~np.isnan(evidence.log_bayes_factor))
    a, b = evidence.regulators[cells[0]], experiment.keys[cells[1]]
    edges = {"regulator": a, "target": b} | {
        column: getattr(evidence, column)[cells] for column in ("wells", "effect", "log_bayes_factor")
    }
    edges["prior_log_odds"] = np.full(len(a), logit(flat)) if isinstance(prior, float) else prior.log_odds(a, b)
    edges["known"] = np.zeros(len(a), bool) if isinstance(prior, float) else prior.knows(a, b)
    if beads:
        plain = gather(measured.where(used), entry.g, flat, Report(), standardized=entry.standardized)
        edges["uncorrected"] = np.nan_to_num(plain.log_bayes_factor[cells])
        insert(con, "bead_pair", beads, network_id=network_id)
    insert(con, "regulation_edge", edges, network_id=network_id)
    _store_wells(con, network_id, experiment, evidence)

    strong = int((edges["prior_log_odds"] + edges["log_bayes_factor"] >= 0).sum())
    summary = {"form": experiment.form, "regulators": len(np.unique(a)), "genes": len(experiment.keys)}
    summary |= {"wells": len(experiment.wells), "edges": len(a), "edges_from_0.5": strong}
    parameters: dict[str, object] = {"prior": flat, "g": entry.g, "mcdc": entry.mcdc}
    if isinstance(prior, Prior):
        parameters |= {"prior": prior.name, "prior_fingerprint": prior.fingerprint, "offset": prior.offset}
    source.record(con, network_id, "knockdown", name, report, feeds=None)
    described = {"name": name, "kind": "knockdown", "method": experiment.form, "parameters": parameters}
    stored = {"summary": summary, "complete_from": 0, "per_gene": 0, "created_at": now()}
    insert_row(con, "stored_network", network_id=network_id, **described, **stored)

    report.tell(name)
    typical = report.decisions["typical_wells"]
    log.info(
        "Form: %s (%s). The typical knockdown has %g wells; the regression needs %d. %s of %s edges reach 0.5.",
        *(experiment.form, _FORMS[experiment.form], typical, REGRESSION_WELLS, f"{strong:,}", f"{len(a):,}"),
    )
    if not strong:
        log.warning("No edge reaches 0.5 at this prior. The edges are still ranked; more wells would make them surer.")
    return con.execute(
        "SELECT regulator, target, posterior, direction, log_odds, wells FROM regulation_detail WHERE network = ? "
        "ORDER BY log_odds DESC, regulator, target",
        [name],
    ).df()
