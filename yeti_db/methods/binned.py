"""Scoring for methods whose log-odds are a context's prior plus one table entry for each dataset.

Such a method fills `prior` and `log_ratio` under its name. The generic network is the mean of all contexts'
posteriors, and any other is the third quartile of its contexts' posteriors.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from yeti_db.methods.base import Method, Recipe

if TYPE_CHECKING:
    import pandas as pd

    from yeti_db.arrays import Array
    from yeti_db.arrays.scoring import PairScorer
    from yeti_db.compendium.tables import LogRatios
    from yeti_db.storage.database import Connection

_FEW_GENES = 10


class BinnedMethod(Method):
    """A method that scores a pair by the bin that it has in each dataset."""

    def _tables(self, con: Connection, recipe: Recipe) -> LogRatios:
        from yeti_db.compendium.tables import LogRatios

        return LogRatios(con, self.name, recipe.context_ids, mean=recipe.generic)

    def scorer(self, con: Connection, recipe: Recipe, keys: Array) -> PairScorer:
        return self._tables(con, recipe).scorer(keys)

    def shares(self, con: Connection, recipe: Recipe, a: Array, b: Array) -> list[list[tuple[str, str, float]]]:
        return self._tables(con, recipe).shares(a, b)

    def explain(self, con: Connection, recipe: Recipe, a: int, b: int) -> pd.DataFrame:
        return self._tables(con, recipe).explain(a, b)

    def weights_with_all(self, con: Connection, recipe: Recipe, keys: Array, genes: int) -> Callable[..., Array]:
        if genes > _FEW_GENES:
            return super().weights_with_all(con, recipe, keys, genes)
        return lambda rows, first=0: self._tables(con, recipe).few_rows(rows, keys)

    def pair_weigher(self, con: Connection, keys: Array, a: Array, b: Array) -> Callable[..., Array]:
        from yeti_db.compendium.tables import BinnedPairs

        pairs = BinnedPairs(con, keys, a, b)
        return lambda recipe, rows=slice(None): self._tables(con, recipe).weights(pairs, rows)
