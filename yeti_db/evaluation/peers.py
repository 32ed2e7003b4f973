"""Other people's networks, read from edge lists, to be measured beside ours."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.loading.expand import local_file
from yeti_db.ingest.names.mapping import map_pairs
from yeti_db.ingest.report import Report, listing
from yeti_db.ingest.text.files import stem
from yeti_db.ingest.text.lists import Pairs, read_pairs
from yeti_db.ingest.text.numerals import decimal_mark, is_number, to_numbers
from yeti_db.ingest.text.table import Table, column_name
from yeti_db.progress import log

_SCORE_TITLE = re.compile(r"combined.?score|score|weight|lls|posterior|probability|confidence|distance|3")
_SMALL_IS_STRONG = re.compile(r"distance|p.?val(ue)?|fdr|rank")


def _pair_codes(a: Array, b: Array) -> Array:
    return np.asarray(np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b))


@dataclass
class Peer:
    """An undirected network. `ranks` holds each listed pair's rank among the scores, from above 0 to 1."""

    name: str
    ranks: pd.Series[float]

    def weights(self, a: Array, b: Array) -> Array:
        """Score pairs of gene keys. A pair that the network does not list gets 0."""
        return self.ranks.reindex(_pair_codes(a, b), fill_value=0).to_numpy()


def _score_column(pairs: Pairs, wanted: str) -> str | None:
    """Choose the column of scores: the one asked for, else the one whose title says so. There may be none."""
    if wanted:
        if column_name(wanted) not in pairs.others:
            raise pairs.error(
                f"it has no column of scores called {wanted!r}; there are: {listing([*pairs.others], 12)}."
            )
        return column_name(wanted)
    numeric = [title for title, cells in pairs.others.items() if any(map(is_number, cells[:100]))]
    titled = [title for title in numeric if _SCORE_TITLE.fullmatch(title)]
    if len(titled) == 1 or not numeric:
        return next(iter(titled), None)
    raise pairs.error(f"it is unclear which column holds the scores ({listing(numeric, 12)}). Give FILE:COLUMN.")


def read_peer(given: str | Path, genes: GeneIndex) -> Peer:
    """Read `FILE` or `FILE:COLUMN`. Without a column of scores, all listed pairs count alike."""
    location, _, wanted = str(given).rpartition(":")
    if not Path(location).is_file():
        location, wanted = str(given), ""
    pairs, report = read_pairs(Table(local_file(location)), genes), Report()
    scores, name = np.ones(len(pairs.lines)), stem(location) + (f":{wanted}" if wanted else "")
    if title := _score_column(pairs, wanted):
        cells = pairs.others[title]
        try:
            scores = to_numbers(cells, decimal_mark(cells[:1000], "\t"))
        except ValueError:
            scores = np.array([np.nan])
        if np.isnan(scores).any():
            raise pairs.error(f"not every row has a number in the column {title!r}.")
        scores = -scores if _SMALL_IS_STRONG.fullmatch(title) else scores
    report.read = len(pairs.lines)
    rows, a, b = map_pairs(location, pairs.first, pairs.second, genes, report, admit=False)
    best = pd.Series(scores[rows], _pair_codes(a, b)).groupby(level=0).max()
    report.merge("a pair listed again keeps its best score", [], len(rows) - len(best))
    report.tell(name)
    log.info("%s: %s.", name, f"pairs are ranked by the column {title}" if title else "all listed pairs count alike")
    return Peer(name, best.rank(pct=True))


def read_peers(given: list[str | Path], genes: GeneIndex, taken: list[str]) -> list[Peer]:
    """Read several networks, whose names must differ from each other and from those `taken` by methods."""
    peers = [read_peer(one, genes) for one in given]
    names = [*taken, *(peer.name for peer in peers)]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two networks would both be called {twice[0]!r}. Rename one file.")
    return peers
