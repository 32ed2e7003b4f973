"""`prioritize`: the genome ranked from a hit list or a score for each gene, with the accuracy and the reasons."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import gammainc

from yeti_db.arrays import Array
from yeti_db.arrays.gene_ranking import Ranker
from yeti_db.arrays.ranking_accuracy import Accuracy
from yeti_db.errors import InputError
from yeti_db.explore.hits import Given, Hits, read_given
from yeti_db.explore.ranking import Genome
from yeti_db.genes.index import GeneIndex
from yeti_db.networks.base import OpenNetwork
from yeti_db.networks.functional import FunctionalNetwork, network_genes
from yeti_db.parallel import spans
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays

_SUPPORTERS, _PROCESSES, _LIKELY_MEMBER, _CELLS_AT_ONCE = 3, 2, 0.1, 10_000_000


def _best_named(strengths: Array, names: Array, most: int, separator: str) -> list[str]:
    """Join for each row the names of its `most` largest positive `strengths`, which this overwrites."""
    rows, found = np.arange(len(strengths)), []
    for _ in range(min(most, len(names))):
        best = strengths.argmax(axis=1)
        found.append(np.where(strengths[rows, best] > 0, names[best], "").tolist())
        strengths[rows, best] = 0
    return [separator.join(filter(None, some)) for some in zip(*found, strict=True)] if found else [""] * len(rows)


def _supporters(genome: Genome, given: Given, shown: Array, symbols: Array) -> list[str]:
    """Name for each of the ascending `shown` genes the hits that are most like it, of those that made its score."""
    labels, found = given.labels, []
    ranker, group = Ranker(genome.traits, for_list=True), np.arange(len(genome.keys))
    if not labels.is_list:
        group[labels.genes] = -1 - labels.folds
    for some in spans(len(shown), _CELLS_AT_ONCE // len(given.hits) + 1):
        likeness = ranker.likeness(shown[some], given.hits)
        likeness[group[shown[some], None] == group[given.hits]] = 0
        found += _best_named(likeness, symbols[given.hits], _SUPPORTERS, ", ")
    return found


def _processes(con: Connection, genome: Genome, given: Given, shown: Array) -> list[str]:
    """Name for each gene processes that the hits are rich in, and that it is annotated to or predicted to be in."""
    (names,) = arrays(con, "SELECT name FROM context ORDER BY context_id")
    contexts, members = arrays(
        con, "SELECT context_id - 1, gene_key FROM context_gene SEMI JOIN network_gene USING (gene_key)"
    )
    cells = np.ones(len(members), np.float32), (np.searchsorted(genome.keys, members), contexts)
    annotated = sparse.csr_array(cells, shape=(len(genome.keys), len(names)))
    observed: Array = annotated[given.hits].sum(axis=0)
    sizes: Array = annotated.sum(axis=0)
    expected = sizes * observed.sum() / sizes.sum()
    surprise = -np.log(gammainc(observed.clip(1), expected.astype(float)).clip(1e-300))  # Poisson's upper tail
    rich = np.flatnonzero((observed > 1) & (surprise > np.log(len(names))))
    belongs = annotated[shown][:, rich].toarray()
    if genome.network.membership is not None:
        predicted = genome.network.membership[np.ix_(shown, rich)]
        belongs = np.maximum(belongs, predicted * (predicted >= _LIKELY_MEMBER))
    return _best_named(belongs * surprise[rich], names[rich], _PROCESSES, "; ")


def _verdict(network: str, given: Given, accuracy: Accuracy) -> str:
    hidden = "whole chromosomes" if given.by_chromosome else "a part of the genes"
    measures = "; ".join(
        f"{name} {ours:.3f}, against {baseline:.3f} by connectedness alone and {chance:.2g} by chance"
        for name, (ours, baseline, chance) in accuracy.measures.items()
    )
    what = "list has" if given.labels.is_list else "scores have"
    chance = f"P = {accuracy.pvalue:.1g}" if accuracy.pvalue >= 1e-15 else "P < 1e-15"
    said = (
        f"The ranking is informative ({chance})."
        if accuracy.informative
        else f"The {what} no signal in {network} beyond how well connected the genes are ({chance}). "
        "Do not trust the ranking."
    )
    return f"{said} With {hidden} hidden in turn: {measures}."


def prioritize(network: OpenNetwork, genes: Hits, score: str | None, top: int | None, best: str | None) -> pd.DataFrame:
    """Rank all genes of a functional network, and keep the `top` ones, or all if that is 0 or None."""
    if not isinstance(network, FunctionalNetwork):
        raise InputError(f"{network.name} is a knockdown network. Give a functional one, such as generic.")
    if top is not None and top < 0:
        raise InputError("--top must be 1 or more, or 0 for all genes.")
    con = network.con
    network.require_fresh()
    given = read_given(genes, GeneIndex(con), network_genes(con), score, best)
    genome = Genome(network)
    scores, accuracy = genome.rank(given.labels)
    verdict = _verdict(network.name, given, accuracy)
    (log.info if accuracy.informative else log.warning)(verdict)

    ranks = np.empty(len(scores), int)
    ranks[np.argsort(-scores, kind="stable")] = np.arange(len(scores)) + 1
    shown = np.flatnonzero(ranks <= (top or len(ranks)))
    described = arrays(con, "SELECT symbol, coalesce(description, '') FROM gene ORDER BY gene_key")
    symbols, descriptions = (values[genome.keys] for values in described)
    columns = {"gene": symbols[shown], "score": scores[shown] / max(scores.std(), 1e-12), "rank": ranks[shown]}
    columns["given"] = np.isin(shown, given.hits)
    if given.values is not None:
        columns["value"] = given.values[shown]
    rows = pd.DataFrame(columns).assign(
        supported_by=_supporters(genome, given, shown, symbols),
        processes=_processes(con, genome, given, shown),
        description=descriptions[shown],
    )
    rows = rows.sort_values("rank", ignore_index=True)
    rows.attrs = {"informative": accuracy.informative, "pvalue": accuracy.pvalue, "verdict": verdict}
    rows.attrs["accuracy"] = [
        dict(zip(("measure", "network", "baseline", "chance"), (name, *values), strict=True))
        for name, values in accuracy.measures.items()
    ]
    return rows
