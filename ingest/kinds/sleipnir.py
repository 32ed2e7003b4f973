"""Sleipnir's DAT, DAB, QDAB and QUANT files. Their bins are right-closed, as Sleipnir has them."""

import re
from collections.abc import Iterator
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest import limits
from yeti_db.ingest.entries import InteractionsEntry
from yeti_db.ingest.kinds.datasets import add_dataset, add_pairs
from yeti_db.ingest.names.mapping import map_names, map_pairs
from yeti_db.ingest.report import Report
from yeti_db.ingest.text.files import InputFile
from yeti_db.ingest.text.lists import Pairs
from yeti_db.parallel import spans
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import insert


def _checked_edges(file: InputFile, edges: Array) -> Array:
    if not 2 <= len(edges) <= 254 or not (np.diff(edges) > 0).all():
        raise file.error("expected 2 to 254 ascending bin edges.")
    return edges


def read_quant(path: str) -> Array:
    file = InputFile(path)
    try:
        return _checked_edges(file, np.array("".join(file.lines()).split(), dtype=np.float32))
    except ValueError:
        raise file.error("expected a QUANT file: one line of 2 to 254 ascending bin edges.") from None


def quantize(values: Array, edges: Array) -> Array:
    """Turn values into states.

    K edges give K bins, the last edge being a dummy. A value that is not finite is missing.
    """
    states = np.searchsorted(edges[:-1], values.astype(np.float32), side="left") + 1
    return np.where(np.isfinite(values), states, 0).astype(np.uint8)


def _gene_header(file: InputFile, stream: IO[bytes]) -> tuple[list[str], int]:
    """Read the genes of a DAB's header, and say how many bytes follow them."""
    count = int.from_bytes(stream.read(4), "little")
    if not 2 <= count <= limits.TRIANGLE_GENES:
        raise file.error(f"not a DAB of 2 to {limits.TRIANGLE_GENES:,} genes: its header says {count:,}.")
    names, used = [], 4
    for _ in range(count):
        name = b""
        while (unit := stream.read(2)) != b"\0\0":
            if len(unit) < 2 or len(name) > 1000:
                raise file.error("cut off or damaged in its list of genes.")
            name += unit
        names.append(name.decode("utf-16-be", errors="replace"))
        used += len(name) + 2
    return names, file.size - used


def _expect(file: InputFile, found: int, needed: int) -> None:
    if found != needed:
        raise file.error(f"cut off or damaged: its genes call for {needed:,} bytes of values, but it has {found:,}.")


def _float_rows(file: InputFile, stream: IO[bytes], count: int, size: int) -> Iterator[Array]:
    _expect(file, size, 2 * count * (count - 1))
    return (np.frombuffer(stream.read(4 * later), "<f4") for later in range(count - 1, 0, -1))


def _qdab_rows(stream: IO[bytes], count: int, bins: int) -> Iterator[Array]:
    width = bins.bit_length()
    bits = np.empty(0, np.uint8)
    for later in range(count - 1, 0, -1):
        more = stream.read(max(0, -((len(bits) - later * width) // 8)))
        bits = np.append(bits, np.unpackbits(np.frombuffer(more, np.uint8)))
        found = bits[: later * width].reshape(later, width) @ (1 << np.arange(width)[::-1])
        bits = bits[later * width :]
        yield np.where(found < bins, found + 1, 0).astype(np.uint8)


def dab_pairs(file: InputFile) -> Pairs:
    """Return the pairs of a DAB that have a value, as if they were the lines of a DAT."""
    pairs = Pairs(file.error, file, [], [], [], {"3": []}, headed=False)
    with file.binary() as stream:
        names, size = _gene_header(file, stream)
        for i, row in enumerate(_float_rows(file, stream, len(names), size)):
            (later,) = np.nonzero(np.isfinite(row))
            codes, values = pd.factorize(row[later])
            texts = [f"{value:g}" for value in values]
            pairs.first += [names[i]] * len(later)
            pairs.second += [names[i + 1 + j] for j in later]
            pairs.others["3"] += [texts[code] for code in codes]
    pairs.lines = [0] * len(pairs.first)
    return pairs


def distinct_pairs(pairs: Pairs, values: Array, genes: GeneIndex, report: Report) -> tuple[Array, Array, Array]:
    """Return the keys a < b and the value of each pair, in order. A pair listed with two values is an error."""
    report.read += len(values)
    rows, a, b = map_pairs(pairs.source, pairs.first, pairs.second, genes, report)
    a, b, values = np.minimum(a, b), np.maximum(a, b), values[rows]
    _, first, same = np.unique(a.astype(np.int64) << 32 | b, return_index=True, return_inverse=True)
    for clash in np.flatnonzero(values != values[first][same])[:1]:
        row, earlier = rows[clash], pairs.lines[rows[first[same[clash]]]]
        raise pairs.error(
            f"{pairs.first[row]} and {pairs.second[row]} have another value on line {earlier}.", pairs.lines[row]
        )
    repeats = rows[first[same] != np.arange(len(rows))]
    report.merge("repeated pair", [f"{pairs.first[i]} {pairs.second[i]}" for i in repeats[:20]], len(repeats))
    return a[first], b[first], values[first]


def default_bin(entry: InteractionsEntry, state_counts: Array, report: Report) -> int | None:
    """Choose the bin of unlisted pairs, as Sleipnir's zeros file does.

    A dataset that lists only one bin above 0 says nothing without it.
    """
    bins, chosen = len(state_counts) - 1, entry.default_bin
    if chosen is not None and chosen >= bins:
        raise InputError(f"{entry.path}: the default bin must be below {bins}, its number of bins.")
    if chosen is None and not state_counts[1] and np.count_nonzero(state_counts[1:]) == 1:
        report.note("all listed pairs are in one bin, so the other pairs of its genes were put in bin 0.")
        chosen = 0
    report.decisions |= {"bins": bins, "default_bin": chosen}
    return chosen


def load_dat(
    con: Connection, input_id: int, entry: InteractionsEntry, pairs: Pairs, values: Array, genes: GeneIndex
) -> Report:
    report, edges = Report(decisions={"format": "DAT"}), read_quant(str(entry.quant))
    a, b, states = distinct_pairs(pairs, quantize(values, edges), genes, report)
    report.drop("no value", [], int((states == 0).sum()))
    if not states.any():
        raise pairs.error("no pair has a value.")
    default = default_bin(entry, np.bincount(states, minlength=len(edges) + 1), report)
    add_pairs(con, input_id, entry, (a[states > 0], b[states > 0], states[states > 0] - 1), len(edges), default)
    return report


def load_dab(con: Connection, input_id: int, entry: InteractionsEntry, file: InputFile, genes: GeneIndex) -> Report:
    """Load one of Sleipnir's binary files as a dataset.

    The report counts genes. Of two names for one gene, the first is kept.
    """
    report = Report(decisions={"format": file.suffix[1:].upper()})
    with file.binary() as stream:
        names, size = _gene_header(file, stream)
        if file.suffix == ".qdab":
            bins = int.from_bytes(stream.read(1))
            _expect(file, size, 1 + 4 * bins - (-len(names) * (len(names) - 1) // 2 * bins.bit_length() // 8))
            _checked_edges(file, np.frombuffer(stream.read(4 * bins), "<f4"))
            rows = _qdab_rows(stream, len(names), bins)
        elif entry.quant:
            edges = read_quant(entry.quant)
            bins, rows = len(edges), (quantize(row, edges) for row in _float_rows(file, stream, len(names), size))
        else:
            raise file.error(
                f"a DAB needs its bin edges: put {re.sub(r'(?i)[.]dab.*', '.quant', file.path.name)} beside it, "
                "or give --quant."
            )
        report.read = len(names)
        keys = map_names(file, names, genes, report, rows=True)
        kept = (keys >= 0) & ~pd.Series(keys).duplicated().to_numpy()
        report.merge("another name of a kept gene", [names[i] for i in np.flatnonzero((keys >= 0) & ~kept)])
        triangle = [row[kept[i + 1 :]] for i, row in enumerate(rows) if kept[i]]
    counts = sum((np.bincount(row, minlength=bins + 1) for row in triangle), np.zeros(bins + 1, int))
    if not counts[1:].any():
        raise file.error("no pair of this warehouse's genes has a value.")
    default = default_bin(entry, counts, report)
    add_dataset(con, input_id, entry, "triangle", keys[kept], bins)
    for block in spans(len(triangle), 4096):
        states = np.concatenate(triangle[block])
        states[states == 0] = 0 if default is None else default + 1
        lists = pa.LargeListArray.from_arrays(np.cumsum([0, *map(len, triangle[block])]), states)
        insert(
            con, "triangle_row", {"position": np.arange(block.start, block.stop), "states": lists}, dataset_id=input_id
        )
    return report
