"""The Gene Ontology (OBO) and its annotations (GAF), as contexts and negative terms."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.cooccurrence import membership
from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import OntologyEntry
from yeti_db.ingest.kinds.gene_sets import GeneSets, read_gene_sets, store_sets
from yeti_db.ingest.names.mapping import map_names
from yeti_db.ingest.report import Report, listing
from yeti_db.ingest.text.files import InputFile
from yeti_db.ingest.text.table import Table, filled
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, insert, run, visible_as_table

_TERM = re.compile(r"([A-Za-z]+)[:_](\d{4,})")
_LARGEST_CONTEXT, _MOST_CONTEXTS, _REDUNDANT = 200, 400, 0.5


@dataclass
class Ontology:
    """Current terms by ID. `successor` leads from a secondary or replaced ID to its term."""

    version: str = "unknown"
    names: dict[str, str] = field(default_factory=dict)
    namespaces: dict[str, str] = field(default_factory=dict)
    parents: list[tuple[str, str]] = field(default_factory=list)
    successor: dict[str, str] = field(default_factory=dict)

    def current(self, term: str) -> str | None:
        for _ in range(10):
            if term in self.names:
                return term
            term = self.successor.get(term, "")
        return None


def read_obo(path: str) -> Ontology:
    file, ontology = InputFile(path), Ontology()
    stanzas: list[dict[str, list[str]]] = []
    tags: dict[str, list[str]] = defaultdict(list)
    header = tags
    for line in file.lines():
        if line.startswith("["):
            tags = defaultdict(list)
            if line.strip() == "[Term]":
                stanzas.append(tags)
        else:
            tag, _, value = line.partition(":")
            if value := value.strip():
                tags[tag].append(value)
    ontology.version = (header["data-version"] or header["date"] or ["unknown"])[0]
    for tags in (stanza for stanza in stanzas if stanza["id"]):
        term = tags["id"][0].split()[0]
        ontology.successor |= {other.split()[0]: term for other in tags["alt_id"]}
        if tags["is_obsolete"] and tags["is_obsolete"][0].startswith("true"):
            ontology.successor[term] = (tags["replaced_by"] or ["none"])[0].split()[0]
            continue
        ontology.names[term] = (tags["name"] or [term])[0]
        ontology.namespaces[term] = (tags["namespace"] or ["biological_process"])[0].split()[0]
        part_of = [value[7:] for value in tags["relationship"] if value.startswith("part_of ")]
        ontology.parents += [(term, value.split()[0]) for value in tags["is_a"] + part_of]
    if not ontology.names:
        raise file.error("expected an ontology in OBO format, with [Term] stanzas.")
    return ontology


def _read_gaf(
    path: str, codes: set[str], ontology: Ontology, genes: GeneIndex, report: Report
) -> tuple[list[str], Array]:
    """Return the term and the gene of each annotation that counts."""
    file = InputFile(path)
    terms, objects, symbols = [], [], []
    lost: dict[str, list[str]] = defaultdict(list)
    date = "unknown"
    for number, line in enumerate(file.lines(), 1):
        if line.startswith("!") or not line.strip():
            if found := re.match(
                r"!\s*(?:go-version|date-generated|generated|created on):\s*(.+)", line, re.IGNORECASE
            ):
                date = found[1].strip()
            continue
        cells = line.rstrip("\n").split("\t")
        if len(cells) < 13 or ":" not in cells[4]:
            raise file.error(
                "expected GO annotations in GAF format, 15 or 17 tab-separated columns; is it cut off?", number
            )
        report.read += 1
        taxon = cells[12].partition("|")[0].rpartition(":")[2].strip()
        if "NOT" in cells[3].upper().split("|"):
            lost["negated"].append(cells[2])
        elif cells[6].upper() not in codes and "ALL" not in codes:
            lost["other evidence code"].append(cells[6])
        elif genes.taxon and taxon.isdigit() and taxon != genes.taxon and (genes.taxon, taxon) != ("4932", "559292"):
            lost["another taxon"].append(cells[12])
        elif term := ontology.current(cells[4].strip().upper()):
            terms.append(term)
            objects.append(cells[1])
            symbols.append(cells[2])
        else:
            lost["obsolete or unknown term"].append(cells[4])
    for reason, examples in lost.items():
        report.drop(reason, examples)
    report.decisions |= {"ontology_version": ontology.version, "annotation_date": date}
    if lost["obsolete or unknown term"]:
        report.note(
            f"some annotations are to terms that the ontology lacks; it is of {ontology.version}, they of {date}."
        )
    if not terms:
        raise file.error(f"no annotation is usable ({listing([reason for reason in lost if lost[reason]])}).")
    # The database's own ID first; the symbol where the gene table does not know that ID.
    by_id = genes.match(objects)
    names = [o if match.key >= 0 else s for o, s, match in zip(objects, symbols, by_id, strict=True)]
    keys = map_names(path, names, genes, report)
    return [term for term, key in zip(terms, keys, strict=True) if key >= 0], keys[keys >= 0]


def _listed_terms(path: str, ontology: Ontology, report: Report) -> set[str]:
    """Return the current terms that a file lists, by ID or by name, one on each row."""
    table = Table(path)
    by_name = {name.lower(): term for term, name in ontology.names.items()}
    terms: set[str] = set()
    missed: list[str] = []
    for _, cells in table.rows():
        whole = table.delimiter.join(cells).strip()
        ids = [f"{prefix.upper()}:{digits}" for prefix, digits in _TERM.findall(whole)]
        ids = ids if len(ids) == filled(cells) else ids[:1]  # a row of IDs alone, or a table's first
        found = [ontology.current(i) for i in ids] or [
            by_name.get(whole.lower()) or by_name.get(cells[0].strip().lower())
        ]
        terms.update(term for term in found if term)
        if terms or ids:  # lines above the first term are a title or a header
            missed += [text for text, term in zip(ids or [whole], found, strict=True) if not term]
    if not terms:
        raise table.error("expected a list of the ontology's terms, such as GO:0009615, one on each line.")
    if missed:
        report.note(
            f"{len(missed)} terms of {table.file and table.file.path.name} are obsolete or unknown: "
            f"{listing(missed, 3)}."
        )
    return terms


def _default_contexts(processes: GeneSets, fewest: int) -> Array:
    """Choose contexts from the largest specific term down, taking each term that has under half its genes in any one
    taken so far.
    """
    sizes = processes.sizes
    (candidates,) = np.nonzero((sizes >= fewest) & (sizes <= _LARGEST_CONTEXT))
    members = membership(processes.sets, processes.keys)[candidates]
    shared = (members @ members.T).toarray()
    taken: list[int] = []
    for i in np.argsort(-sizes[candidates], kind="stable"):
        if len(taken) < _MOST_CONTEXTS and shared[i, taken].max(initial=0) < _REDUNDANT * shared[i, i]:
            taken.append(int(i))
    return np.isin(np.arange(len(sizes)), candidates[taken])


def _is_gmt(path: str) -> bool:
    table = Table(path)
    rows = [cells for _, cells in islice(table.rows(), 50)]
    listed = any(_TERM.fullmatch(cells[0].strip()) for cells in rows)
    return bool(table.file and table.file.suffix == ".gmt") or (
        not listed and sum(filled(c) > 4 for c in rows) > len(rows) / 2
    )


def store_terms(
    con: Connection, input_id: int, entry: OntologyEntry, ontology: Ontology, genes: GeneIndex, report: Report
) -> None:
    """Read the annotations, and fill `term` and `term_gene` with them propagated over the ontology."""
    codes = {code.upper() for code in entry.evidence_codes}
    annotations = [_read_gaf(path, codes, ontology, genes, report) for path in entry.annotations]
    terms, keys = (
        [term for found in annotations for term in found[0]],
        np.concatenate([found[1] for found in annotations]),
    )
    repeated = len(terms) - len(set(zip(terms, keys.tolist(), strict=True)))
    report.merge("repeated annotation", [], repeated)
    edges = [(term, parent) for term, listed in ontology.parents if (parent := ontology.current(listed))]
    with (
        visible_as_table(con, "direct", {"term": terms, "gene_key": keys}),
        visible_as_table(
            con, "parents", {"term": ["", *(edge[0] for edge in edges)], "parent": ["", *(edge[1] for edge in edges)]}
        ),
    ):
        run(con, "propagate", f"INSERT INTO term_gene SELECT {input_id}, * FROM", direct="direct", parents="parents")
    described = {
        "term": list(ontology.names),
        "name": list(ontology.names.values()),
        "namespace": list(ontology.namespaces.values()),
    }
    insert(con, "term", described, input_id=input_id)


def load_ontology(con: Connection, input_id: int, entry: OntologyEntry, genes: GeneIndex) -> Report:
    report, ontology = Report(), read_obo(entry.obo)
    store_terms(con, input_id, entry, ontology, genes, report)
    annotated, sets, keys = arrays(
        con, "SELECT term, dense_rank() OVER (ORDER BY term) - 1, gene_key FROM term_gene ORDER BY ALL"
    )
    ids = annotated[np.unique(sets, return_index=True)[1]].tolist()
    terms = GeneSets(ids, [ontology.names[term] for term in ids], sets, keys)
    processes = terms.where(np.array([ontology.namespaces[term] == "biological_process" for term in ids]))

    def listed(path: str) -> GeneSets:
        wanted = _listed_terms(path, ontology, report)
        others = sorted(term for term in wanted if ontology.namespaces[term] != "biological_process")
        if 0 < len(others) < len(wanted) / 10:  # in a list of processes, they were processes once
            report.note(f"{len(others)} listed terms are not processes, and were left out: {listing(others, 3)}.")
            wanted -= set(others)
        return terms.where(np.array([term in wanted for term in ids]))

    if not entry.contexts:
        curated = processes.where(processes.sizes <= _LARGEST_CONTEXT)
        contexts = processes.where(_default_contexts(processes, entry.min_genes)) if processes.names else processes
    else:
        curated = read_gene_sets(entry.contexts, genes, report) if _is_gmt(entry.contexts) else listed(entry.contexts)
        contexts = curated.where(curated.sizes >= entry.min_genes)
        if small := len(curated.names) - len(contexts.names):
            report.note(
                f"{small} listed terms have under {entry.min_genes} genes: no contexts, "
                "but their pairs are no negatives."
            )
    if not contexts.names:
        raise InputError(
            f"No term has the {entry.min_genes} genes that a context needs. Lower --min-genes, or add evidence codes."
        )
    if entry.negative_terms:
        negative = listed(entry.negative_terms)
    else:
        negative = processes.where(
            (processes.sizes > _LARGEST_CONTEXT) & (processes.sizes <= len(np.unique(processes.keys)) / 10)
        )
    first = 0
    for role, chosen in (("context", contexts), ("curated", curated), ("negative", negative)):
        first = store_sets(con, input_id, role, chosen, first)
        report.decisions[f"{role}_terms"] = len(chosen.names)
    return report
