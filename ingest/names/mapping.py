"""A file's identifiers as gene keys, with every loss reported."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.genes.index import AMBIGUOUS, OTHER_TYPE, UNKNOWN, UNNAMED, GeneIndex, Match
from yeti_db.genes.orthologs import LOAD_ORTHOLOGS, has_orthologs
from yeti_db.genes.spellings import NOT_AVAILABLE
from yeti_db.ingest.report import Report, listing

_ENSEMBL_SPECIES = {"9606": "", "10090": "MUS", "10116": "RNO"}


def _warn_of_species(names: Sequence[str], found: Sequence[Match], genes: GeneIndex, report: Report) -> None:
    titled = [
        n for n, m in zip(names, found, strict=True) if m.detail.isupper() and n == m.detail.capitalize() != m.detail
    ]
    if not genes.bare and 2 * len(titled) > sum(not m.problem for m in found):
        report.note(
            f"the symbols are written like mouse or rat ones ({listing(titled, 3)}). They were matched to taxon "
            f"{genes.taxon} without case, which is not orthology: check the species."
        )


def _match_names(
    names: Sequence[str], genes: GeneIndex, report: Report, *, admit: bool = True, rows: bool = False
) -> tuple[Array, list[str], list[Match]]:
    """Return each name's place among the distinct names, those names, and what they mean.

    `rows` says that the names head the rows of a matrix, where two spellings are two genes.
    """
    codes, uniques = pd.factorize(np.asarray(names, dtype=object))
    distinct: list[str] = uniques.tolist()
    times = np.bincount(codes, minlength=len(distinct))
    failed = {i for i, name in enumerate(distinct) if name.strip().upper() in NOT_AVAILABLE}
    if admit:
        genes.admit([n for i, n in enumerate(distinct) if not (i in failed and times[i] > 1)], case_matters=rows)
    found = genes.match(distinct)
    claims = Counter(match.key for match in found) if failed else Counter()
    for i in failed:  # a lone NA is an alias, unless its gene is there by another name too
        if times[i] > 1 or claims[found[i].key] > 1:
            found[i] = Match(-1, UNNAMED)
    _warn_of_species(distinct, found, genes, report)
    return codes, distinct, found


def _report_losses(times: Array, distinct: list[str], found: list[Match], report: Report) -> None:
    lost = defaultdict(list)
    for i in np.flatnonzero(times):
        if found[i].problem:
            lost[found[i].problem].append(i)
    for problem, places in lost.items():
        detailed = problem in (AMBIGUOUS, OTHER_TYPE)
        examples = [distinct[i] + f" [{found[i].detail}]" * detailed for i in places[:20]]
        report.drop(problem, examples, int(times[places].sum()))


def _keys(found: list[Match]) -> Array:
    return np.array([-1 if match.problem else match.key for match in found], dtype=np.int32)


def _remedy(unknown: list[str], genes: GeneIndex) -> str:
    """Say what to do about unknown identifiers, by their form."""
    if genes.bare:
        return "For probes give --platform; else name genes as the other files do."
    if genes.mouse:
        return "The table of orthologs lacks them; one such as HCOP's has symbols, Entrez IDs and Ensembl IDs."
    form = re.match(r"ENS([A-Z]{3})?([GT])\d{11}", unknown[len(unknown) // 2].upper()) if unknown else None
    if form and (form[1] or "") != _ENSEMBL_SPECIES.get(genes.taxon or "", form[1] or ""):
        species = {"": " (human)", "MUS": " (mouse)", "RNO": " (rat)"}.get(form[1] or "", "")
        return f"They are Ensembl IDs of another species{species} than this warehouse's, taxon {genes.taxon}."
    if form and form[2] == "T":
        return "They are transcripts. Give a table of transcripts and their genes as --platform."
    advice = "For probes give --platform; else check the species, or add an ID map to the gene table."
    if genes.taxon == "9606" and not has_orthologs(genes.con):
        advice += f" For a study of mice, {LOAD_ORTHOLOGS}."
    return advice


def _require_some(label: object, distinct: list[str], found: list[Match], genes: GeneIndex, least: float) -> None:
    unknown = [name for name, match in zip(distinct, found, strict=True) if match.problem == UNKNOWN]
    if distinct and len(unknown) > (1 - least) * len(distinct) - (least == 0):
        raise InputError(
            f"{label}: {len(unknown):,} of {len(distinct):,} identifiers are not known genes (such as "
            f"{listing(unknown)}). {_remedy(unknown, genes)}"
        )


def map_names(
    label: object,
    names: Sequence[str],
    genes: GeneIndex,
    report: Report,
    *,
    admit: bool = True,
    rows: bool = False,
    least: float = 0,
) -> Array:
    """Return the key of each name, or -1. It is an error if none, or under the share `least`, is a known gene."""
    codes, distinct, found = _match_names(names, genes, report, admit=admit, rows=rows)
    _require_some(label, distinct, found, genes, least)
    _report_losses(np.bincount(codes), distinct, found, report)
    return np.asarray(_keys(found)[codes])


def map_pairs(
    label: object, first: Sequence[str], second: Sequence[str], genes: GeneIndex, report: Report, *, admit: bool = True
) -> tuple[Array, Array, Array]:
    """Return the rows that join two different genes, and the keys of those genes as the rows have them."""
    codes, distinct, found = _match_names([*first, *second], genes, report, admit=admit)
    _require_some(label, distinct, found, genes, 0)
    codes = codes.reshape(2, -1)
    a, b = _keys(found)[codes]
    _report_losses(np.bincount(np.where(a < 0, codes[0], codes[1])), distinct, found, report)
    looped = np.flatnonzero((a == b) & (a >= 0))
    report.drop("a gene paired with itself", [first[i] for i in looped[:20]], len(looped))
    (kept,) = np.nonzero((a >= 0) & (b >= 0) & (a != b))
    if not len(kept):
        reasons = "; ".join(f"{n:,} {reason}" for _, reason, n, _ in report.rows()[2:]) or "there are no rows"
        raise InputError(f"{label}: no row joins two different genes of this warehouse ({reasons}).")
    return kept, a[kept], b[kept]
