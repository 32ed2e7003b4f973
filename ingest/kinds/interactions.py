"""Interactions as evidence: by presence, or in five bins by the number of supporting experiments."""

import re
from fnmatch import fnmatch
from itertools import chain

import numpy as np

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import InteractionsEntry
from yeti_db.ingest.formats.curated import curated_format, read_curated
from yeti_db.ingest.formats.scored_links import Links, is_string
from yeti_db.ingest.kinds.datasets import add_pairs
from yeti_db.ingest.kinds.scored import quarters, store_links, string_links
from yeti_db.ingest.kinds.sleipnir import load_dab, load_dat
from yeti_db.ingest.names.mapping import map_pairs
from yeti_db.ingest.report import Report, listing
from yeti_db.ingest.text.files import InputFile
from yeti_db.ingest.text.lists import Pairs, read_pairs
from yeti_db.ingest.text.numerals import decimal_mark, is_number, is_text, to_number
from yeti_db.ingest.text.table import Table, column_name
from yeti_db.storage.database import Connection

MOST_SUPPORT = 4
_MEMBERS = {"9606": "*Homo_sapiens*", "10090": "*Mus_musculus*"}
"""The file for a taxon in BioGRID's archive of all organisms."""
_COUNT_COLUMN = re.compile(r"support|counts?|n|score|(?:n_|num_)?(?:experiments|publications|evidence)(?:_count)?")


def _numbers(pairs: Pairs, column: str, delimiter: str) -> Array:
    cells = pairs.others[column]
    distinct = set(cells)
    try:
        mark = decimal_mark(distinct, delimiter)
        values = {cell: to_number(cell, mark) for cell in distinct}
    except ValueError as fault:
        row = next((i for i, cell in enumerate(cells) if is_text(cell)), None)
        problem = f"{fault}." if row is None else f"{cells[row]!r} is not a number."
        raise pairs.error(f"column {column}: {problem}", None if row is None else pairs.lines[row]) from None
    return np.array([values[cell] for cell in cells])


def _listed_support(
    pairs: Pairs, entry: InteractionsEntry, delimiter: str, report: Report
) -> tuple[Array, list[tuple[int, ...]] | None]:
    """Return how many experiments each row stands for, or else which ones it names."""
    column = column_name(entry.support_column) if entry.support_column else None
    if column and column not in pairs.others:
        raise pairs.error(f"it has no column {column!r} beside the genes; there are: {listing(list(pairs.others))}.")
    papers = next((name for name in pairs.others if re.fullmatch(r"(pubmed|pmid)(_?id)?s?", name)), None)
    if entry.bins == "support" and papers and not column:
        numbers: dict[str, int] = {}
        report.decisions["support"] = f"distinct values of {papers}"
        cited = [re.findall(r"\d+", cell) or [f"row {i}"] for i, cell in enumerate(pairs.others[papers])]
        return np.ones(len(cited)), [tuple(numbers.setdefault(paper, len(numbers)) for paper in row) for row in cited]
    for name, cells in pairs.others.items():
        distinct = {cell.strip() for cell in set(cells)}
        flags = name in ("3", "label", "value", "weight", "interaction", "interacts") and distinct <= {
            "0",
            "1",
            "0.0",
            "1.0",
        }
        counts = (name == "3" or _COUNT_COLUMN.fullmatch(name)) and all(cell.isdigit() for cell in distinct)
        if not column and (flags or (counts and entry.bins == "support")):
            column = name
    report.decisions["support"] = f"column {column}" if column else "rows"
    if column:
        support = _numbers(pairs, column, delimiter)
        for row in np.flatnonzero(~(support >= 0) | (support != np.floor(support)))[:1]:
            raise pairs.error(f"{pairs.others[column][row]!r} is not a number of experiments.", pairs.lines[row])
        return support, None
    scored = [name for name, cells in pairs.others.items() if any(map(is_number, cells[:50]))]
    if scored[:1] == ["3"] and not entry.bins:
        raise pairs.error(
            "the third column holds scores. Give --channel 3 to bin them in quarters, their bin edges with --quant, "
            "or --bins presence to ignore them."
        )
    if scored and pairs.headed and entry.bins is None:
        report.note(f"every row counts as an interaction; the columns {listing(scored, 3)} were not used.")
    return np.ones(len(pairs.first)), None


def _scored_links(pairs: Pairs, channels: list[str], delimiter: str, report: Report) -> Links:
    """Take the confidence of each pair from the one column that `channels` names."""
    if len(channels) > 1 or (column := column_name(channels[0])) not in pairs.others:
        raise pairs.error(f"--channel must name one of its columns of scores: {listing(list(pairs.others), 10)}.")
    scores = _numbers(pairs, column, delimiter)
    for row in np.flatnonzero(np.isnan(scores))[:1]:
        raise pairs.error(f"the pair has no score under {column}.", pairs.lines[row])
    report.read = len(scores)
    return Links(pairs.first, pairs.second, quarters(scores, column, report).tolist())


def _support(pair: Array, counts: Array, experiments: list[tuple[int, ...]] | None) -> Array:
    """Count each pair's distinct experiments if rows name them, and else sum its rows' counts."""
    if experiments is None:
        return np.bincount(pair, counts)
    named = np.fromiter(chain.from_iterable(experiments), np.int64)
    owners = np.repeat(pair, np.fromiter(map(len, experiments), np.int64))
    return np.bincount(np.unique(owners << 32 | named) >> 32)


def _refuse(entry: InteractionsEntry, what: str, *options: str) -> None:
    entry.refuse(options, f"{entry.path if isinstance(entry.path, str) else entry.name}: {{}} has no effect on {what}.")


def load_interactions(con: Connection, input_id: int, entry: InteractionsEntry, genes: GeneIndex) -> Report:
    """Load interactions. A pair with no record is in bin 0 if both genes have some here, and otherwise missing."""
    if isinstance(entry.path, str):
        member = entry.member or (_MEMBERS.get(genes.taxon or "9606") if "BIOGRID" in entry.path.upper() else None)
        file = InputFile(entry.path, member=member, streamed=True)
        if not file.member:
            _refuse(entry, "a file that is not a zip archive", "member")
        elif entry.member and not fnmatch(file.member, entry.member):
            raise file.error(f"--member {entry.member!r} does not match its one file, {file.member}.")
        if file.suffix in (".dab", ".qdab"):
            _refuse(entry, "a DAB or QDAB", "bins", "columns", "support_column", "channel", "proteins")
            if file.suffix == ".qdab":
                _refuse(entry, "a QDAB, which holds its own bin edges", "quant")
            return load_dab(con, input_id, entry, file, genes)
        table = Table(file)
    else:
        _refuse(entry, "a data frame", "member")
        table = Table(entry.path)
    layout = curated_format(table)
    if layout:
        _refuse(entry, f"a {layout} file", "columns", "support_column", "quant", "default_bin", "channel")
    elif not entry.quant:
        _refuse(entry, "a list of pairs without --quant", "default_bin")
    if not (layout or entry.bins or entry.quant or entry.support_column) and is_string(table):
        report = Report(decisions={"format": "STRING"})
        return store_links(con, input_id, entry, table, string_links(table, entry, genes, report), genes, report)
    _refuse(entry, "a file that is not read as STRING's", "proteins")
    report = Report(decisions={"format": layout or "pair list"})
    experiments: list[tuple[int, ...]] | None
    if layout:
        records = read_curated(table, layout, genes, report)
        first, second, experiments, counts = (
            records.first,
            records.second,
            records.experiments,
            np.ones(len(records.first)),
        )
    else:
        pairs = read_pairs(table, genes, entry.columns)
        if entry.channel:
            links = _scored_links(pairs, entry.channel, table.delimiter, report)
            return store_links(con, input_id, entry, table, links, genes, report)
        if entry.quant:
            if not pairs.others:
                raise table.error("bin edges were given, but there is no third column of scores.")
            return load_dat(
                con, input_id, entry, pairs, _numbers(pairs, next(iter(pairs.others)), table.delimiter), genes
            )
        first, second, report.read = pairs.first, pairs.second, len(pairs.first)
        counts, experiments = _listed_support(pairs, entry, table.delimiter, report)

    rows, a, b = map_pairs(table, first, second, genes, report)
    keys, firsts, pair = np.unique(
        np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b), return_index=True, return_inverse=True
    )
    repeats = rows[firsts[pair] != np.arange(len(rows))]
    report.merge("another record of a pair", [f"{first[i]} {second[i]}" for i in repeats[:20]], len(repeats))
    support = _support(pair, counts[rows], experiments and [experiments[i] for i in rows])
    if not support.any():
        raise InputError(f"{table}: every pair has a support of 0.")
    graded = entry.bins == "support" or (entry.bins is None and (layout == "BioGRID" or bool(entry.support_column)))
    top = MOST_SUPPORT if graded else 1
    report.decisions["bins"] = "support" if graded else "presence"
    add_pairs(
        con, input_id, entry, (keys >> 32, keys & 0xFFFFFFFF, np.minimum(support, top).astype(np.uint8)), top + 1, 0
    )
    return report
