"""What the model says of each gene, as traits by which `prioritize` ranks the genome. This loads no Numba."""

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.gene_ranking import NetworkTraits, Traits, standardized
from yeti_db.arrays.numbering import places
from yeti_db.methods.base import Recipe
from yeti_db.methods.learned.rows import gene_rows
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, scalar


def network_traits(con: Connection, recipe: Recipe, keys: Array) -> NetworkTraits:
    """Describe the genes with the ascending `keys` by all evidence, by their predicted function, and by the study."""
    overall = gene_rows(con, "SELECT gene_key, overall FROM gene_description", keys)
    function = gene_rows(con, "SELECT gene_key, function_profile FROM gene_model", keys)
    membership = gene_rows(con, "SELECT gene_key, membership FROM gene_model", keys)
    blocks = [Traits(overall, 0.014, 0.005), Traits(function, 0.005, 0.0003)]
    degree = np.log(np.einsum("gc,c->g", membership, membership.mean(axis=0)) + 1e-9)
    found = NetworkTraits(blocks, degree[:, None], membership=membership)
    if recipe.network_id is None and not recipe.generic:
        found.relevance = standardized(np.log(membership[:, np.array(recipe.context_ids) - 1].sum(axis=1)))
    elif recipe.network_id is not None:
        stored, relevance = arrays(
            con,
            "SELECT gene_key, if(expressed IS false, 1, (summary ->> 'strength')::DOUBLE) * relevance "
            "FROM tailored_gene JOIN stored_network USING (network_id) WHERE network_id = ?",
            recipe.network_id,
        )
        found.relevance = np.append(relevance, 0)[places(stored, keys)]
        query = "SELECT gene_key, profile FROM tailored_gene WHERE network_id = ? AND profile IS NOT NULL"
        if share := scalar(con, "SELECT coexpression FROM tailoring WHERE network_id = ?", recipe.network_id):
            blocks.append(Traits(gene_rows(con, query, keys, recipe.network_id), 0.002 * share, 0.001 * share))
    return found
