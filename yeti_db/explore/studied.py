"""The samples behind a network, for the questions that need them."""

import numpy as np

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.genes.index import symbols
from yeti_db.networks.base import OpenNetwork
from yeti_db.storage.tables import run, scalar
from yeti_db.studies.study import Study, stored_study


def study_behind(network: OpenNetwork) -> Study | str:
    """Return a network's study, or else a clause that says why there is none."""
    try:
        study_id = network.study_id()
    except InputError:
        return f"{network.name} is not an analysis, so it has no samples"
    if (study := stored_study(network.con, study_id)) is None:
        return f"{network.name} was made by a release that stored no values (`yeti-db refresh` reads them again)"
    return f"{network.name} rests on one profile, not on samples" if len(study.samples) == 1 else study


def holds_cells(network: OpenNetwork) -> bool:
    """Tell whether the columns of an analysis's study are pools of cells, which are not independent samples."""
    return bool(scalar(network.con, "SELECT decisions ->> 'pools' FROM input WHERE input_id = ?", network.study_id()))


def expressed_keys(network: OpenNetwork, study: Study) -> Array:
    """Return the ascending keys of the network's genes that its study measured and expresses."""
    keys = study.keys
    if not len(network.off_genes()):  # not every method leaves them out itself
        levels = run(network.con, "usual_genes").df().set_index("gene_key").level
        keys = keys[study.expressed(levels.reindex(range(len(symbols(network.con)))).to_numpy(float))]
    return np.intersect1d(keys, network.genes())
