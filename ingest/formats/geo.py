"""GEO's series matrices, DataSet SOFT files and platform tables. In all of them a lone CR is text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice

from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.genes.spellings import NO_NAME
from yeti_db.ingest.matrix import Matrix, Study, parse_matrix
from yeti_db.ingest.report import Report, listing
from yeti_db.ingest.text.files import InputFile
from yeti_db.ingest.text.table import Row, Table, column_name, filled, split_line, trimmed

SEVERAL = "///"
"""Stands for the gene of a probe that names several."""
_GENE_COLUMN = re.compile(
    r"entrez|gene_?id|^gene$|locuslink|symbol|gene_name|gene_assignment|ensembl|gb_acc|gb_list|refseq|^orf$"
)


class NoGenesError(InputError):
    """A sound GEO file that measures no genes, such as a miRNA array or a series matrix without values."""


def is_geo(file: InputFile) -> bool:
    return file.kind == "text" and bool(
        re.match(rb'(?:\xef\xbb\xbf)?\s*"?(?:!Series_|!Sample_|\^[A-Z]+ =)', file.head, re.IGNORECASE)
    )


def _sections(file: InputFile, marker: str) -> tuple[list[str], Iterator[Row] | None, str]:
    """Return the lines above the table that `marker` begins, the table's rows, and its delimiter.

    The rows must reach the end marker. A spreadsheet may have quoted the markers, or saved the file with other
    separators and line ends.
    """
    lines = enumerate(file.lines("\r" if b"\r" in file.head and b"\n" not in file.head else "\n"), 1)
    above: list[str] = []

    def rows(header: tuple[int, str], delimiter: str) -> Iterator[Row]:
        for number, line in chain([header], lines):
            if "!" in line[:3] and "_table_end" in line.lower():
                return
            if line.strip(f"{delimiter} \r\n"):
                yield number, split_line(line, delimiter)
        raise file.error("the table has no end marker, so the file is cut off. Download it again.")

    for _, line in lines:
        if re.match(rf'[\s"]*!(?:{marker})_table_begin', line, re.IGNORECASE):
            header = next((row for row in lines if row[1].strip()), (0, ""))
            delimiter = next((mark for mark in "\t;," if mark in header[1]), "\t")
            return above, rows(header, delimiter), delimiter
        above.append(line.rstrip("\r\n").replace("\r", " "))
    return above, None, "\t"


def _series_study(lines: list[list[str]], samples: list[str], report: Report) -> Study:
    fields: dict[str, list[str]] = defaultdict(list)
    labels: dict[str, dict[str, str]] = {sample: {} for sample in samples}
    ragged = []
    for key, *cells in filter(filled, lines):
        if not key.startswith("!") or (key.startswith("!Sample_") and len(cells) != len(samples)):
            ragged.append(key)
        elif key.startswith("!Sample_characteristics"):
            for sample, cell in zip(samples, cells, strict=True):
                name, colon, value = cell.partition(":")
                if cell.strip():  # cells shift where a sample lacks one, so each is keyed by its own text
                    labels[sample][name.strip() if colon else "characteristics"] = (value if colon else name).strip()
        elif key in ("!Sample_title", "!Sample_source_name_ch1"):
            for sample, cell in zip(samples, cells, strict=True):
                labels[sample]["title" if key.endswith("title") else "source"] = cell
        else:
            fields[key] += trimmed(cells)
    if ragged:
        report.note(f"ragged or wrapped metadata lines were not used: {listing(ragged, 3)}.")
    return Study(
        title=" ".join(fields["!Series_title"]) or None,
        summary=" ".join(fields["!Series_summary"]) or None,
        accession=" ".join(fields["!Series_geo_accession"]) or None,
        details={"pubmed": fields["!Series_pubmed_id"], "design": " ".join(fields["!Series_overall_design"])},
        labels=labels,
    )


def _dataset_study(lines: list[list[str]], delimiter: str) -> Study:
    fields: dict[str, str] = {}
    labels: dict[str, dict[str, str]] = defaultdict(dict)
    for cells in lines:
        key, _, value = delimiter.join(trimmed(cells)).partition(" = ")
        fields[key] = value = value.strip()
        if key == "!subset_type":
            for sample in fields.get("!subset_sample_id", "").split(","):
                labels[sample][value] = fields.get("!subset_description", "")
    details = {
        "pubmed": fields.get("!dataset_pubmed_id", "").split(),
        "series": fields.get("!dataset_reference_series"),
    }
    return Study(
        fields.get("!dataset_title"),
        fields.get("!dataset_description"),
        fields.get("^DATASET"),
        details=details,
        labels=labels,
    )


def _platform_in(lines: list[str]) -> str | None:
    for key in ("!sample_platform_id", "!dataset_platform ", "!series_platform_id"):
        named = {
            found for line in lines if line.lower().lstrip('"').startswith(key) for found in re.findall(r"GPL\d+", line)
        }
        if len(named) == 1:
            return str(named.pop())
    return None


def platform_of(file: InputFile) -> str | None:
    """Return the platform that a series matrix or DataSet was measured on, unless it has no values to map."""
    if not is_geo(file):
        return None
    above, rows, _ = _sections(file, "[a-z_]+")
    return _platform_in(above) if rows and len(list(islice(rows, 2))) == 2 else None


def read_geo(file: InputFile, report: Report, decimal: str | None) -> Matrix:
    above, rows, delimiter = _sections(file, "series_matrix|dataset")
    series = not file.head.lstrip(b'\xef\xbb\xbf "\r\n').startswith(b"^")
    if rows is None:
        raise file.error(
            "it has no line !series_matrix_table_begin, so it is cut off or edited. Download it again."
            if series
            else "this SOFT file holds no DataSet table. Give a series matrix or a GDS file; a GPL goes in --platform."
        )
    header, first = next(rows, None), next(rows, None)
    if not (header and first):
        raise NoGenesError(
            f"{file}: GEO has no values in this series matrix, as is usual for RNA-seq. "
            "Give the series' supplementary count table, or its SRP accession for recount3."
        )
    keep = [i for i, cell in enumerate(header[1]) if series or i < 2 or cell.startswith("GSM")]
    body: Iterator[Row] = chain([header, first], rows)
    if len(keep) < len(header[1]):  # the full form has annotation columns
        body = ((line, [cells[i] for i in keep if i < len(cells)]) for line, cells in body)
    table = Table(file)
    table.delimiter = delimiter
    matrix = parse_matrix(table, body, report, decimal)
    fields = [split_line(line, delimiter) for line in above]
    matrix.study = _series_study(fields, matrix.columns, report) if series else _dataset_study(fields, delimiter)
    matrix.study.platform = _platform_in(above)
    matrix.genes_in_rows = matrix.probes = True
    report.decisions["format"] = "GEO series matrix" if series else "GEO DataSet"
    return matrix


def one_gene(cell: str) -> str:
    """Return the gene of a cell such as `A /// A`: blank for none, and `SEVERAL` for more than one."""
    parts = [part.split(" // ") for part in cell.split("///")]  # gene_assignment: transcript // symbol // ...
    names = {(part[1] if len(part) > 1 else part[0]).strip() for part in parts}
    names = {name for name in names if name.upper() not in NO_NAME and not name.startswith("--")}
    return SEVERAL if len(names) > 1 else names.pop() if names else ""


def _gene_columns(header: list[str]) -> list[int]:
    return [i for i, cell in enumerate(header) if _GENE_COLUMN.search(column_name(cell))]


def _names_genes(title: str, names: list[str], genes: GeneIndex) -> bool:
    """Tell whether a platform's column names any gene that a load would keep. Without a gene table, its title tells."""
    if genes.bare:
        return "mirna" not in title
    return any(not found.problem for found in genes.match(list(set(names) - {"", SEVERAL})))


def read_platform(path: str, expected: str | None, genes: GeneIndex, report: Report) -> dict[str, str]:
    """Read the gene of each probe, from a GPL file or any table of probes and genes. Every column is text."""
    file = InputFile(path)
    above, rows = _sections(file, "platform")[:2] if is_geo(file) else ([], None)
    named = {
        found
        for line in above
        if re.match(r'"?(?:\^PLATFORM|!Annotation_platform =)', line)
        for found in re.findall(r"GPL\d+", line)
    }
    if expected and named and expected not in named:
        raise file.error(f"this is {listing(sorted(named))}, but the data are from {expected}.")
    if rows is None and above:
        raise (NoGenesError if named else InputError)(f"{file}: this GEO file holds no platform table.")
    rows = rows or (row for row in Table(file).rows() if not row[1][0].startswith("#") and len(row[1]) > 1)
    start = list(islice(rows, 20))
    titled = (at for at, (_, cells) in enumerate(start) if filled(cells) > 1 and _gene_columns(cells))
    at = next(titled, None)
    header = [column_name(cell) for cell in trimmed(start[at or 0][1])] if start else []
    probe = next((i for i, name in enumerate(header) if re.fullmatch(r"id(_ref)?|probe_?(set)?_?(id)?", name)), 0)
    wanted = [i for i in _gene_columns(header) if i != probe] or [1 - probe] * (len(header) == 2)
    rows = chain(start[at + 1 :] if at is not None else start, rows)
    if not wanted:
        raise (NoGenesError if above else InputError)(
            f"{file}: expected probes and a column of gene IDs or symbols; the columns are: {listing(header, 12)}."
        )
    kept = [[cells[i] if i < len(cells) else "" for i in (probe, *wanted)] for _, cells in rows]
    if not kept:
        raise file.error("the platform table has no rows.")
    probes, *columns = zip(*kept, strict=True)
    options = [[one_gene(cell) for cell in column] for column in columns]

    def worth(k: int) -> float:
        name = header[wanted[k]]
        trust = 1.1 if re.search("entrez|gene_?id|^gene$", name) and not genes.bare else 1 if "symbol" in name else 0.8
        if "symbol" not in name and "uni" in name:
            trust = 0.1  # UniGene's numbers are not Entrez IDs
        return trust * (genes.recognized(options[k][:: len(probes) // 2000 + 1]) + 0.5)

    best = max(range(len(options)), key=worth)
    if above and not _names_genes(header[wanted[best]], options[best], genes):
        raise NoGenesError(
            f"{file}: the platform has no probes for the warehouse's genes; its column {header[wanted[best]]} holds "
            f"{listing(list(filter(None, options[best])), 3) or 'nothing'}. If those are transcripts of this species, "
            "add their ID map to the gene table."
        )
    report.decisions["platform_column"] = header[wanted[best]]
    found: dict[str, str] = {}
    for name, gene in zip(probes, options[best], strict=True):
        earlier = found.get(name.strip())
        found[name.strip()] = SEVERAL if earlier and gene and earlier != gene else gene or earlier or ""
    return found
