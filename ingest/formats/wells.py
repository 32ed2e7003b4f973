"""Which well or cell holds which knockdown, and which genes share a bead colour."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import islice

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import KnockdownEntry
from yeti_db.ingest.report import Report, listing
from yeti_db.ingest.text.table import Source, Table, column_name, filled

_NAMES = "inst_id|sample_id|well|id|distil_id|sample|well_id|sample_name|contrast|barcode|cell_barcode|cell"
_PLAIN_TARGETS = "knockdown|pert_iname|cmap_name|knockout"
_LIKELY_TARGETS = "regulator|gene|target|target_gene|gene_target|deleted|perturbation"
_COLUMNS = {
    "plate": "plate|det_plate|rna_plate|pert_plate|plate_id|batch",
    "knockdown": f"{_PLAIN_TARGETS}|{_LIKELY_TARGETS}|pert_desc",
    "guide": "guide|guide_id|sgrna|grna|hairpin|shrna|sirna|pert_id",
    "type": "pert_type",
    "cell_line": "cell_line|cell_id|cell_iname|cell",
    "time": "pert_time|time",
}
_BATCHES_OF_CELLS = "lane|gem_group|gemgroup|replicate"
_KNOCKDOWNS = ("trt_sh", "trt_xpr", "trt_si")
_CONTROL = re.compile(
    r"((si|sh|sg)(rna)?[-_ ]?)?((neg(ative)?[-_ ]?)?(controls?|ctrl)([-_ ]?\d+)?|ctl(_\w+)?|ntc?|"
    r"non?[-_ ]?target(ing)?([-_ ]?control)?|scrambled?)|untreated|untrt|wt|wild[-_ ]?type|mock|(empty[_ ])?vector"
)
_REAGENT = re.compile(r"^(si|sh|sg)[-_ ]?(?=[A-Z][A-Z0-9])")
"""The prefix of names such as siSTAT1."""
_CONTROL_TYPES = {"untreated": "ctl_untrt", "vector": "ctl_vector", "vehicle": "ctl_vehicle"}


@dataclass
class Sheet:
    """A table of wells or cells.

    `rows` has a column for each role in `_COLUMNS`, blank where the table has none, and `titles` says which column
    of the table each role came from. `names` holds the columns that may name the wells.
    """

    label: str
    rows: pd.DataFrame
    titles: dict[str, str]
    names: pd.DataFrame

    def locate(self, label: str, columns: list[str]) -> pd.DataFrame:
        """Return each row's `well` and its `column` in a matrix, or -1, by the names that fit that matrix best."""
        place = {name.lower(): i for i, name in enumerate(columns)} | {name: i for i, name in enumerate(columns)}
        found = {
            title: np.array([place.get(name, place.get(name.lower(), -1)) for name in self.names[title]], int)
            for title in self.names
        }
        title = max(found, key=lambda title: len(np.setdiff1d(found[title], [-1])))
        wells = self.names[title]
        if (found[title] < 0).all():
            raise InputError(
                f"{label}: none of its columns ({listing(columns, 3)}) is named in the column {title!r} of "
                f"{self.label} ({listing(list(wells), 3)})."
            )
        for line, name in wells[wells.duplicated() | (wells == "")].items():
            problem = f"the well {name!r} is listed twice" if name else "this row names no well"
            raise InputError(
                f"{self.label}, line {line}: in the column {title!r}, {problem}. "
                "Name each well as its column in the matrix is named."
            )
        return pd.DataFrame({"well": wells, "column": found[title]})


def _target_column(label: str, records: pd.DataFrame) -> str:
    """Choose the column of knocked-down genes by its title, unless two could be meant and they differ."""
    titles = [title for title in _COLUMNS["knockdown"].split("|") if title in records]
    if not titles:
        raise InputError(
            f"{label}: no column says which gene was knocked down. Give --wells with a column called knockdown or "
            f"target, or name one with --targets: {listing(list(records.columns), 30)}."
        )
    likely = [title for title in titles if title in _LIKELY_TARGETS.split("|")]
    if titles[0] in likely and not all(records[title].equals(records[likely[0]]) for title in likely):
        raise InputError(f"{label}: choose the column of knocked-down genes with --targets: {listing(likely)}.")
    return titles[0]


def _sheet(label: str, records: pd.DataFrame, names: list[str], entry: KnockdownEntry, batches: str = "") -> Sheet:
    """Give each column its role: the one that an option names, else the first with a usual title."""
    titles: dict[str, str] = {}
    for role, option in (("knockdown", "targets"), ("guide", "guides"), ("plate", "batch")):
        if (given := getattr(entry, option)) is None:
            continue
        if column_name(given) not in records and (role, given.lower()) != ("plate", "none"):
            raise InputError(
                f"{label}: --{option} {given!r} is no column. There are: {listing(list(records.columns), 30)}."
            )
        titles[role] = column_name(given)
    titles["knockdown"] = titles.get("knockdown") or _target_column(label, records)
    if records.empty:
        raise InputError(f"{label}: it lists no wells.")
    free = set(records) - set(titles.values())
    if "cell" in free and records["cell"].is_unique:  # it names cells, not their line
        free.remove("cell")
    for role, usual in (_COLUMNS | {"plate": f"{_COLUMNS['plate']}|{batches}".rstrip("|")}).items():
        titles.setdefault(role, next((title for title in usual.split("|") if title in free), "none"))
    titles = {role: title for role, title in titles.items() if title in records}
    rows = pd.DataFrame({role: records[titles[role]] if role in titles else "" for role in _COLUMNS}, records.index)
    rows["knockdown"] = rows.knockdown.map({name: _REAGENT.sub("", name) for name in set(rows.knockdown)})
    return Sheet(label, rows, titles, records[names])


def read_wells(source: Source, entry: KnockdownEntry, *, of_cells: bool = False) -> Sheet:
    """Read a table of wells. They are named by a column with a usual title, or by the first."""
    table = Table(source)
    if table.frame is not None and table.frame.index.dtype.kind not in "iuf":
        table.frame = table.frame.reset_index(drop=table.frame.index.name in table.frame.columns)
    top = [list(map(column_name, cells)) for _, cells in islice(table.rows(), 50) if filled(cells) > 1]
    if not top:
        raise table.error("expected a table with a header that has the columns well and knockdown.")
    wanted = {column_name(entry.targets)} if entry.targets else set(_COLUMNS["knockdown"].split("|"))
    header = next((cells for cells in top if wanted & set(cells)), max(top, key=filled))
    records = table.records(*filter(None, header))
    names = [title for title in dict.fromkeys([*_NAMES.split("|"), *records.columns[:1]]) if title in records]
    return _sheet(str(table), records, names, entry, _BATCHES_OF_CELLS * of_cells)


def wells_of_labels(label: str, labels: pd.DataFrame, entry: KnockdownEntry, *, of_cells: bool = False) -> Sheet:
    """Read the same from the text that a GCT, a GCTX or single cells carry, indexed by the wells' names."""
    records = labels.rename(columns=column_name).fillna("")
    records = records.loc[:, ~records.columns.duplicated()].reset_index(drop=True)
    sheet = _sheet(label, records, [], entry, _BATCHES_OF_CELLS * of_cells)
    sheet.names = pd.DataFrame({"name": labels.index})
    return sheet


@dataclass
class Design:
    """The wells of one cell line: knockdowns, and controls of every type (in `type`)."""

    knockdowns: pd.DataFrame
    controls: pd.DataFrame


def _hours(text: object) -> str:
    return re.sub(r"(\.0+)?\s*(h|hr|hours?)?$", "", str(text).strip().lower(), count=1)


def _control_labels(sheet: Sheet, wanted: str | None) -> list[str]:
    """List what `--controls` names, in lower case: types of control, or labels among the knockdowns."""
    if wanted in (None, "all"):
        return []
    labels, types = set(sheet.rows.knockdown.str.lower()), set(sheet.rows.type.str.lower())
    found = []
    for given in [wanted] if wanted in labels else [part.strip() for part in str(wanted).split(",")]:
        bare = re.sub("^s[ihg][-_ ]?", "", given)  # as labels such as siGFP have lost their prefix
        if (kind := _CONTROL_TYPES.get(given, given)) in types:
            found.append(kind)
        elif fitting := [label for label in labels if label == given or fnmatchcase(label, given)] or {bare} & labels:
            found += fitting
        else:
            known = sorted(set(sheet.rows.knockdown), key=lambda name: (not _CONTROL.fullmatch(name.lower()), name))
            raise InputError(
                f"{sheet.label}: --controls {given!r} is not in the column {sheet.titles['knockdown']!r}, which has: "
                f"{listing([*sorted(kind for kind in types if kind.startswith('ctl')), *known], 20)}."
            )
    return found


def choose_wells(sheet: Sheet, entry: KnockdownEntry, report: Report) -> Design:
    """Tell knockdowns from controls, and keep those of the chosen cell line, time and kind of control."""
    wells, wanted_controls = sheet.rows, _control_labels(sheet, entry.controls)
    kind, named = wells.type.str.lower(), wells.knockdown.str.lower()
    untyped, chosen = kind == "", named.isin(wanted_controls) | kind.isin(wanted_controls)
    control = chosen | kind.str.startswith("ctl") | (untyped & named.str.fullmatch(_CONTROL))
    knocked = (kind.isin(_KNOCKDOWNS) | untyped) & ~control & (named != "")
    hours = {text: _hours(text) for text in set(wells.time)}
    wells = wells.assign(type=kind.where(~untyped, named), time=wells.time.map(hours))
    if not knocked.any():
        role = "type" if "type" in sheet.titles else "knockdown"
        raise InputError(
            f"No well is a knockdown; the column {sheet.titles[role]!r} has: {listing(sorted(set(wells.type)), 8)}."
        )
    kept = control | knocked
    if not kept.all():
        report.note(
            f"{(~kept).sum():,} wells are neither knockdowns nor controls: {listing(sorted(set(kind[~kept])))}."
        )
    if wanted_controls:
        if others := sorted(set(wells.type[control & ~chosen & untyped])):
            report.note(f"the wells called {listing(others)} were left out, as --controls does not name them.")
        control = chosen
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
    """Unless some were `wanted`, keep L1000's type of control that serves the most plates. `preferred` wins a tie."""
    controls, types = design.controls, sorted(set(design.controls.type))
    if not wanted and any(name.startswith("ctl_") for name in types):
        sizes = controls[controls.plate.isin(design.knockdowns.plate)].groupby(["type", "plate"]).size()
        served = sizes[sizes >= 2].reset_index().type.value_counts()
        types = [max(types, key=lambda name: (served.get(name, 0), name == preferred, name != "ctl_vehicle"))]
    report.decisions["controls"] = listing(types) or "none"
    return controls[controls.type.isin(types)]


def read_landmarks(path: str) -> set[str] | None:
    """Return the IDs of the genes that an L1000 gene_info marks as measured, if it marks any."""
    records = Table(path).records("pr_gene_id|gene_id")
    ids = records["pr_gene_id" if "pr_gene_id" in records else "gene_id"]
    for flag in ("pr_is_lm", "pr_is_lmark", "feature_space"):
        if flag in records:
            return set(ids[records[flag].str.lower().isin(["1", "y", "true", "landmark"])])
    return None


def bead_pairs(
    source: Source | None, own: dict[str, list[str]], keys: Array, genes: GeneIndex, report: Report
) -> Array:
    """Return pairs x 2 keys of the genes that share a colour, from a table or else the matrix's `own` annotations."""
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
