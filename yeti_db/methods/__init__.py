"""Array maths that knows no database. Functions load on first use, because Numba is slow to import."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from yeti_db.methods.distance import distance_correlation as distance_correlation
    from yeti_db.methods.impute import impute_knn as impute_knn
    from yeti_db.methods.knockdown import knockdown_posterior as knockdown_posterior
    from yeti_db.methods.selection import select_sources as select_sources

_MODULES = {
    "distance_correlation": "distance",
    "impute_knn": "impute",
    "knockdown_posterior": "knockdown",
    "select_sources": "selection",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
