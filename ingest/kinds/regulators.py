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
from yeti_db.ingest.text.table import Source, Table, trimmed


def pairs_of_sets(label: str, sets: GeneSets, genes: GeneIndex, report: Report) -> pd.DataFrame:
    """Sets such as `TP63 (human)` and `JUND_K562_hg19` of one regulator are united."""
    whole, first = genes.match(sets.names), genes.match([re.split(r"[\s_(]", name)[0] for name in sets.names])
    regulators = np.array([one.key if one.key >= 0 else other.key for one, other in zip(whole, first, strict=True)])
    if lost := [sets.names[i] for i in np.flatnonzero(regulators < 0)]:
        if len(lost) == len(regulators):
            raise InputError(f"{label}: no set is named after a gene of this warehouse ({listing(lost, 3)}).")
        report.drop("in a set that is not named after a gene", lost, int(sets.sizes[regulators < 0].sum()))
    pairs = pd.DataFrame({"regulator": regulators[sets.sets], "target": sets.keys, "label": 1})
    return pairs[(pairs.regulator >= 0) & (pairs.regulator != pairs.target)].drop_duplicates(ignore_index=True)


def read_regulations(source: Source, genes: GeneIndex, report: Report, *, admit: bool) -> pd.DataFrame:
    """Distinct keys `regulator` and `target`, with `label` 1, or 0 where a third column says so."""
    table = Table(source)
    widths = {len(trimmed(cells)) for _, cells in islice(table.rows(), 50)}
    if table.file and (table.file.suffix == ".gmt" or len(widths) > 5):
        return pairs_of_sets(str(source), read_gene_sets(str(source), genes, report, admit=admit), genes, report)
    pairs = read_pairs(table, genes)
    report.read += len(pairs.first)
    rows, a, b = map_pairs(table, pairs.first, pairs.second, genes, report, admit=admit)
    labels = np.ones(len(pairs.first), int)
    for cells in islice(pairs.others.values(), 1):
        flags = list(map(label_number, cells))
        if set(flags) == {0, 1}:
            labels = np.array(flags, int)
    found = pd.DataFrame({"regulator": a, "target": b, "label": labels[rows]})
    found = found.groupby(["regulator", "target"]).max().reset_index()
    report.merge("repeated pair", [], len(rows) - len(found))
    return found
