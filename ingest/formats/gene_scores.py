"""Hit lists, and tables with a score for each gene: MAGMA's, MAGeCK's, DESeq2's, limma's, edgeR's or any other."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.report import listing
from yeti_db.ingest.roles.identifiers import counts_rows
from yeti_db.ingest.text.lists import is_heading, read_names
from yeti_db.ingest.text.numerals import decimal_mark, is_number, is_text, to_numbers
from yeti_db.ingest.text.table import Row, Source, Table, filled, trimmed

BEST = {"low": "small values are good", "high": "large values are good", "far": "values far from 0 are good"}
_MOST_ROWS, _SAMPLE = 500_000, 300
_RAW_P = re.compile(r"(.* )?p( ?val(ue)?s?)?|p (joint|multi|snpwise \w+)")
_ADJUSTED_P = re.compile(r"(?<![^ ])(p ?adj\w*|adj\w* ?p( ?val\w*)?|fdr|fwer|q( ?val\w*)?|bonferroni|svalue)(?![^ ])")
_LOW_IS_GOOD = re.compile(r"(.* )?rank|(neg|pos) score|neg lfc")
_CHROMOSOME = re.compile(r"chr|chrom|chromosome( name)?|seqnames?")


@dataclass
class GeneScores:
    """Names of genes, with what a table says of each. Without `values` it is a plain list.

    `values` are as written in the column `title`, with NaN for a gap, and `best` is a key of `BEST`.
    """

    source: str
    names: list[str]
    values: Array | None = None
    title: str = ""
    best: str = "high"
    are_pvalues: bool = False
    chromosomes: Array | None = None


def _words(title: str) -> str:
    """Reduce a title to its words, so that `neg|p-value` is the same as R's `neg.p.value`."""
    return " ".join(re.findall(r"[^\W_]+", title.lower()))


def _is_pvalue(words: str) -> bool:
    return bool(_RAW_P.fullmatch(words) or _ADJUSTED_P.search(words)) and not re.search(r"log ?(10|2)?\b|logp", words)


def _usual_columns(titles: Sequence[str]) -> list[int]:
    """Find the columns that score the genes by default: MAGMA's Z, or the P values, or else adjusted ones."""
    pvalues = [i for i, title in enumerate(titles) if _is_pvalue(title)]
    raw = [i for i in pvalues if not _ADJUSTED_P.search(titles[i])]
    raw = [i for i in raw if titles[i].replace("wald ", "") not in titles or "wald " not in titles[i]]
    return [titles.index("zstat")] if "zstat" in titles else raw or pvalues


def _split_header(rows: list[Row], wanted: str | None) -> tuple[list[str], list[Row]]:
    """Find the header above the first row with numbers, or number the columns if there is none."""
    for at, (_, cells) in enumerate(rows[:50]):
        titles, below = [_words(cell) for cell in cells], [row for _, row in rows[at + 1 : at + 4]]
        if not (filled(cells) and below) or (cells[0].startswith("#") and not any(map(is_heading, cells))):
            continue
        width = max(len(trimmed(row)) for row in below)
        over_numbers = any(not is_text(cell) for cell in trimmed(below[0])[1:]) and not any(map(is_number, cells))
        named = _words(wanted) in titles if wanted else bool(_usual_columns(titles))
        if width > 1 and width - 1 <= len(trimmed(cells)) and (over_numbers or (named and filled(cells) > 1)):
            header = [cell.strip() for cell in trimmed(cells)]
            untitled = [""] * (width - len(header))  # R gives the row names no title
            return header + untitled if len(cells) >= width and is_text(below[0][-1]) else untitled + header, rows[
                at + 1 :
            ]
    return [str(i + 1) for i in range(max(len(trimmed(cells)) for _, cells in rows))], rows


def _gene_column(header: list[str], columns: list[list[str]], scored: list[int], genes: GeneIndex) -> int:
    """Choose the column with the most known genes. Numbers count only in the first column or under a gene's title."""

    def known(i: int) -> int:
        cells = columns[i][:: len(columns[i]) // _SAMPLE + 1]
        numbered = not any(map(is_text, cells))
        if i in scored or (numbered and not is_heading(header[i]) and (i or header[i] not in ("", "1"))):
            return -1
        return -1 if numbered and counts_rows(columns[i]) else genes.recognized(list(set(cells)))

    return max(range(len(header)), key=known)


def _chosen_columns(table: Table, header: list[str], columns: list[list[str]], wanted: str | None) -> list[int]:
    titles = [_words(title) for title in header]
    if wanted is not None:
        if not (found := [i for i, title in enumerate(titles) if title and title == _words(wanted)]):
            raise table.error(f"it has no column {wanted!r}; there are: {listing(header, 20)}.")
        return found[:1]
    usual = _usual_columns(titles)
    if len(usual) > 1 and sorted(titles[i][:4] for i in usual) != ["neg ", "pos "]:
        raise table.error(f"choose a column with --score, such as: {listing([header[i] for i in usual], 8)}.")
    starts = [[cell for cell in column[:_SAMPLE] if cell] for column in columns]
    numeric = [i for i, cells in enumerate(starts) if any(map(is_number, cells)) and not any(map(is_text, cells))]
    fractional = [i for i in numeric if any(is_number(cell) and not cell.isdecimal() for cell in starts[i])]
    return usual or (fractional if len(fractional) == 1 and len(columns) > 1 else [])


def _numbers(table: Table, title: str, cells: list[str], lines: list[int]) -> Array:
    try:
        return to_numbers(cells, decimal_mark(cells, table.delimiter))
    except InputError as error:
        raise table.error(f"column {title}: {str(error).removesuffix(', or give --decimal')}.") from None
    except ValueError as error:
        row = next((i for i, cell in enumerate(cells) if is_text(cell) or cell == str(error)), 0)
        raise table.error(f"column {title}: {cells[row][:40]!r} is not a number.", lines[row]) from None


def read_gene_scores(source: Source, genes: GeneIndex, score: str | None = None) -> GeneScores:
    """Read a list or a table of genes. `score` names a column; else the table's usual one is taken, if it has one."""
    indexed = isinstance(source, pd.DataFrame) and (source.index.dtype.kind not in "iuf" or source.index.name)
    table = Table(source.reset_index(allow_duplicates=True) if isinstance(source, pd.DataFrame) and indexed else source)
    rows = list(islice(table.rows(), _MOST_ROWS + 1))
    if not 0 < len(rows) <= _MOST_ROWS:
        raise table.error(f"expected a row for each gene, up to {_MOST_ROWS:,}.")
    header, rows = _split_header(rows, score)
    rows = [row for row in rows if not row[1][0].startswith("#")]
    columns = [[cells[i].strip() if i < len(cells) else "" for _, cells in rows] for i in range(len(header))]
    if not (scored := _chosen_columns(table, header, columns, score)):
        if header[0] == "1" or len(header) == 1:
            return GeneScores(str(table), read_names(source))
        return GeneScores(str(table), columns[_gene_column(header, columns, [], genes)])
    for line, cells in rows:
        if len(trimmed(cells)) > len(header):
            raise table.error(f"{len(trimmed(cells))} cells under a header of {len(header)}.", line)
    lines, titles = [line for line, _ in rows], [_words(title) for title in header]
    values = np.fmin.reduce([_numbers(table, header[i], columns[i], lines) for i in scored])
    title = ("the smaller of " if scored[1:] else "") + " and ".join(header[i] for i in scored)
    # A column with a name like P's that leaves the range of probabilities holds something else, such as -log P.
    are_pvalues = _is_pvalue(titles[scored[0]]) and not ((values < 0) | (values > 1)).any()
    best = "low" if are_pvalues or _LOW_IS_GOOD.fullmatch(titles[scored[0]]) else "high"
    names = columns[_gene_column(header, columns, scored, genes)]
    placed = next((columns[i] for i, words in enumerate(titles) if _CHROMOSOME.fullmatch(words)), None)
    chromosomes = np.array([cell.upper().removeprefix("CHR") for cell in placed]) if placed else None
    return GeneScores(str(table), names, values, title, best, are_pvalues, chromosomes)
