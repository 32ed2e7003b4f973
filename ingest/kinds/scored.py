"""STRING and other scored networks as evidence, in four bins of confidence."""

import re

import numpy as np

from yeti_db.arrays import Array
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import InteractionsEntry
from yeti_db.ingest.formats.scored_links import CONFIDENCES, Links, read_links, read_protein_genes
from yeti_db.ingest.kinds.datasets import add_pairs
from yeti_db.ingest.names.mapping import map_pairs
from yeti_db.ingest.report import Report
from yeti_db.ingest.text.table import Table
from yeti_db.storage.database import Connection

_LOW_IS_STRONG = re.compile(r"(.*_)?(distance|dist|rank|fdr|p_?val(ue)?|q_?val(ue)?|p|padj)")


def quarters(scores: Array, title: str, report: Report) -> Array:
    """Give each score a confidence by the quarter that it is in. Distances, ranks and P values count down."""
    low = bool(_LOW_IS_STRONG.fullmatch(title))
    report.decisions["channels"] = f"{title}, in quarters; {'low' if low else 'high'} is strong"
    strengths = -scores if low else scores
    edges = np.quantile(strengths, [0.25, 0.5, 0.75], method="lower")
    return np.asarray(np.array(CONFIDENCES)[np.searchsorted(edges, strengths)])


def string_links(table: Table, entry: InteractionsEntry, genes: GeneIndex, report: Report) -> Links:
    """Read STRING's links, with genes in the place of its proteins if the entry has a table of those."""
    known = read_protein_genes(entry.proteins, genes) if entry.proteins else {}
    links = read_links(table, entry.channel, entry.columns, report)
    links.first, links.second = ([known.get(name, name) for name in names] for names in (links.first, links.second))
    sample = list(set(links.first[:: len(links.first) // 300 + 1]))
    if not genes.bare and re.match(r"\d+\.[A-Z]", sample[0]) and 2 * genes.recognized(sample) < len(sample):
        raise table.error(
            f"most of its proteins, such as {links.first[0]}, have no known gene. Put STRING's protein.info of this "
            "species beside it, or give --proteins."
        )
    return links


def store_links(
    con: Connection,
    input_id: int,
    entry: InteractionsEntry,
    table: Table,
    links: Links,
    genes: GeneIndex,
    report: Report,
) -> Report:
    """Store each pair with the bin of its best confidence. Other pairs of those genes are in bin 0."""
    rows, a, b = map_pairs(table, links.first, links.second, genes, report)
    keys, pair = np.unique(np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b), return_inverse=True)
    report.merge("another record of a pair", [], len(rows) - len(keys))
    bins = np.zeros(len(keys), np.uint8)
    np.maximum.at(bins, pair, np.searchsorted(CONFIDENCES, np.array(links.confidences)[rows], "right").astype(np.uint8))
    report.decisions["bins"] = "scores"
    add_pairs(con, input_id, entry, (keys >> 32, keys & 0xFFFFFFFF, bins), len(CONFIDENCES) + 1, 0)
    return report
