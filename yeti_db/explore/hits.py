"""From a user's list or table of genes to labels of a network's genes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from yeti_db.arrays import Array
from yeti_db.arrays.gene_ranking import Labels, normal_ranks
from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.formats.gene_scores import BEST, GeneScores, read_gene_scores
from yeti_db.ingest.names.mapping import map_names
from yeti_db.ingest.names.species import index_for
from yeti_db.ingest.report import Report
from yeti_db.progress import log

type Hits = str | Path | Sequence[str] | Mapping[str, float] | pd.Series[Any] | pd.DataFrame

FEWEST_GENES = 5
_FEWEST_SCORES, _FILTERED_P, _FILTERED_SHARE, _TOP_SHARE = 200, 0.1, 0.05, 0.02


@dataclass
class Given:
    """A user's genes as labels. `hits` numbers the genes of a list, or those with the best 2% of the scores.

    `values` has the user's number for each gene of the network, or NaN, if a column was used.
    """

    labels: Labels
    hits: Array
    values: Array | None
    by_chromosome: bool = False


def _read(given: Hits, genes: GeneIndex, score: str | None) -> GeneScores:
    if isinstance(given, Mapping):
        given = pd.Series(given, dtype=None if given else float)
    if (
        isinstance(given, pd.Series)
        and given.dtype.kind in "iuf"
        and (given.dtype.kind == "f" or given.index.dtype.kind not in "iu")
    ):
        title = str(given.name or "score")
        given, score = pd.DataFrame({"gene": given.index, title: given.to_numpy()}), score or title
    if isinstance(given, str | Path | pd.DataFrame):
        return read_gene_scores(given, genes, score)
    if score is not None:
        raise InputError("--score names a column, so it needs a table and not a list of genes.")
    return GeneScores("The list", [str(name) for name in given])


def _is_filtered(table: GeneScores, values: Array, genome: int) -> bool:
    """Tell whether a table holds only hits, and not the good and bad scores of a screen."""
    if len(values) < min(_FEWEST_SCORES, genome / 4):
        return True
    return bool(values.max() <= _FILTERED_P if table.are_pvalues else len(values) < _FILTERED_SHARE * genome)


def _usable_rows(table: GeneScores, goodness: Array, genes: GeneIndex, keys: Array) -> tuple[Array, Array]:
    """Return the best row of each gene that the network has, with its number there. The user hears of the others."""
    report, names = Report(read=len(table.names)), np.array(table.names, object)
    found = map_names(table.source, table.names, index_for(table.source, table.names, genes), report, admit=False)
    report.drop("in no dataset", names[(found >= 0) & ~np.isin(found, keys)].tolist())
    report.drop("no score", names[np.isin(found, keys) & np.isnan(goodness)].tolist())
    rows = np.flatnonzero(np.isin(found, keys) & ~np.isnan(goodness))
    rows = rows[np.argsort(-goodness[rows], kind="stable")]
    distinct, first = np.unique(found[rows], return_index=True)
    report.merge("another row of the same gene", names[np.delete(rows, first)].tolist())
    report.tell(table.source)
    if len(distinct) < FEWEST_GENES:
        raise InputError(
            f"{table.source}: only {len(distinct)} of its genes are known to the network, and at least {FEWEST_GENES} "
            "are needed to judge a ranking. For fewer, use `yeti-db similar`."
        )
    return rows[first], np.searchsorted(keys, distinct)


def read_given(given: Hits, genes: GeneIndex, keys: Array, score: str | None, best: str | None) -> Given:
    """Read a list or a table, and label the genes with the ascending `keys` by it."""
    if best is not None and best.lower() not in BEST:
        raise InputError(f"--best must be one of: {', '.join(BEST)}.")
    table = _read(given, genes, score)
    if best and table.values is None:
        raise InputError("--best has no effect on a list without scores. Leave it out, or give --score.")
    values, weighted = np.zeros(len(table.names)) if table.values is None else table.values, bool(score or best)
    best = (best or table.best).lower()
    goodness = {"low": -values, "high": values, "far": np.abs(values)}[best]
    rows, numbers = _usable_rows(table, goodness, genes, keys)
    goodness, shown = goodness[rows], np.full(len(keys), np.nan)
    shown[numbers] = values[rows]
    if table.values is None or _is_filtered(table, values[rows], len(keys)):
        if 2 * len(rows) > len(keys):
            raise InputError(
                f"{table.source}: it lists {len(rows):,} of the network's {len(keys):,} genes, so they are no hits. "
                "Give a shorter list, or name a column of scores with --score."
            )
        if table.values is not None:
            weighed = f", weighed by {table.title} ({BEST[best]})" * weighted
            log.info("%s holds only hits, so it is taken as a list%s.", table.source, weighed)
        labels = Labels.of_list(numbers, 0.5 + ndtr(normal_ranks(goodness)) if weighted else None)
        return Given(labels, numbers, None if table.values is None else shown)
    if goodness.min() == goodness.max():
        raise InputError(f"{table.source}: every gene has the same {table.title}. Name another column with --score.")
    log.info("%s: genes are scored by %s; %s.", table.source, table.title, BEST[best])
    groups = None if table.chromosomes is None else _chromosome_folds(table.chromosomes[rows])
    hits = numbers[goodness > np.quantile(goodness.clip(-1e300, 1e300), 1 - _TOP_SHARE, method="lower")]
    hits = hits if len(hits) else numbers[goodness == goodness.max()]
    return Given(Labels.of_scores(numbers, goodness, groups), hits, shown, groups is not None)


def _chromosome_folds(chromosomes: Array) -> Array | None:
    """Number the chromosomes, with scaffolds beyond the 30 largest as one. Under three cannot be cross-validated."""
    _, number, sizes = np.unique(chromosomes, return_inverse=True, return_counts=True)
    if len(sizes) < 3:
        log.warning(
            "The genes lie on %d chromosomes, so random folds are hidden. Neighbors may flatter them.", len(sizes)
        )
        return None
    return np.asarray(np.argsort(np.argsort(-sizes, kind="stable"))[number].clip(0, 30))
