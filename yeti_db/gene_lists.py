"""The forms in which Python callers give genes."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from yeti_db.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    Genes = str | Path | Sequence[str] | pd.Series[Any] | pd.DataFrame


def gene_names(genes: Genes) -> list[str]:
    """Turn any way of giving genes into a list of names.

    A path or frame is read as a list of genes; a string is one gene.
    """
    import pandas as pd

    if isinstance(genes, Path | pd.DataFrame):
        from yeti_db.ingest.text.lists import read_names

        return read_names(genes)
    names = [genes] if isinstance(genes, str) else [str(gene) for gene in genes]
    if not names:
        raise InputError("Give at least one gene.")
    return names
