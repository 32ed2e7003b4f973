"""Interaction databases as published: BioGRID TAB2 and TAB3, PSI-MITAB 2.5 to 2.7, and CORUM."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations, islice

from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.report import Report
from yeti_db.ingest.text.table import Row, Table, column_name

_INTERACTOR = re.compile(
    r'(?:^|\|)(entrez ?gene(?:/locuslink)?|uniprot[^:|]*|ensembl[^:|]*|refseq):"?([^|("]+)', re.IGNORECASE
)
_GENE_NAME = re.compile(r'(?:^|\|)[^:|]+:"?([^|("]+)"?\(gene name\)')
_TAXA = {"human": "9606", "mouse": "10090", "rat": "10116"}


@dataclass
class Records:
    """Two interactors, their taxon (blank if they differ), and the experiments behind each record."""

    first: list[str] = field(default_factory=list)
    second: list[str] = field(default_factory=list)
    taxa: list[str] = field(default_factory=list)
    experiments: list[tuple[int, ...]] = field(default_factory=list)
    _texts: dict[str, str] = field(default_factory=dict)
    _numbers: dict[object, tuple[int]] = field(default_factory=dict)

    def add(self, a: str, b: str, taxon: str, experiments: list[object]) -> None:
        texts, numbers = self._texts, self._numbers  # one object for each distinct value, to spare memory
        self.first.append(texts.setdefault(a, a))
        self.second.append(texts.setdefault(b, b))
        self.taxa.append(texts.setdefault(taxon, taxon))
        found = [numbers.setdefault(experiment, (len(numbers),)) for experiment in experiments]
        self.experiments.append(found[0] if len(found) == 1 else sum(found, ()))

    def keep_taxon(self, genes: GeneIndex, report: Report) -> None:
        """Keep the records of one species: that of the gene table, else the commonest."""
        taxon = genes.taxon or next((name for name, _ in Counter(self.taxa).most_common() if name), "")
        keep = [found == taxon for found in self.taxa]
        report.drop(
            "another species", [f"{a} {b}" for a, b, k in zip(self.first, self.second, keep, strict=True) if not k]
        )
        report.decisions["taxon"] = taxon
        self.first, self.second = (
            [v for v, k in zip(side, keep, strict=True) if k] for side in (self.first, self.second)
        )
        self.experiments = [found for found, k in zip(self.experiments, keep, strict=True) if k]


def curated_format(table: Table) -> str | None:
    for _, cells in islice(table.rows(), 50):
        names = set(map(column_name, cells))
        if {"entrez_gene_interactor_a", "experimental_system"} <= names:
            return "BioGRID"
        if "organism" in names and any(name.startswith("subunits") for name in names):
            return "CORUM"
        if len(cells) >= 15 and (cells[9].startswith("taxid:") or "taxid_interactor_a" in names):
            return "MITAB"
    return None


def _whole(table: Table, rows: Iterator[Row], width: int) -> Iterator[list[str]]:
    for line, cells in rows:
        if len(cells) < width:
            raise table.error(f"{len(cells)} columns where {width} are expected; is the file cut off?", line)
        yield cells


def _under_header(table: Table, marker: str) -> tuple[list[str], Iterator[list[str]]]:
    rows = table.rows()
    header = next(names for _, cells in rows if marker in (names := list(map(column_name, cells))))
    return header, _whole(table, rows, len(header) - header.count(""))


def _place(table: Table, header: list[str], *names: str) -> int:
    for name in names:
        if name in header:
            return header.index(name)
    raise table.error(f"the header has no column {names[0].replace('_', ' ')!r}.")


def _read_biogrid(table: Table, genes: GeneIndex, report: Report) -> Records:
    """Read BioGRID's records. An experiment is one experimental system in one publication."""
    header, rows = _under_header(table, "experimental_system")
    named = "official_symbol" if genes.bare else "entrez_gene"
    a, b = (_place(table, header, f"{named}_interactor_{end}") for end in "ab")
    taxon_a, taxon_b = (
        _place(table, header, f"organism_id_interactor_{end}", f"organism_interactor_{end}") for end in "ab"
    )
    system, paper = header.index("experimental_system"), _place(table, header, "publication_source", "pubmed_id")
    records = Records()
    for cells in rows:
        records.add(
            cells[a], cells[b], cells[taxon_a] * (cells[taxon_a] == cells[taxon_b]), [(cells[paper], cells[system])]
        )
    report.read = len(records.first)
    return records


@lru_cache(maxsize=4096)
def _taxon(cell: str) -> str:
    return found[1] if (found := re.match(r"taxid:(-?\d+)", cell)) else ""


def _read_mitab(table: Table, genes: GeneIndex, report: Report) -> Records:
    """Read PSI-MITAB records.

    An experiment is one detection method in one publication; a clustered row has one for each publication.
    """
    records, negated = Records(), []
    interactors: dict[str, tuple[str, str]] = {}
    rows = (row for row in table.rows() if not row[1][0].startswith("#") and ":" in "".join(row[1][:2]))
    for cells in _whole(table, rows, 15):
        report.read += 1
        if len(cells) > 35 and cells[35].strip().lower() == "true":
            negated.append(f"{cells[0]} {cells[1]}")
            continue
        for i in (0, 1):
            if cells[i] not in interactors:
                found, name = _INTERACTOR.search(cells[i]), _GENE_NAME.search(f"{cells[i + 4]}|{cells[i + 2]}")
                interactors[cells[i]] = (found[2] if found else cells[i], name[1] if name else "")
        papers = re.findall(r"pubmed:(\w+)", cells[8]) or [cells[8]]
        method = re.findall(r"MI:\d+", cells[6])[:1] if len(papers) == 1 else []
        taxon = _taxon(cells[9])
        records.add(cells[0], cells[1], taxon * (taxon == _taxon(cells[10])), [(paper, *method) for paper in papers])
    report.drop("negative record", negated)
    # The accession if the gene table knows it, else the gene name that the record gives.
    known = genes.match([accession for accession, _ in interactors.values()])
    best = {
        cell: accession if match.key >= 0 or not name else name
        for (cell, (accession, name)), match in zip(interactors.items(), known, strict=True)
    }
    records.first, records.second = [best[c] for c in records.first], [best[c] for c in records.second]
    return records


def _read_corum(table: Table, genes: GeneIndex, report: Report) -> Records:
    """Read CORUM's complexes. Each two subunits of a complex are a record, and the complex is their experiment."""
    header, rows = _under_header(table, "organism")
    by_name = ["subunits(gene_name)", "subunits_gene_name"]
    column = _place(table, header, *([] if genes.bare else ["subunits(entrez_ids)"]), *by_name)
    records, lone = Records(), []
    for number, cells in enumerate(rows):
        organism = cells[header.index("organism")].strip().lower()
        subunits = dict.fromkeys(name.strip() for name in cells[column].split(";") if name.strip())
        if len(subunits) < 2:
            lone.append(cells[1])
        for a, b in combinations(subunits, 2):
            records.add(a, b, _TAXA.get(organism, organism), [number])
    report.drop("a complex of one gene", lone)
    report.read = len(records.first) + len(lone)
    return records


def read_curated(table: Table, layout: str, genes: GeneIndex, report: Report) -> Records:
    records = {"BioGRID": _read_biogrid, "MITAB": _read_mitab, "CORUM": _read_corum}[layout](table, genes, report)
    records.keep_taxon(genes, report)
    return records
