"""Telling mouse genes from human ones, and reading a mouse study's genes as their human orthologs."""

import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.genes.index import UNKNOWN, UNNAMED, GeneIndex
from yeti_db.genes.orthologs import LOAD_ORTHOLOGS, find_mouse_genes, has_orthologs
from yeti_db.ingest.formats.geo import NoGenesError
from yeti_db.ingest.matrix import Matrix
from yeti_db.ingest.report import Report, listing
from yeti_db.ingest.roles.choices import Choices, label_of
from yeti_db.ingest.roles.identifiers import counts_rows
from yeti_db.ingest.text.grid import Grid
from yeti_db.ingest.text.titles import titles_identifiers

_MOUSE_ENSEMBL = re.compile(r"ENSMUS[GT]\d{11}", re.IGNORECASE)
_TITLE_CASE = re.compile(r"[A-Z][a-z\d]*[a-z][a-z\d-]*")


class Votes(NamedTuple):
    """Of so many `names`, how many speak for mouse and how many for human, with a few of the former."""

    names: int
    mouse: int
    human: int
    examples: list[str]

    @property
    def for_mouse(self) -> bool:
        return self.mouse > max(self.human, 0.1 * self.names)


def species_votes(names: Sequence[str], genes: GeneIndex) -> Votes:
    """Let a list of names vote on its species.

    A name speaks for mouse if only a mouse gene has it, or if it is a symbol with just its first letter in upper case.
    In a list that is all in one case, the names that both species have go with those that only one has.
    """
    step = len(names) // 2000 + 1
    some = sorted({name.strip() for name in names[::step]})
    mice = find_mouse_genes(genes.con, some) if has_orthologs(genes.con) else {}
    humans = {
        name for name, found in zip(some, genes.match(some), strict=True) if found.problem not in (UNKNOWN, UNNAMED)
    }
    only_mouse, only_human = mice.keys() - humans, humans - mice.keys()
    mouse = only_mouse | {name for name in humans if _TITLE_CASE.fullmatch(name) and not re.search(r"[\dXY]orf", name)}
    mouse |= set(filter(_MOUSE_ENSEMBL.search, some))
    if len(only_mouse) >= max(20, 2 * len(only_human)):
        mouse |= mice.keys()
    return Votes(step * len(some), step * len(mouse), step * len(humans - mouse), sorted(mouse)[:: len(mouse) // 4 + 1])


def _knows_of_mice(genes: GeneIndex) -> bool:
    """Tell whether mouse genes are foreign to the warehouse, so that they need orthologs."""
    return genes.taxon == "9606" or has_orthologs(genes.con)


def _mouse_index(label: object, genes: GeneIndex, examples: Sequence[str], otherwise: str = "") -> GeneIndex:
    if not has_orthologs(genes.con):
        such_as = f", such as {listing(examples, 3)}," * bool(examples)
        raise NoGenesError(
            f"{label}: its genes{such_as} are of another species (mouse) than this warehouse's. To use it, "
            f"{LOAD_ORTHOLOGS}.{otherwise}"
        )
    return GeneIndex(genes.con, mouse=True)


def index_for(label: object, names: Sequence[str], genes: GeneIndex) -> GeneIndex:
    """Return the index in which to look up a user's list: `genes`, or that of mouse genes if the list is of those.

    It is an error if the list is of mouse genes and no orthologs are loaded. `label` names the list in that message.
    """
    if genes.takes_mouse_names or not _knows_of_mice(genes) or not (votes := species_votes(names, genes)).for_mouse:
        return genes
    return _mouse_index(label, genes, votes.examples, " If they are human, write them in upper case.")


def _name_lists(source: Grid | Matrix, choices: Choices) -> list[list[str]]:
    """Return the columns, and the header, that may hold a table's genes."""
    if isinstance(source, Grid):
        titles = header = source.titles
        named = [i for i, title in enumerate(titles) if not i or source.is_text(i) or titles_identifiers(title)]
        columns = {titles[i]: source.cells(i) for i in named}
    else:
        header, columns = source.columns, source.names
    asked = [cells for title, cells in columns.items() if title.lower() == (choices.entry.id_column or " ").lower()]
    return [names for names in [*(asked or columns.values()), header] if names and not counts_rows(names)]


def index_for_study(source: Grid | Matrix, platform: dict[str, str], genes: GeneIndex, choices: Choices) -> GeneIndex:
    """Return the index of the species that an expression file is of, or that the option `species` states."""
    entry = choices.entry
    if entry.KIND != "expression" or not _knows_of_mice(genes):
        entry.refuse(["species"], f"{label_of(entry)}: {{}} only has an effect on expression in a human warehouse.")
        return genes
    if entry.species:
        return _mouse_index(label_of(entry), genes, []) if entry.species == "mouse" else genes
    lists = [list(platform.values())] if platform else _name_lists(source, choices)
    votes = [species_votes(names, genes) for names in lists]
    most = max((one.mouse + one.human for one in votes), default=0)
    leading = next((one for one in votes if 1.5 * (one.mouse + one.human) > most), None)
    if not (leading and leading.for_mouse and leading.mouse >= 3):
        return genes
    return _mouse_index(label_of(entry), genes, leading.examples, " If they are human, give --species human.")


def keep_one_ortholog(matrix: Matrix, names: list[str], keys: Array, genes: GeneIndex, report: Report) -> None:
    """Where several of a study's mouse genes have one human gene, set the keys of all but the most expressed to -1.

    The genes that are left become the study's `mouse_genes`, and the report gets the counts.
    """
    (rows,) = np.nonzero(keys >= 0)
    known = find_mouse_genes(genes.con, [names[row] for row in rows])
    found = pd.DataFrame([known[names[row]] for row in rows], rows, ["symbol", "key", "problem", "one_to_one"])
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        found["mean"] = np.nanmean(matrix.values, axis=1)[rows]
    kept = found.sort_values(["mean", "symbol"], ascending=[False, True]).drop_duplicates("key")
    lost = found[~found.symbol.isin(kept.symbol)]
    keys[lost.index] = -1
    report.drop("a more expressed mouse gene has the same human ortholog", lost.symbol.tolist())
    if ("dropped", UNKNOWN) in report.counts:
        report.counts["dropped", "no human ortholog in the table"] = report.counts.pop(("dropped", UNKNOWN))
    matrix.study.mouse_genes = sorted(kept.symbol)
    simple, several = int(kept.one_to_one.sum()), int((~kept.one_to_one.astype(bool)).sum())
    report.decisions |= {"species": "mouse", "one_to_one": simple, "one_of_several": several}
    report.decisions["layout"] += (
        f"; mouse genes, of which {simple:,} have a one-to-one human ortholog and {several:,} the closest of several"
    )
