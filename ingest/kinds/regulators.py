"""Regulator-target pairs: a list, or gene sets named after their regulators as Enrichr's are."""

import re
from itertools import islice

import numpy as np
import pandas as pd

from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.kinds.gene_sets import GeneSets, read_gene_sets
from yeti_db.ingest.names.mapping import map_pairs
from yeti_db.ingest.report import Report, listing
from yeti_db.ingest.text.lists import read_pairs
from yeti_db.ingest.text.numerals import label_number
from yeti_db.ingest.text.table import Source, Table, column_name, trimmed

_SIGN_TITLES = ("weight", "mor", "sign", "direction", "mode", "effect", "mode_of_regulation")
_SIGN_WORDS = {1: r"\+|up|activ\w*|stimul\w*|positive", -1: r"-|down|repress\w*|inhibit\w*|negative"}


def _sign(cell: str) -> int:
    """Read 1 for activation, -1 for repression, and 0 for anything else."""
    text = cell.strip().lower().replace("\N{MINUS SIGN}", "-")
    if np.isfinite(number := label_number(text)):
        return int(np.sign(number))
    return next((sign for sign, words in _SIGN_WORDS.items() if re.fullmatch(words, text)), 0)


def _tf_and_tg_columns(table: Table, genes: GeneIndex) -> list[str] | None:
    """Of twin columns such as RegulonDB's EgID_TF and EgID_TG, return those that hold the most known genes."""
    rows = [cells for _, cells in islice(table.rows(), 200)]
    for at, cells in enumerate(rows[:20]):
        header = list(map(column_name, cells))
        twins = [[title, f"{title[:-1]}g"] for title in header if title.endswith("_tf") and f"{title[:-1]}g" in header]
        if twins:
            targets = {
                pair[1]: [row[header.index(pair[1])] for row in rows[at + 1 :] if len(row) >= len(header)]
                for pair in twins
            }
            return max(twins, key=lambda pair: genes.recognized(targets[pair[1]]))
    return None


def pairs_of_sets(label: str, sets: GeneSets, genes: GeneIndex, report: Report) -> pd.DataFrame:
    """Return the pairs of sets that are named after their regulators, such as `TP63 (human)` and `JUND_K562_hg19`."""
    whole, first = genes.match(sets.names), genes.match([re.split(r"[\s_(]", name)[0] for name in sets.names])
    regulators = np.array([one.key if one.key >= 0 else other.key for one, other in zip(whole, first, strict=True)])
    if lost := [sets.names[i] for i in np.flatnonzero(regulators < 0)]:
        if len(lost) == len(regulators):
            raise InputError(f"{label}: no set is named after a gene of this warehouse ({listing(lost, 3)}).")
        report.drop("in a set that is not named after a gene", lost, int(sets.sizes[regulators < 0].sum()))
    pairs = pd.DataFrame({"regulator": regulators[sets.sets], "target": sets.keys, "label": 1, "sign": 0})
    return pairs[(pairs.regulator >= 0) & (pairs.regulator != pairs.target)].drop_duplicates(ignore_index=True)


def read_regulations(source: Source, genes: GeneIndex, report: Report, *, admit: bool) -> pd.DataFrame:
    """Read distinct pairs of the keys `regulator` and `target`.

    `label` is 1, or 0 where a third column says so. `sign` is 1 for activation, -1 for repression, and 0 if unknown.
    """
    table = Table(source)
    widths = {len(trimmed(cells)) for _, cells in islice(table.rows(), 50)}
    if table.file and (table.file.suffix == ".gmt" or len(widths) > 5):
        return pairs_of_sets(str(source), read_gene_sets(str(source), genes, report, admit=admit), genes, report)
    pairs = read_pairs(table, genes, _tf_and_tg_columns(table, genes))
    report.read += len(pairs.first)
    rows, a, b = map_pairs(table, pairs.first, pairs.second, genes, report, admit=admit)
    labels = np.ones(len(pairs.first), int)
    for cells in islice(pairs.others.values(), 1):
        flags = list(map(label_number, cells))
        if set(flags) == {0, 1}:
            labels = np.array(flags, int)
    stated = next((pairs.others[title] for title in _SIGN_TITLES if title in pairs.others), [""] * len(labels))
    signs = pd.Series(stated).map({cell: _sign(cell) for cell in set(stated)}).to_numpy()
    found = pd.DataFrame({"regulator": a, "target": b, "label": labels[rows], "sign": signs[rows]})
    found = found.groupby(["regulator", "target"]).agg({"label": "max", "sign": "sum"}).reset_index()
    found["sign"] = found.sign.clip(-1, 1)
    report.merge("repeated pair", [], len(rows) - len(found))
    return found
