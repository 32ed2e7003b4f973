"""What every method provides. A method is one subclass of `Method`, in one file, listed in the registry.

Quick commands such as `neighbors` import every method. So a method's file imports the numerical libraries inside
the functions that need them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from yeti_db.arrays import Array
    from yeti_db.arrays.gene_ranking import NetworkTraits
    from yeti_db.arrays.scoring import PairScorer
    from yeti_db.storage.database import Connection
    from yeti_db.studies.study import Study

type Parameters = dict[str, Any]


@dataclass
class Tailoring:
    """What a method makes of one study. A method with tables of its own for this subclasses it.

    `selected` numbers the chosen contexts from 0, and `sources` has their columns of `network_source`, at least
    `coefficient` and `standardized`. `summary` holds figures about the whole fit.
    """

    selected: Array
    sources: dict[str, Any]
    summary: dict[str, Any]

    @property
    def context_ids(self) -> list[int]:
        """The IDs of the selected contexts. Context 0, the global classifier, stands in if there are none."""
        return (self.selected + 1).tolist() or [0]

    @property
    def off_genes(self) -> list[int]:
        """The keys of the genes that stay out of the network, because the study does not express them."""
        return []

    def with_random_contexts(self, contexts: int, random: np.random.Generator) -> Tailoring:
        """Return the same tailoring with as many contexts drawn at random, which `evaluate` uses as a control."""
        drawn = random.permutation(contexts)[: len(self.context_ids)]
        drawn.sort()
        return replace(self, selected=drawn)

    def save(self, con: Connection, network_id: int) -> None:
        """Store whatever else the method needs to score this network later."""


@dataclass(frozen=True)
class Recipe:
    """Which of a method's networks to score: the generic one, one source network, or a tailored one.

    A tailored network has its `tailoring` until it is saved, and its `network_id` from then on.
    """

    context_ids: list[int]
    generic: bool = False
    network_id: int | None = None
    tailoring: Tailoring | None = None


class Method(ABC):
    """A way to train source networks on the compendium, and to tailor them to a study."""

    name: ClassVar[str]
    about: ClassVar[str]
    """A few words for the command line's help."""
    version: ClassVar[int] = 1
    """Raise this whenever results change. Builds, checkpoints and analyses of other versions are then stale."""
    defaults: ClassVar[Parameters] = {}
    """The options of `build` that the method takes, with their default values."""
    tables: ClassVar[tuple[str, ...]] = ()
    """The tables that only this method's build fills. They are emptied before it runs."""
    prepared_tables: ClassVar[tuple[str, ...]] = ()
    """The tables that `prepare` fills and keeps up to date, and that `evaluate` therefore leaves as they are."""
    source_columns: ClassVar[tuple[str, ...]] = ("genes",)
    """The columns of `network_source` that `sources` shows after the coefficient."""
    summary_columns: ClassVar[tuple[str, ...]] = ()
    """The figures of an analysis's summary that `sources` repeats in every row."""
    fits_from_counts: ClassVar[bool] = False
    """Whether `fit` needs only the bin counts, so that `evaluate` can afford to repeat it for each dataset."""
    uses_contrast: ClassVar[bool] = False
    """Whether `tailor` follows a study's contrast, and then gives its processes' direction, P value and FDR."""
    gives_gain: ClassVar[bool] = False
    """Whether tailored and generic weights are on one scale, so that their difference is shown as `gain`."""
    sums_pairs_once: ClassVar[bool] = False
    """Whether scoring all pairs of a network takes a time that does not depend on the size of the compendium."""
    tailors_to_tissues: ClassVar[bool] = False
    """Whether `tailor` takes a study with a `tissue`, which has only one sample."""

    @property
    def suffix(self) -> str:
        """What ends the stored names of this method's generic, source and catalogued networks."""
        return f"@{self.name}"

    @property
    def identity(self) -> str:
        """The name and version as they enter fingerprints. A first version goes by the name alone."""
        return self.name if self.version == 1 else f"{self.name} {self.version}"

    # Building. These run in this order, in the transaction of `build`.

    def parameters(self, options: Parameters) -> Parameters:
        """Check the options that the user gave, all of which are among `defaults`, and complete them."""
        return self.defaults | options

    def bytes_to_build(self, con: Connection, parameters: Parameters) -> float:
        """Estimate the arrays that the build must hold at once, when the gold standard has been made."""
        return 0

    def prepare(self, con: Connection, parameters: Parameters, resume_folder: Path | None) -> None:  # noqa: B027
        """Do work that later builds can reuse. It may be committed although the build then fails."""

    @abstractmethod
    def fit(self, con: Connection, parameters: Parameters) -> None:
        """Learn from the gold standard. `evaluate` also runs this with temporary tables in place of the real ones."""

    def finish(self, con: Connection, resume_folder: Path, build_key: str) -> None:  # noqa: B027
        """Store what only saves time later, and so need not be repeated by `evaluate`."""

    def store_pairs(self, con: Connection, part: int) -> None:  # noqa: B027
        """Store source weights for SQL: of the known interactions (part 0), or of a materialized gene list."""

    # Tailoring and scoring. These only read.

    @abstractmethod
    def tailor(self, con: Connection, *, many: bool = False) -> Callable[[Study], Tailoring]:
        """Return a function that tailors the build to a study. With `many`, it may keep what all studies need."""

    @abstractmethod
    def describe(self, summary: dict[str, Any]) -> str:
        """Put the summary of a tailoring into a sentence or two."""

    def off_genes(self, con: Connection, recipe: Recipe) -> list[int]:
        """List the keys of the genes that have weights in a network, but stay out of its edges."""
        return []

    @abstractmethod
    def scorer(self, con: Connection, recipe: Recipe, keys: Array) -> PairScorer:
        """Load what scores pairs of the genes with the ascending `keys`. The result needs no connection."""

    @abstractmethod
    def shares(self, con: Connection, recipe: Recipe, a: Array, b: Array) -> list[list[tuple[str, str, float]]]:
        """Split each pair's log-odds into parts that add up to it, the prior first: name, detail and amount."""

    def explain(self, con: Connection, recipe: Recipe, a: int, b: int) -> pd.DataFrame:
        """Return the rows that `explain` prints for two gene keys, with at least `dataset` and `log_odds`."""
        import numpy as np
        import pandas as pd

        (parts,) = self.shares(con, recipe, np.array([a]), np.array([b]))
        return pd.DataFrame(parts, columns=["dataset", "detail", "log_odds"])

    def weights_with_all(self, con: Connection, recipe: Recipe, keys: Array, genes: int) -> Callable[..., Array]:
        """Return a function that scores some of the ascending `keys`, by position, with all of them.

        It will be asked about that many `genes` in all, and gives -1 for a gene with itself. With a second
        argument, it need not score the genes before that position.
        """
        from yeti_db.arrays.scoring import weight_rows

        scorer = self.scorer(con, recipe, keys)
        return lambda rows, first=0: weight_rows(scorer, rows, len(keys), first)

    def gene_traits(self, con: Connection, recipe: Recipe, keys: Array) -> NetworkTraits:
        """Describe the genes with the ascending `keys` for `prioritize`: by their weights to some reference genes."""
        from yeti_db.arrays.gene_ranking import reference_genes, traits_from_weights

        rows = reference_genes(len(keys))
        return traits_from_weights(self.weights_with_all(con, recipe, keys, len(rows))(rows))

    def pair_weigher(self, con: Connection, keys: Array, a: Array, b: Array) -> Callable[..., Array]:
        """Return `weigh(recipe, rows)`, for scoring the same pairs in many networks. `rows` picks some of them.

        `a` and `b` are positions in the ascending `keys`.
        """
        return lambda recipe, rows=slice(None): self.scorer(con, recipe, keys).pairs(a[rows], b[rows])
