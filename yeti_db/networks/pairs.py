"""`score`: exact weights for a user's list of pairs."""

import numpy as np
import pandas as pd

from yeti_db.genes.index import GeneIndex, symbols
from yeti_db.ingest.text.lists import read_pairs
from yeti_db.ingest.text.table import Source, Table
from yeti_db.networks.base import OpenNetwork
from yeti_db.progress import log


def score(network: OpenNetwork, source: Source, *, lenient: bool) -> pd.DataFrame:
    """Score each row of a list of pairs. With `lenient`, a row that is not two known genes has no weight."""
    network.require_fresh()
    genes = GeneIndex(network.con)
    pairs = read_pairs(Table(source), genes)
    flat, distinct = pd.factorize(np.array([*pairs.first, *pairs.second], dtype=object))
    codes = flat.reshape(2, -1)
    keys = np.array([match.key for match in genes.match(distinct.tolist())], dtype=np.int32)
    a, b = keys[codes]
    usable = (a >= 0) & (b >= 0) & (a != b)
    if not usable.all():
        row = int(usable.argmin())
        name = pairs.first[row] if a[row] < 0 else pairs.second[row]
        cause = f"{name} is paired with itself." if min(a[row], b[row]) >= 0 else genes.explain(name)
        count = f"{(~usable).sum():,} of {len(usable):,} rows are not two different known genes"
        if not lenient:
            raise pairs.error(f"{cause} {count}; --lenient leaves their weights empty.", pairs.lines[row])
        log.warning("%s and have no weight. The first: %s", count, cause)
    scored = pd.DataFrame({"gene_a": a, "gene_b": b})[usable]
    scored["weight"] = network.weights(a[usable], b[usable]) if usable.any() else np.nan
    scored = network.with_gain(scored).reindex(range(len(usable)))
    shown = np.where(keys >= 0, symbols(network.con)[keys], distinct)
    return scored.assign(gene_a=shown[codes[0]], gene_b=shown[codes[1]])
