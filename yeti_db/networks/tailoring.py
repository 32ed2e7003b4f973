"""What a method makes of one dataset: the processes that it selects and, for `plus`, the dataset's own evidence."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from yeti_db.arrays import Array
from yeti_db.arrays.activity import HALVES, STABLE, Measured, process_scores, standing_out
from yeti_db.arrays.cooccurrence import membership
from yeti_db.arrays.grouping import group_processes
from yeti_db.arrays.own import OwnEvidence, own_evidence, prominence, reliability
from yeti_db.arrays.selection import Selection
from yeti_db.arrays.standard import overlap_pvalues
from yeti_db.compendium.datasets import context_members
from yeti_db.errors import InputError
from yeti_db.networks.selection import KnownPairs
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, insert, insert_row, list_column

MOST_PROCESSES = 80
_UNRELATED_PAIRS = 1_000_000


@dataclass
class Tailoring:
    """`selected` numbers contexts from 0. `sources` has columns of `network_source` for them."""

    selected: Array
    sources: dict[str, Any]
    summary: dict[str, Any]
    path: Selection | None = None
    own: list[OwnEvidence] = field(default_factory=list)

    @property
    def context_ids(self) -> list[int]:
        """The global classifier stands in if nothing is selected."""
        return (self.selected + 1).tolist() or [0]


class Tailor:
    """Make one for many datasets: it keeps what they all need, if `many`."""

    def __init__(self, con: Connection, method: str, *, many: bool = False) -> None:
        self.con, self.method = con, method
        if method == "paper":
            self.known = KnownPairs(con, keep=many)
        else:
            self.contexts = context_members(con)
            a, b, label = arrays(con, "SELECT gene_a, gene_b, label FROM stored_pair WHERE part = 0")
            rows = np.append(np.flatnonzero(label), np.flatnonzero(label == 0)[:: len(a) // _UNRELATED_PAIRS + 1])
            self.standard = a[rows], b[rows], label[rows] > 0

    def __call__(self, data: Measured, values: Array | None = None) -> Tailoring:
        """`values` are the numbers behind the profiles, if they are at hand."""
        found = self._paper(data, values) if self.method == "paper" else self._plus(data)
        found.summary |= {"genes": len(data.keys), "samples": data.profiles.shape[1], "sources": len(found.selected)}
        return found

    def _paper(self, data: Measured, values: Array | None) -> Tailoring:
        path, pairs = self.known.select(data, data.profiles if values is None else values)
        chosen = path.selected
        sources = {
            "coefficient": path.coefficients[chosen],
            "standardized": (path.coefficients * path.scales)[chosen],
            "entered_at": [np.flatnonzero(path.columns[: path.step] == j)[-1] + 1 for j in chosen],
        }
        summary = {"known_pairs": pairs, "negative": int((path.coefficients < 0).sum()), "r_squared": path.r_squared}
        summary |= {"branch": path.branch, "step": path.step, "rank": path.rank}  # type: ignore[dict-item]
        return Tailoring(chosen, sources, summary, path)

    def _plus(self, data: Measured) -> Tailoring:
        scores = process_scores(data, self.contexts, HALVES)
        if np.isnan(scores[:, 0]).all():
            raise InputError("No process has five genes in this dataset. Give the whole expression matrix.")
        (usual,) = arrays(self.con, "SELECT score FROM usual_process ORDER BY context_id")
        score, stability = standing_out(scores, usual)
        stable = np.flatnonzero(stability >= STABLE)
        chosen = np.sort(stable[np.argsort(-score[stable], kind="stable")[:MOST_PROCESSES]])
        level, variability = arrays(
            self.con,
            "SELECT coalesce(level, 0.5) AS a, coalesce(variability, 0.5) AS b FROM gene "
            "LEFT JOIN usual_gene USING (gene_key) ORDER BY gene_key",
        )
        reliable = reliability(data, *self.standard)
        own = own_evidence(data, prominence(data, level[data.keys], variability[data.keys]), reliable)
        sources = {"coefficient": score[chosen], "standardized": score[chosen], "stability": stability[chosen]}
        summary = {"reliability": reliable, "scored": int(np.isfinite(score).sum())}
        return Tailoring(chosen, sources, summary, own=own)


def _save_path(con: Connection, network_id: int, identifiers: Array, selection: Selection) -> None:
    path = [[(identifiers[j], row[j]) for j in np.flatnonzero(row)] for row in selection.path]
    steps = {
        "step": np.arange(1, len(path) + 1),
        "context": identifiers[selection.columns],
        "entered": selection.entered,
        "penalty": selection.penalties,
        "statistic": pa.array(selection.statistics, from_pandas=True),
        "pvalue": pa.array(selection.pvalues, from_pandas=True),
        "r_squared": selection.explained,
        "coefficients": pa.array(path, pa.map_(pa.string(), pa.float64())),
    }
    insert(con, "lasso_step", steps, network_id=network_id)


def _groups(members: list[Array], chosen: Array, strengths: Array) -> Array:
    contexts = np.repeat(np.arange(len(members)), [len(keys) for keys in members])
    overlaps = overlap_pvalues(membership(contexts, np.unique(np.concatenate(members), return_inverse=True)[1])[chosen])
    pvalues = np.ones((len(chosen), len(chosen)))
    pvalues[overlaps.row, overlaps.col] = overlaps.data
    return group_processes(pvalues, strengths)


def save_tailoring(con: Connection, network_id: int, found: Tailoring) -> None:
    identifiers, names, genes = arrays(con, "SELECT identifier, name, genes FROM context ORDER BY context_id")
    if len(chosen := found.selected):
        members = context_members(con)
        described = {"context": identifiers[chosen], "name": names[chosen], "genes": genes[chosen]}
        described["process_group"] = names[chosen][_groups(members, chosen, found.sources["standardized"])]
        listed = {"members": [members[j] for j in chosen]}
        insert(con, "network_source", described | found.sources | listed, network_id=network_id)
    if found.path:
        _save_path(con, network_id, identifiers, found.path)
    for own in found.own:
        tables = {"edges": own.edges.tolist(), "log_ratios": own.log_ratios.tolist()}
        insert_row(con, "own_evidence", network_id=network_id, name=own.name, **tables)
        rows = {"gene_key": own.keys, "profile": list_column(own.profiles)}
        insert(con, "own_profile", rows, network_id=network_id, name=own.name)
