"""GMT files, and gene sets as contexts, pathways, diseases or co-occurrence evidence."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.cooccurrence import SET_Z_EDGES, cooccurrence_moments, membership, set_weights
from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest import limits
from yeti_db.ingest.checksums import visible_files
from yeti_db.ingest.entries import GeneSetsEntry
from yeti_db.ingest.kinds.datasets import add_dataset
from yeti_db.ingest.names.mapping import map_names
from yeti_db.ingest.report import Report, listing
from yeti_db.ingest.text.files import stem
from yeti_db.ingest.text.lists import read_names
from yeti_db.ingest.text.table import Table, column_name, filled
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, insert, scalar

_WEIGHTED = re.compile(r",[-+\d.eE]*$")
_IDENTIFIER = re.compile(r"[A-Za-z]+:[A-Z]?\d+|[CD]\d{6,}")


@dataclass
class GeneSets:
    """Sets in the order of their identifiers, and one entry of `sets` and `keys` for each distinct member."""

    identifiers: list[str]
    names: list[str]
    sets: Array
    keys: Array

    @property
    def sizes(self) -> Array:
        return np.bincount(self.sets, minlength=len(self.names))

    def where(self, keep: Array) -> GeneSets:
        (kept,), member = np.nonzero(keep), keep[self.sets]
        renumbered = (np.cumsum(keep) - 1)[self.sets[member]]
        return GeneSets(
            [self.identifiers[i] for i in kept], [self.names[i] for i in kept], renumbered, self.keys[member]
        )


def _read_members(path: str, report: Report) -> dict[str, tuple[str, list[str]]]:
    """Return the description and members of each set. A folder holds one list of genes for each set."""
    if Path(path).is_dir():
        return {stem(file): ("", read_names(file)) for file in visible_files(Path(path))}
    table = Table(path)
    if table.delimiter == " " and table.file and b"\t" in table.file.head:
        table.delimiter = "\t"
    sets: dict[str, tuple[str, list[str]]] = {}
    twice, skipped = [], []
    for line, cells in table.rows():
        name, members = cells[0].strip(), [_WEIGHTED.sub("", cell.strip()) for cell in cells[2:] if cell.strip()]
        heading = (
            not sets
            and len(cells) > 1
            and column_name(cells[1]) in ("description", "desc")
            and filled(cells[2:3])
            and column_name(cells[2]).rstrip("s_1") in ("gene", "member")
        )
        if not members or heading or name.startswith("#"):
            skipped.append(name)
            continue
        if not name:
            raise table.error("this gene set has no name.", line)
        if name in sets:
            twice.append(name)
        sets.setdefault(name, (cells[1].strip(), []))[1].extend(members)
        if len(sets) > limits.GENE_SETS:
            raise table.error(f"it has more than the limit of {limits.GENE_SETS:,} gene sets.")
    if not sets:
        raise table.error("expected a GMT file: on each line a name, a description and genes, separated by tabs.")
    if twice:
        report.note(f"sets that share a name were united: {listing(twice)}.")
    if skipped:
        report.note(f"lines that list no genes were skipped: {listing(skipped)}.")
    return sets


def read_gene_sets(path: str, genes: GeneIndex, report: Report, *, fewest: int = 1, admit: bool = True) -> GeneSets:
    """Read gene sets from a GMT file or a folder of lists.

    The report counts members. A description that is an ID, and that set's alone, becomes its identifier.
    """
    members = _read_members(path, report)
    descriptions = [description for description, _ in members.values()]
    identified = len(set(descriptions)) == len(members) and all(map(_IDENTIFIER.fullmatch, descriptions))
    identifiers, names = map(
        list, zip(*sorted(zip(descriptions if identified else members, members, strict=True)), strict=True)
    )
    listed = [gene for name in names for gene in members[name][1]]
    report.read += len(listed)
    keys = map_names(path, listed, genes, report, admit=admit)
    sets = np.repeat(np.arange(len(names)), [len(members[name][1]) for name in names])
    (mapped,) = np.nonzero(keys >= 0)
    first = mapped[np.unique(sets[mapped] << 32 | keys[mapped], return_index=True)[1]]
    repeated = np.setdiff1d(mapped, first, assume_unique=True)
    report.merge("listed twice in a set", [listed[i] for i in repeated[:20]], len(repeated))
    found = GeneSets(identifiers, names, sets[first], keys[first])
    small = found.sizes < fewest
    if small.all():
        raise InputError(f"{path}: no set has {fewest} or more genes of this warehouse.")
    report.drop(
        f"in a set of under {fewest} genes", [names[i] for i in np.flatnonzero(small)], found.sizes[small].sum()
    )
    if empty := [names[i] for i in np.flatnonzero(found.sizes == 0)]:
        report.note(f"{len(empty):,} sets have no gene of this warehouse: {listing(empty, 3)}.")
    report.decisions["sets"] = int((~small).sum())
    return found.where(~small)


def is_loaded(con: Connection, name: str) -> bool:
    """Tell whether `name` means loaded gene sets rather than a file."""
    loaded = scalar(con, "SELECT count(*) FROM input WHERE kind = 'gene_sets' AND name = ?", name)
    return bool(loaded) and not Path(name).is_file()


def loaded_sets(con: Connection, name: str) -> GeneSets:
    own = "JOIN input i USING (input_id) WHERE kind = 'gene_sets' AND i.name = ? ORDER BY set_id"
    identifiers, names = arrays(con, f"SELECT identifier, s.name FROM gene_set s {own}", name)
    sets, keys = arrays(con, f"SELECT set_id, gene_key FROM gene_set_member {own}, gene_key", name)
    return GeneSets(identifiers.tolist(), names.tolist(), sets, keys)


def store_sets(con: Connection, input_id: int, role: str, sets: GeneSets, first: int = 0) -> int:
    """Number the sets from `first`, and return the next free number."""
    if sets.names:
        numbers = np.arange(len(sets.names)) + first
        described = {"set_id": numbers, "identifier": sets.identifiers, "name": sets.names}
        insert(con, "gene_set", described | {"weight": set_weights(sets.sizes)}, input_id=input_id, role=role)
        insert(con, "gene_set_member", {"set_id": sets.sets + first, "gene_key": sets.keys}, input_id=input_id)
    return first + len(sets.names)


def load_gene_sets(con: Connection, input_id: int, entry: GeneSetsEntry, genes: GeneIndex) -> Report:
    report = Report(decisions={"role": entry.role})
    sets = read_gene_sets(entry.path, genes, report, fewest=2 if entry.role == "context" else 1)
    store_sets(con, input_id, entry.role, sets)
    if entry.role == "evidence":
        if sets.sizes.max() < 2:
            raise InputError(f"{entry.path}: no set has two genes of this warehouse, so it is no evidence on pairs.")
        mean, sd = cooccurrence_moments(membership(sets.sets, sets.keys), set_weights(sets.sizes))
        report.decisions |= {"mean": mean, "sd": sd}
        edges = mean + (sd or 1) * SET_Z_EDGES
        add_dataset(con, input_id, entry, "sets", np.unique(sets.keys), len(edges) + 1, edges=edges.tolist())
    return report
