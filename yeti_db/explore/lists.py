"""The methods of `Warehouse` for those who come with a list of genes, or with a tissue in mind."""

from typing import TYPE_CHECKING

from yeti_db.session import Session

if TYPE_CHECKING:
    import pandas as pd

    from yeti_db.explore.hits import Hits


class Prioritizing:
    """Ranks genes, and lists the tissues for which there can be a network."""

    _session: Session

    def prioritize(
        self,
        network: str,
        genes: Hits,
        score: str | None = None,
        top: int | None = None,
        *,
        best: str | None = None,
        method: str | None = None,
    ) -> pd.DataFrame:
        """Rank the genome from a hit list or a score for each gene. No gene's score uses its own label.

        The result's `attrs` hold the cross-validation: `informative`, `pvalue`, `accuracy`, and `verdict` in words.

        Args:
            network: An analysis, `generic` or `source:CONTEXT`.
            genes: A list of names, a file or data frame, or a series or dictionary of scores by gene.
            score: The column of scores; else a table's Z or P.
            top: How many genes to return; else, or with 0, all.
            best: Which scores are good: `low`, `high`, or `far` from 0; else the column's name decides.
            method: For a generic or source network, the method whose build to use; else the default.
        """
        from yeti_db.explore.prioritize import prioritize

        with self._session.network(network, method) as found:
            return prioritize(found, genes, score, top, best)

    def tissues(self, text: str = "") -> pd.DataFrame:
        """List the tissues and cell lines that `analyze` can tailor a network to, with the dataset of each.

        Args:
            text: A part of the name; else all are listed.
        """
        from yeti_db.compendium.atlases import list_tissues

        with self._session.reading() as con:
            return list_tissues(con, text)
