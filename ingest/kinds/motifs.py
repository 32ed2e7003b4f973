"""Transcription-factor evidence: for each gene, how often each motif occurs in its promoters."""

import math
import re
from collections import Counter
from itertools import islice

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.motifs import MOTIFS_AT_ONCE, WIDEST_MOTIF, count_sites
from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import MotifsEntry
from yeti_db.ingest.kinds.expression import FEWEST_GENES, Expression
from yeti_db.ingest.limits import FEWEST_SAMPLES
from yeti_db.ingest.matrix import Study
from yeti_db.ingest.names.mapping import map_names
from yeti_db.ingest.report import Report
from yeti_db.ingest.text.files import InputFile
from yeti_db.ingest.text.table import Row, Table, column_name
from yeti_db.progress import track

_LONGEST_PROMOTER = 10_000

Motif = tuple[str, str, Array]
"""ID, name, and counts of A, C, G and T by position."""


def _numbers(line: str) -> list[float]:
    return [float(word) for word in re.sub(r"^\s*[ACGTacgt]\b|[][|:]", " ", line).split()]


def _jaspar(text: str) -> list[Motif]:
    motifs = []
    for block in re.split(r"(?m)^>", text)[1:]:
        title, *rows = [line.strip() for line in block.split("\n") if line.strip()]
        if all(row[0].isalpha() for row in rows):  # rows that name their base may come in any order
            rows.sort(key=str.upper)
            if [row[0].upper() for row in rows] != list("ACGT"):
                raise ValueError(title)
        motifs.append((title.split()[0], title.split()[-1], np.array([_numbers(row) for row in rows]).T))
    return motifs


def _meme(text: str) -> list[Motif]:
    motifs = []
    for block in re.split(r"(?m)^MOTIF\s", text)[1:]:
        names = block.partition("\n")[0].split()
        settings, _, body = block.partition("letter-probability matrix")[2].partition("\n")
        rows = re.match(r"(?:\s*[\d.][^\n]*\n?)*", body)
        sites, width = (re.search(rf"\b{key}=\s*([\d.]+)", settings) for key in ("nsites", "w"))
        counts = np.array([_numbers(line) for line in rows[0].split("\n") if line.strip()] if rows else [])
        if width and len(counts) != int(width[1]):
            raise ValueError(names[0])
        motifs.append((names[0], names[:2][-1], counts * (float(sites[1]) if sites else 20)))
    return motifs


def _are_counts(counts: Array) -> bool:
    return counts.shape[1:] == (4,) and bool(((counts >= 0) & (counts < 1e15)).all())


def read_motifs(file: InputFile) -> list[Motif]:
    """Read every motif of a file in JASPAR or MEME format."""
    text = "".join(file.lines())
    try:
        motifs = _meme(text) if re.search(r"(?m)^MOTIF\s", text) else _jaspar(text)
    except ValueError, IndexError:
        motifs = []
    if not motifs or any(not _are_counts(counts) for _, _, counts in motifs):
        raise file.error("expected whole DNA motifs in JASPAR or MEME format, or FIMO's tab-separated output.")
    if wide := [motif for motif, _, counts in motifs if len(counts) > WIDEST_MOTIF]:
        raise file.error(f"the motif {wide[0]} is wider than the limit of {WIDEST_MOTIF} bases. Leave it out.")
    return motifs


def _read_promoters(path: str) -> tuple[list[str], list[str]]:
    file = InputFile(path)
    records = [block.partition("\n") for block in re.split(r"(?m)^>", "".join(file.lines()))[1:]]
    names = [(title.split() or [""])[0] for title, _, _ in records]
    sequences = ["".join(body.upper().split()) for _, _, body in records]
    if not records or any(re.search("[^ACGTURYKMSWBDHVN.-]", sequence) for sequence in sequences):
        raise file.error("expected DNA sequences in FASTA format, each named by its gene or transcript.")
    if max(map(len, sequences)) > _LONGEST_PROMOTER:
        raise file.error(f"a sequence is over {_LONGEST_PROMOTER:,} bases. Give promoters, 1 kb upstream of each gene.")
    return names, sequences


def scan(motifs: list[Motif], sequences: list[str], pvalue: float) -> Array:
    """Count sequences x motifs sites on both strands with P below `pvalue`, against a uniform background."""
    sites = np.zeros((len(sequences), len(motifs)), np.int32)
    batches = count_sites([counts for _, _, counts in motifs], sequences, pvalue)
    for numbers, found in track(batches, "Scanning promoters", math.ceil(len(motifs) / MOTIFS_AT_ONCE)):
        sites[:, numbers] = found
    return sites


def _fimo_header(table: Table) -> Row | None:
    for line, cells in islice(table.rows(), 20):
        header = [column_name(cell).replace("-", "").replace("p_value", "pvalue") for cell in cells]
        if {"sequence_name", "pvalue"} <= set(header):
            return line, header
    return None


def _read_fimo(
    table: Table, found: Row, pvalue: float, report: Report
) -> tuple[list[tuple[str, str]], list[str], Array]:
    top, header = found
    sequence, p = header.index("sequence_name"), header.index("pvalue")
    motif = header.index("motif_id") if "motif_id" in header else 0
    alias = header.index("motif_alt_id") if "motif_alt_id" in header else motif
    hits: Counter[tuple[str, str, str]] = Counter()
    weak = 0
    for line, cells in table.rows():
        if line <= top or cells[0].startswith("#"):
            continue
        try:
            strong = float(cells[p].replace(",", ".")) <= pvalue  # FIMO rounds P to three digits
            hits[cells[sequence].strip(), cells[motif].strip(), cells[alias].strip()] += strong
        except ValueError, IndexError:
            if "sequence_name" in map(column_name, cells):
                continue  # joined files repeat the header
            raise table.error("this row of FIMO's output has no P-value; is the file cut off?", line) from None
        weak += not strong
    if weak:
        report.note(f"{weak:,} sites with P above {pvalue:g} were not counted.")
    names, motifs = sorted({key[0] for key in hits}), sorted({key[1:] for key in hits})
    row, column = {name: i for i, name in enumerate(names)}, {motif: i for i, motif in enumerate(motifs)}
    table.check_size(len(names), len(motifs))
    counts = np.zeros((len(names), len(motifs)))
    for key, n in hits.items():
        counts[row[key[0]], column[key[1:]]] = n
    return motifs, names, counts


def read_motif_profiles(entry: MotifsEntry, genes: GeneIndex) -> Expression:
    """Count each motif's sites for each gene. A gene with several promoters has their mean."""
    report, file = Report(), InputFile(entry.path, streamed=True)
    if header := _fimo_header(table := Table(file)):
        entry.refuse(["promoters"], "{} has no effect on FIMO's output.")
        motifs, names, counts = _read_fimo(table, header, entry.pvalue, report)
    else:
        matrices = read_motifs(file)
        if not entry.promoters:
            raise file.error("motifs need sequences to scan: give --promoters, a FASTA of 1 kb upstream of each gene.")
        names, sequences = _read_promoters(entry.promoters)
        motifs, counts = [motif[:2] for motif in matrices], scan(matrices, sequences, entry.pvalue)
    if len(motifs) < FEWEST_SAMPLES:
        raise file.error(f"it has {len(motifs)} motifs; correlating motif profiles needs at least {FEWEST_SAMPLES}.")
    report.read = len(names)
    # UCSC writes NM_000014_up_1000_chr12_..., and bedtools TP53::chr17:... or TP53(-).
    keys = map_names(
        entry.promoters or entry.path, [re.split(r"_up_\d|::|\([+-]\)", name)[0] for name in names], genes, report
    )
    (rows,) = np.nonzero(keys >= 0)
    distinct, first, gene = np.unique(keys[rows], return_index=True, return_inverse=True)
    report.merge("promoters of one gene were averaged", [names[i] for i in np.delete(rows, first)])
    profiles = np.zeros((len(distinct), len(motifs)))
    np.add.at(profiles, gene, counts[rows] / np.bincount(gene)[gene, None])
    flat = np.ptp(profiles, axis=1) == 0
    report.drop("no site of any motif", [names[i] for i in rows[first[flat]]])
    if (~flat).sum() < FEWEST_GENES:
        raise InputError(
            f"{entry.path}: only {(~flat).sum()} genes have sites. Name each sequence by its gene or transcript."
        )
    factors = {
        motif: [m.detail for m in genes.match(re.sub(r"\(var.*", "", name).split("::")) if not m.problem]
        for motif, name in motifs
    }
    labels = {motif: {"name": name, "factors": " ".join(factors[motif])} for motif, name in motifs}
    report.decisions |= {"motifs": len(motifs), "sites": int(counts.sum())}
    return Expression(
        distinct[~flat], profiles[~flat], Study(samples=[motif for motif, _ in motifs], labels=labels), report
    )
