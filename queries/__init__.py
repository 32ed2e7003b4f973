"""The named SQL and Cypher that do the work. `$names` are bound parameters."""

from functools import cache
from importlib.resources import files


@cache
def read(name: str) -> str:
    """Return the text of the query file `name`, such as `likelihoods.sql`."""
    return files(__name__).joinpath(name).read_text(encoding="utf-8")
