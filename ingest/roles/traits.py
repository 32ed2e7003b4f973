"""Which entries among the genes are traits of the samples, such as age or survival time."""

import re

import numpy as np

from yeti_db.arrays import Array
from yeti_db.genes.index import UNKNOWN, UNNAMED, GeneIndex
from yeti_db.ingest.roles.columns import are_whole
from yeti_db.ingest.text.titles import TRAIT, words

_STABLE_ID = re.compile(r"\d{5}|^[\d.]+$|[(|.]\d+[).]?$")
"""Accessions and Entrez IDs, alone or beside a symbol."""
_OUTERMOST = 200
"""How many entries at each end of a table are looked at."""


def find_traits(names: list[str], values: Array, genes: GeneIndex, *, in_columns: bool) -> set[int]:
    """Return the places of the traits among the `names` of the rows of `values`.

    An official symbol is a gene. An alias or unknown name is a trait if it reads like one or its values are unlike
    the genes', and it stands before or after the genes. Among columns, an unknown name may stand anywhere.
    """
    places = range(len(names))
    looked_at = list(places) if in_columns else sorted({*places[:_OUTERMOST], *places[-_OUTERMOST:]})
    matches = dict(zip(looked_at, genes.match([names[i] for i in looked_at]), strict=True))
    unknown = {i for i, match in matches.items() if match.problem in (UNKNOWN, UNNAMED)}
    known = [i for i in looked_at if i not in unknown]
    reference = known if len(known) > len(looked_at) / 4 else looked_at
    bulk = values[reference[:: len(reference) // 300 + 1]]
    bulk = bulk[np.isfinite(bulk).any(axis=1)]
    if not len(bulk):
        return set()
    fractional = np.mean([not are_whole(row) for row in bulk]) > 0.8
    counted = np.mean([are_whole(row) for row in bulk]) > 0.8
    logged = np.median(np.nanmax(np.abs(bulk), axis=1)) < 20 and np.quantile(np.nanmax(bulk, axis=1), 0.8) < 25
    in_capitals = bool(np.mean([names[i].isupper() for i in reference]) > 0.8)

    def has_odd_values(i: int) -> bool:
        row = values[i][np.isfinite(values[i])]
        if len(row) < 4 or row.min() == row.max():
            return False
        if fractional:
            return are_whole(row) or bool(logged and row.min() >= 0 and np.median(row) > 40)
        is_flag = in_columns and i not in unknown and set(row) == {0, 1}
        return bool(counted and (is_flag or not are_whole(row)))

    def is_trait(i: int) -> bool:
        name, match = names[i], matches[i]
        if not name or (match.key >= 0 and (match.problem or match.detail.upper() == name.upper())):
            return bool(name) and in_capitals and name.islower() and bool(TRAIT.search(words(name)))
        if TRAIT.search(words(name)) if i in unknown else TRAIT.fullmatch(words(name)):
            return True
        if re.search(r"\d", name) and not in_columns:
            return False  # an accession, or a symbol that the gene table lacks
        if _STABLE_ID.search(name) or (genes.bare and not in_columns):
            return False
        return has_odd_values(i) or (in_columns and in_capitals and i in unknown and name.isalpha() and name.islower())

    traits = {i for i in unknown if in_columns and not genes.bare and is_trait(i)}
    for end in (places[:_OUTERMOST], places[::-1][:_OUTERMOST]):
        doubtful: list[int] = []
        for i in end:
            if is_trait(i):
                traits.update([i] if genes.bare else [i, *doubtful])  # what stands among traits is one
                continue
            doubtful.append(i)
            is_gene = matches[i].detail.upper() == names[i].upper() or (
                i not in unknown and _STABLE_ID.search(names[i])
            )
            if is_gene or len(doubtful) > (3 if in_columns else 0):
                break
    return traits
