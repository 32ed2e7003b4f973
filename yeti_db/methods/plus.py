"""The method `plus`: a learned model of gene function, which a study tailors. Its steps are in `learned/`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from yeti_db.errors import InputError
from yeti_db.methods.base import Method, Parameters, Recipe, Tailoring

if TYPE_CHECKING:
    import pandas as pd

    from yeti_db.arrays import Array
    from yeti_db.arrays.gene_ranking import NetworkTraits
    from yeti_db.arrays.scoring import PairScorer
    from yeti_db.storage.database import Connection
    from yeti_db.studies.study import Study


class Plus(Method):
    """Our method."""

    name = "plus"
    about = "ours"
    version = 2
    defaults: ClassVar[Parameters] = {"sample": 500_000}
    tables = (
        "gene_model",
        "model_term",
        "typical_score",
        "calibration_pair",
        "generic_calibration",
        "pair_sum",
        "source_sum",
    )
    prepared_tables = ("description_version", "gene_description", "gene_neighborhood", "usual_gene", "usual_process")
    source_columns = ("stability", "genes", "weight")
    uses_contrast = True
    gives_gain = True
    sums_pairs_once = True
    tailors_to_tissues = True

    def parameters(self, options: Parameters) -> Parameters:
        if options.get("sample") and options["sample"] < 1000:
            raise InputError("Give a sample of at least 1,000 pairs, or 0 for all.")
        return super().parameters(options)

    def bytes_to_build(self, con: Connection, parameters: Parameters) -> float:
        from yeti_db.methods.learned.training import bytes_to_fit

        return bytes_to_fit(con, parameters["sample"])

    def prepare(self, con: Connection, parameters: Parameters, resume_folder: Path | None) -> None:
        from yeti_db.methods.learned.descriptions import store_descriptions

        store_descriptions(con, self.identity, self.prepared_tables)

    def fit(self, con: Connection, parameters: Parameters) -> None:
        from yeti_db.methods.learned.training import fit

        fit(con, self.name, parameters["sample"])

    def finish(self, con: Connection, resume_folder: Path, build_key: str) -> None:
        from yeti_db.methods.learned.sums import store_sums

        store_sums(con, self.name, resume_folder, build_key)

    def store_pairs(self, con: Connection, part: int) -> None:
        from yeti_db.methods.learned.sums import store_source_sums

        store_source_sums(con, part)

    def tailor(self, con: Connection, *, many: bool = False) -> Callable[[Study], Tailoring]:
        from yeti_db.methods.learned.tailoring import Tailor

        return Tailor(con)

    def describe(self, summary: dict[str, Any]) -> str:
        found = f"{summary['sources']} of {summary['scored']} processes stand out"
        said = [found if summary["sources"] else f"Nothing stands out among {summary['scored']} processes"]
        if "contrasted" in summary:
            said = [f"The network is tailored by {'the contrast' if summary['contrasted'] else 'expression alone'}"]
        elif not summary["sources"] and summary.get("strength") == 0:
            said.append("The genes' levels and variability point to none either, so the network is hardly tailored")
        if summary.get("off"):
            said.append(f"{summary['off']:,} genes are not expressed, and stay out of the network")
        if "tissue" not in summary:
            said.append(f"The study's co-expression has a reliability of {summary['reliability']:.2f} of 1")
        if "base_rate" in summary:
            said.append(f"Weights assume that {summary['base_rate']:.1%} of gene pairs are related")
        return ". ".join(said) + "."

    def off_genes(self, con: Connection, recipe: Recipe) -> list[int]:
        from yeti_db.storage.tables import column

        if recipe.tailoring:
            return recipe.tailoring.off_genes
        return column(
            con, "SELECT gene_key FROM tailored_gene WHERE network_id = ? AND NOT expressed", recipe.network_id
        )

    def scorer(self, con: Connection, recipe: Recipe, keys: Array) -> PairScorer:
        from yeti_db.methods.learned.weights import load_pair_sums, load_scorer

        return load_scorer(con, recipe, keys, load_pair_sums(con, self.name, keys))

    def weights_with_all(self, con: Connection, recipe: Recipe, keys: Array, genes: int) -> Callable[..., Array]:
        from yeti_db.arrays.stored_sums import FEW_GENES
        from yeti_db.methods.learned.weights import RowWeigher

        return RowWeigher(con, self.name, recipe, keys, few=genes <= FEW_GENES)

    def gene_traits(self, con: Connection, recipe: Recipe, keys: Array) -> NetworkTraits:
        from yeti_db.methods.learned.traits import network_traits

        return network_traits(con, recipe, keys)

    def pair_weigher(self, con: Connection, keys: Array, a: Array, b: Array) -> Callable[..., Array]:
        from yeti_db.methods.learned.weights import pair_weigher

        return pair_weigher(con, self.name, keys, a, b)

    def shares(self, con: Connection, recipe: Recipe, a: Array, b: Array) -> list[list[tuple[str, str, float]]]:
        from yeti_db.methods.learned.explanation import Explanations, observe_many

        found = Explanations(con, self.name, recipe, a, b, observe_many(con, self.name, a, b))
        return [found.shares(pair) for pair in range(len(a))]

    def explain(self, con: Connection, recipe: Recipe, a: int, b: int) -> pd.DataFrame:
        from yeti_db.methods.learned.explanation import explain

        return explain(con, self.name, recipe, a, b)
