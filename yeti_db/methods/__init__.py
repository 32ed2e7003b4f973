"""The methods, one in each file, and three functions of the papers for use on plain arrays.

Those functions load on first use, because Numba is slow to import.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from yeti_db.arrays.distance import distance_correlation as distance_correlation
    from yeti_db.arrays.knockdown import knockdown_posterior as knockdown_posterior
    from yeti_db.arrays.selection import select_sources as select_sources

_MODULES = {
    "distance_correlation": "distance",
    "knockdown_posterior": "knockdown",
    "select_sources": "selection",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f"yeti_db.arrays.{_MODULES[name]}"), name)
