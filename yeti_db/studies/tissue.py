"""What sets one tissue or cell line apart from the others of its atlas."""

from dataclasses import dataclass

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.expressed import expressed_levels
from yeti_db.arrays.gene_ranking import normal_ranks
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, insert

_NOISE, _ABSOLUTE_LEVEL = 0.5, 0.4
_EXPRESSED = 0.99
"""log2(1 + 1), less the rounding of stored profiles: a gene is expressed from one transcript per million up."""


@dataclass
class Tissue:
    """For each of a study's genes, a normal score for how particular it is to the tissue, and whether it is on."""

    relevance: Array
    expressed: Array

    @classmethod
    def of_atlas(cls, values: Array, column: int, scale: str) -> Tissue:
        """Describe one column of the genes x tissues log `values`, which the file held on the given `scale`."""
        level, usual = values[:, column], values.mean(axis=1)
        beyond = level - np.polyval(np.polyfit(usual, level, 1), usual)
        relevance = normal_ranks(beyond / (values.std(axis=1) + _NOISE)) + _ABSOLUTE_LEVEL * normal_ranks(level)
        expressed = expressed_levels(level, np.zeros(len(level), bool), None) if scale == "log" else level >= _EXPRESSED
        return cls(normal_ranks(relevance), expressed)

    def save(self, con: Connection, input_id: int, keys: Array) -> None:
        """Store the scores of the genes with those `keys`."""
        insert(con, "tissue_gene", {"gene_key": keys} | vars(self), input_id=input_id)


def stored_tissue(con: Connection, input_id: int) -> Tissue | None:
    """Load the tissue of an analysis in the order of its study's genes, if it is the analysis of one."""
    relevance, expressed = arrays(
        con,
        "SELECT relevance, expressed FROM tissue_gene JOIN study_value USING (input_id, gene_key) "
        "WHERE input_id = ? ORDER BY position",
        input_id,
    )
    return Tissue(relevance, expressed) if len(relevance) else None
