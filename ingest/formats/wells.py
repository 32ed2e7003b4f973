"""Which well holds which knockdown, and which genes share a bead colour."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import KnockdownEntry
from yeti_db.ingest.report import Report, listing
from yeti_db.ingest.text.table import Source, Table, column_name

_COLUMNS = {
    "well": "inst_id|sample_id|well|id|distil_id|sample|well_id",
    "plate": "plate|det_plate|rna_plate|pert_plate|plate_id|batch",
    "knockdown": "knockdown|pert_iname|cmap_name|knockout|regulator|gene|target|pert_desc",
    "type": "pert_type",
    "cell_line": "cell_line|cell_id|cell_iname|cell",
    "time": "pert_time|time",
}
_KNOCKDOWNS = ("trt_sh", "trt_xpr", "trt_si")
_CONTROL = re.compile(r"controls?|ctrl|ctl(_\w+)?|untreated|untrt|wild[-_ ]?type|mock|scrambled?|(empty[_ ])?vector")
_CONTROL_TYPES = {"untreated": "ctl_untrt", "vector": "ctl_vector", "vehicle": "ctl_vehicle"}


def _renamed(records: pd.DataFrame) -> pd.DataFrame:
    found = {role: next((n for n in names.split("|") if n in records), None) for role, names in _COLUMNS.items()}
    return pd.DataFrame({role: records[name] if name else "" for role, name in found.items()}, records.index)


def read_wells(source: Source) -> pd.DataFrame:
    """The columns well, plate, knockdown, type, cell_line and time, blank where the table has none."""
    table = Table(source)
    names = "|".join(_COLUMNS.values()).split("|")
    wells = _renamed(table.records(_COLUMNS["well"], _COLUMNS["knockdown"], only=names))
    for line, name in wells.well[wells.well.duplicated() | (wells.well == "")].items():
        problem = f"the well {name!r} is listed twice" if name else "this row names no well"
        raise table.error(f"{problem}. Name each well as its column in the matrix is named.", int(str(line)))
    return wells


def wells_of_labels(label: str, labels: dict[str, dict[str, str]]) -> pd.DataFrame:
    """The same from the annotations of a GCT or GCTX."""
    records = pd.DataFrame(list(labels.values())).rename(columns=column_name).fillna("").assign(inst_id=list(labels))
    wells = _renamed(records.loc[:, ~records.columns.duplicated()])
    if not (wells.knockdown != "").any():
        raise InputError(f"{label} does not say which gene each well knocks down. Give --wells.")
    return wells


@dataclass
class Design:
    """The wells of one cell line: knockdowns, and controls of every type (in `type`)."""

    knockdowns: pd.DataFrame
    controls: pd.DataFrame


def _hours(text: object) -> str:
    return re.sub(r"(\.0+)?\s*(h|hr|hours?)?$", "", str(text).strip().lower(), count=1)


def choose_wells(wells: pd.DataFrame, entry: KnockdownEntry, report: Report) -> Design:
    kind, named = wells.type.str.lower(), wells.knockdown.str.lower()
    untyped = kind == ""
    control = kind.str.startswith("ctl") | (untyped & named.str.fullmatch(_CONTROL))
    knocked = (kind.isin(_KNOCKDOWNS) | untyped) & ~control & (named != "")
    wells = wells.assign(type=kind.where(~untyped, named), time=wells.time.map(_hours))
    if not knocked.any():
        raise InputError(f"No well is a knockdown; their types are: {listing(sorted(set(kind)), 8)}.")
    kept = control | knocked
    if not kept.all():
        report.note(
            f"{(~kept).sum():,} wells are neither knockdowns nor controls: {listing(sorted(set(kind[~kept])))}."
        )
    for column, wanted in (("cell_line", entry.cell_line), ("time", entry.time and _hours(entry.time))):
        present = sorted(set(wells[column][kept & knocked]))
        if wanted:
            kept &= wells[column].str.lower() == str(wanted).lower()
        if not (kept & knocked).any() or (
            column == "cell_line" and not wanted and len(set(map(str.lower, present))) > 1
        ):
            raise InputError(f"Choose with --{column.replace('_', '-')} from: {listing(present, 20)}.")
        if column == "time" and not wanted and len(present) > 1:
            report.note(f"knockdowns of the times {listing(present)} were pooled; --time chooses one.")
    lines = set(wells.cell_line[kept & knocked].str.lower())
    return Design(wells[kept & knocked], wells[kept & control & wells.cell_line.str.lower().isin(lines)])


def choose_controls(design: Design, wanted: str | None, preferred: str, report: Report) -> pd.DataFrame:
    """Controls of the `wanted` type, else of the type that serves the most plates, with `preferred` winning a tie."""
    controls, types = design.controls, sorted(set(design.controls.type))
    if wanted and wanted != "all":
        wanted = wanted if wanted in types else _CONTROL_TYPES.get(wanted, wanted)
        if wanted not in types:
            raise InputError(f"No control is of the type {wanted}; there are: {listing(types) or 'none'}.")
    elif not wanted and any(name.startswith("ctl_") for name in types):
        sizes = controls[controls.plate.isin(design.knockdowns.plate)].groupby(["type", "plate"]).size()
        served = sizes[sizes >= 2].reset_index().type.value_counts()
        wanted = max(types, key=lambda name: (served.get(name, 0), name == preferred, name != "ctl_vehicle"))
    report.decisions["controls"] = wanted or "all"
    return controls if wanted in (None, "all") else controls[controls.type == wanted]


def read_landmarks(path: str) -> set[str] | None:
    """The IDs of the genes that an L1000 gene_info marks as measured, if it marks any."""
    records = Table(path).records("pr_gene_id|gene_id")
    ids = records["pr_gene_id" if "pr_gene_id" in records else "gene_id"]
    for flag in ("pr_is_lm", "pr_is_lmark", "feature_space"):
        if flag in records:
            return set(ids[records[flag].str.lower().isin(["1", "y", "true", "landmark"])])
    return None


def bead_pairs(
    source: Source | None, own: dict[str, list[str]], keys: Array, genes: GeneIndex, report: Report
) -> Array:
    """Pairs x 2 keys of the genes that share a colour, from a table or else the matrix's `own` annotations."""
    colours, names = (
        "analyte|pr_analyte_id|pr_analyte_num|bead|colour|color",
        "gene_id|pr_gene_id|symbol|gene|pr_gene_symbol",
    )
    records = pd.DataFrame(own) if source is None else Table(source).records(colours, names)
    colour = next((name for name in colours.split("|") if name in records), None)
    if not colour:
        raise InputError("MCDC needs the bead pairs. Give --beads, a table with the columns gene and analyte.")
    if source is not None:
        options = [genes.match(records[name].tolist()) for name in names.split("|") if name in records]
        keys = np.array([match.key for match in max(options, key=lambda found: sum(m.key >= 0 for m in found))])
    members = pd.Series(keys, records[colour].to_numpy())
    groups = members[(members >= 0) & (members.index != "")].groupby(level=0).unique()
    if unpaired := len(members) - 2 * sum(len(group) == 2 for group in groups):
        report.note(f"{unpaired:,} bead rows are not one of two known genes of a colour, so MCDC leaves them alone.")
    return np.array([sorted(group) for group in groups if len(group) == 2], int).reshape(-1, 2)
