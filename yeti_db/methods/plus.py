"""The method `plus`: tables that are fitted jointly, and the study itself as further evidence."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from yeti_db.errors import InputError
from yeti_db.methods.base import Parameters, Recipe, Tailoring
from yeti_db.methods.binned import BinnedMethod

if TYPE_CHECKING:
    from yeti_db.arrays.own import OwnEvidence
    from yeti_db.storage.database import Connection
    from yeti_db.studies.study import Study

_MOST_PROCESSES = 80
_UNRELATED_PAIRS = 1_000_000


@dataclass
class _OwnTailoring(Tailoring):
    """A selection together with the datasets that were made of the study."""

    own: list[OwnEvidence]

    def save(self, con: Connection, network_id: int) -> None:
        from yeti_db.storage.tables import insert, insert_row, list_column

        for own in self.own:
            tables = {"edges": own.edges.tolist(), "log_ratios": own.log_ratios.tolist()}
            insert_row(con, "own_evidence", network_id=network_id, name=own.name, **tables)
            rows = {"gene_key": own.keys, "profile": list_column(own.profiles)}
            insert(con, "own_profile", rows, network_id=network_id, name=own.name)


class Plus(BinnedMethod):
    """Our method."""

    name = "plus"
    about = "ours"
    defaults: ClassVar[Parameters] = {"sample": 1_000_000}
    tables = ("usual_gene", "usual_process")
    source_columns = ("stability", "genes")

    def parameters(self, options: Parameters) -> Parameters:
        if options.get("sample") and options["sample"] < 1000:
            raise InputError("Give a sample of at least 1,000 pairs, or 0 for all.")
        return super().parameters(options)

    def add_datasets(self, con: Connection) -> None:
        from yeti_db.training.joint_fit import add_shared_partners

        add_shared_partners(con)

    def fit(self, con: Connection, parameters: Parameters) -> None:
        from yeti_db.training.joint_fit import fit_jointly

        fit_jointly(con, self.name, parameters["sample"])

    def finish(self, con: Connection) -> None:
        from yeti_db.training.joint_fit import measure_usual

        measure_usual(con)

    def tailor(self, con: Connection, *, many: bool = False) -> Callable[[Study], Tailoring]:
        import numpy as np

        from yeti_db.arrays.activity import HALVES, STABLE, process_scores, standing_out
        from yeti_db.arrays.own import own_evidence, prominence, reliability
        from yeti_db.compendium.datasets import context_members
        from yeti_db.storage.tables import arrays

        contexts = context_members(con)
        a, b, label = arrays(con, "SELECT gene_a, gene_b, label FROM stored_pair WHERE part = 0")
        rows = np.append(np.flatnonzero(label), np.flatnonzero(label == 0)[:: len(a) // _UNRELATED_PAIRS + 1])
        standard = a[rows], b[rows], label[rows] > 0
        (usual,) = arrays(con, "SELECT score FROM usual_process ORDER BY context_id")
        level, variability = arrays(
            con,
            "SELECT coalesce(level, 0.5) AS a, coalesce(variability, 0.5) AS b FROM gene "
            "LEFT JOIN usual_gene USING (gene_key) ORDER BY gene_key",
        )

        def tailor(study: Study) -> Tailoring:
            data = study.measured
            scores = process_scores(data, contexts, HALVES)
            if np.isnan(scores[:, 0]).all():
                raise InputError("No process has five genes in this dataset. Give the whole expression matrix.")
            score, stability = standing_out(scores, usual)
            stable = np.flatnonzero(stability >= STABLE)
            chosen = np.sort(stable[np.argsort(-score[stable], kind="stable")[:_MOST_PROCESSES]])
            reliable = reliability(data, *standard)
            own = own_evidence(data, prominence(data, level[data.keys], variability[data.keys]), reliable)
            sources = {"coefficient": score[chosen], "standardized": score[chosen], "stability": stability[chosen]}
            summary = {"reliability": reliable, "scored": int(np.isfinite(score).sum())}
            return _OwnTailoring(chosen, sources, summary, own)

        return tailor

    def describe(self, summary: dict[str, Any]) -> str:
        found = f"{summary['sources']} of {summary['scored']} processes stand out"
        if not summary["sources"]:
            found = f"Nothing stands out among {summary['scored']} processes, so the network rests on the global table"
        return f"{found}. Its reliability as evidence is {summary['reliability']:.2f} of 1."

    def own_evidence(self, con: Connection, recipe: Recipe) -> list[OwnEvidence]:
        import numpy as np

        from yeti_db.arrays.own import OwnEvidence
        from yeti_db.storage.tables import arrow, matrix

        if isinstance(recipe.tailoring, _OwnTailoring):
            return recipe.tailoring.own
        found = []
        listed = "SELECT name, edges, log_ratios FROM own_evidence WHERE network_id = ?"
        for name, edges, log_ratios in con.execute(listed, [recipe.network_id]).fetchall():
            query = "SELECT gene_key, profile FROM own_profile WHERE network_id = ? AND name = ?"
            rows = arrow(con, query, recipe.network_id, name)
            keys, profiles = rows["gene_key"].to_numpy(), matrix(rows["profile"])
            found.append(OwnEvidence(name, keys, profiles, np.array(edges), np.array(log_ratios)))
        return found
