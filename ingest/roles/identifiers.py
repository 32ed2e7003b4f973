"""Where the genes are: on which axis, and in which column."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.matrix import Matrix
from yeti_db.ingest.report import Report
from yeti_db.ingest.roles.choices import Choices
from yeti_db.ingest.text.numerals import is_number
from yeti_db.ingest.text.titles import GENE_NAMES, SAMPLE_NAMES, titles_identifiers, words

_ACCESSION = re.compile(r"ENS[A-Z]*[GTP]\d{11}|[NX][MR]_\d{6}|ILMN_\d|FBgn\d|WBGene\d|AT[1-5]G\d{5}|\w+_at$")
"""Genes, transcripts and probes that can be told by their form, whether or not the warehouse knows them."""
_SHORT_CODE = re.compile(r"[A-Za-z]{1,2}[-_]?\d{1,2}")
"""Names such as C1, T3 and WT1, which many samples share with genes."""


def counts_rows(names: Sequence[str]) -> bool:
    """Tell whether the names are the numbers from 0 or 1 up, in any order."""
    if not all(name.isdecimal() for name in names):
        return False
    numbers = set(map(int, names))
    return min(numbers) <= 1 and max(numbers) - min(numbers) + 1 == len(numbers) == len(names)


def are_numbers(names: Sequence[str]) -> bool:
    """Tell whether the names are mostly numbers, which pass for Entrez IDs whatever they are."""
    some = [name for name in names[:: len(names) // 200 + 1] if name and name != "NA"]
    return 2 * sum(map(is_number, some)) > len(some)


def _share_of_genes(names: Sequence[str], genes: GeneIndex, probes: Collection[str]) -> float:
    some = names[:: len(names) // 500 + 1]
    if not some or (len(names) > 3 and not probes and counts_rows(names) and not genes.bare):
        return 0
    distinct = list(set(some))
    telling = [name for name in distinct if genes.bare or not _SHORT_CODE.fullmatch(name)]
    by_form = sum(name in probes or bool(_ACCESSION.match(name)) for name in distinct)
    return max(genes.recognized(telling), by_form) / len(some)


def genes_in_columns(
    titles: list[str], names: dict[str, list[str]], genes: GeneIndex, probes: Collection[str], choices: Choices
) -> bool:
    """Tell whether the `titles` of the columns of numbers are genes, rather than one of the columns in `names`."""
    if choices.entry.genes_in:
        return choices.entry.genes_in == "columns"
    shares = {title: _share_of_genes(cells, genes, probes) for title, cells in names.items()}
    best = max(shares, key=shares.__getitem__)
    row_share, column_share = shares[best], _share_of_genes(titles, genes, probes)
    in_rows, in_columns = row_share * len(names[best]), column_share * len(titles)
    says_genes, says_samples = GENE_NAMES.search(words(best)), SAMPLE_NAMES.match(words(best))
    if not in_columns and not in_rows:
        return bool(says_samples and not says_genes)
    if column_share <= 0.1 or (says_genes and (row_share > 0.5 or in_columns < 5)):
        return False
    if column_share > 0.5 and not are_numbers(titles) and not says_genes:
        if says_samples or (are_numbers(names[best]) and row_share < 0.9):
            return True
        if min(row_share, column_share) > 0.8 and in_rows / 2 <= in_columns <= 2 * in_rows:
            raise choices.error("both its rows and its columns are named like genes. Give --genes-in rows or columns.")
    return in_columns > 2 * in_rows


def _contradicts(numbers: list[str], names: list[str], genes: GeneIndex) -> bool:
    """Tell whether `names` are genes, and other ones than the `numbers` would be as Entrez IDs."""
    as_ids, named = (np.array([match.key for match in genes.match(cells)]) for cells in (numbers, names))
    both = (as_ids >= 0) & (named >= 0)
    return bool(np.mean(named >= 0) > 0.1 and both.any() and np.mean(as_ids[both] == named[both]) < 0.5)


def gene_column(matrix: Matrix, genes: GeneIndex, probes: Collection[str], choices: Choices, report: Report) -> str:
    """Return the title of the column that names the most known genes or probes: the first, unless another is clearly
    better.

    Numbers are not taken for Entrez IDs if they count the rows, or if a column of gene names contradicts them.
    """
    if probes:
        return max(matrix.names, key=lambda title: sum(name in probes for name in matrix.names[title]))
    options = dict(list(matrix.names.items())[matrix.probes :])
    if not options and genes.bare:
        report.note("no platform was given, so the probes are taken as genes.")
        options = matrix.names
    if not options:
        accession = matrix.study.platform or "its GPL file"
        raise choices.error(
            f"its rows are probes. Give --platform {accession} to download the platform, or that file's path."
        )
    first, rows = next(iter(options)), len(matrix.values)
    some = {title: cells[:: rows // 2000 + 1] for title, cells in options.items()}
    worded = [title for title, cells in some.items() if not are_numbers(cells)]

    def may_name_genes(title: str) -> bool:
        if title in worded:
            return True
        if title != first and not titles_identifiers(title):
            return False  # positions and lengths
        if counts_rows(options[title]) and (rows > 10 or (worded and not GENE_NAMES.search(words(title)))):
            return genes.bare and len(options) == 1
        if genes.bare:
            return not worded or bool(words(title) and not re.match("unnamed|x$|index|row|n[or]$", words(title)))
        return "entrez" in words(title) or not any(_contradicts(some[title], some[other], genes) for other in worded)

    titles = list(filter(may_name_genes, options))
    if not titles:
        raise choices.error(
            "its rows are numbered, not named. Add a column of genes, or give --platform; if the numbers are "
            "Entrez IDs, give --id-column 1."
        )
    known = [genes.recognized(list(set(some[title]))) * (1.2 if title == titles[0] else 1) for title in titles]
    if max(known) < 0.1 * len(some[first]):  # with no known gene to go by, the names that tell the rows apart
        return max(titles, key=lambda title: 2 * len(set(some[title])) > len(some[title]))
    return titles[int(np.argmax(known))]
