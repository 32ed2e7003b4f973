"""The Python interface: one method for each command.

Each method imports what it needs, so that a quick query does not wait for the numerical libraries to load.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from yeti_db.errors import InputError
from yeti_db.evaluation.commands import Evaluate
from yeti_db.explore.commands import Exploring
from yeti_db.genes.lists import gene_names
from yeti_db.graph.commands import Graph
from yeti_db.knockdown.commands import Knockdown
from yeti_db.parallel import Resources, parse_memory
from yeti_db.session import Session

if TYPE_CHECKING:
    import pandas as pd

    from yeti_db.genes.lists import Genes
    from yeti_db.ingest.text.table import Source


class Warehouse(Exploring):
    """A warehouse file: `path`, else `$YETI_DB`, else `yeti.duckdb`. It is open only while a method runs.

    `threads` and `memory`, such as `"8GB"`, bound DuckDB, BLAS and the kernels together. `scheduler` is the
    address of a Dask scheduler. Notes go to the logger `yeti_db`. Expected failures raise `YetiError`.
    """

    def __init__(
        self,
        path: str | Path | None = None,
        *,
        threads: int | None = None,
        memory: str | None = None,
        scheduler: str | None = None,
    ) -> None:
        self.path = Path(path or os.environ.get("YETI_DB") or "yeti.duckdb").expanduser()
        self._session = Session(self.path, Resources(threads, parse_memory(memory) if memory else None, scheduler))
        self.graph, self.knockdown = Graph(self._session), Knockdown(self._session)
        self.evaluate = Evaluate(self._session)

    def __repr__(self) -> str:
        return f"Warehouse({str(self.path)!r})"

    def __enter__(self) -> Warehouse:
        return self

    def __exit__(self, *_: object) -> None:
        """There is nothing to close."""

    def ingest(self, kind: str, *sources: Source, replace: bool = False, **options: Any) -> pd.DataFrame:
        """Load files, URLs, accessions or frames, and return what became of their rows.

        `kind` is `manifest`, `genes`, `ontology`, `expression`, `interactions`, `gene_sets`, `motifs`,
        `standard` or `mesh`; `options` are the keys of that kind's manifest entry.

        >>> Warehouse().ingest("expression", "counts.tsv.gz", scale="counts")  # doctest: +SKIP
        """
        from yeti_db.ingest.loading.load import load
        from yeti_db.ingest.loading.manifest import entries_for, read_manifest

        problems: list[str] = []
        if kind == "manifest":
            if options or not sources:
                raise InputError("Give a manifest file, and put options in its entries.")
            entries = [entry for source in sources for entry in read_manifest(str(source), problems)]
        else:
            entries = entries_for(kind.replace("-", "_"), sources, options)
        with self._session.working() as db:
            return load(db, entries, problems, replace=replace or kind == "manifest")

    def fetch(self, *sources: str, refresh: bool = False, to: str | Path | None = None) -> pd.DataFrame:
        """Download URLs, accessions or all that a manifest names into the cache, and copy them `to` a folder."""
        from yeti_db.ingest.loading.fetch import fetch

        return fetch([str(source) for source in sources], refresh=refresh, folder=Path(to) if to else None)

    def build(
        self, method: str = "paper", *, regularize: bool = True, sample: int | None = None, generic: bool | None = None
    ) -> pd.DataFrame:
        """Train the source networks, and return the status of the builds and networks.

        `plus` trains on a seeded `sample` of each label: a million pairs by default, all with 0.
        `generic` says whether to store the generic network's strong edges; by default, if that is quick.
        """
        from yeti_db.networks.analysis import store_generic
        from yeti_db.training.build import build, build_parameters

        parameters = build_parameters(method, regularize, sample)
        with self._session.working() as db:
            with db.writing() as con:
                build(con, method, parameters, db.resume_folder)
            store_generic(db, method, generic)
        return self.status().query("state != 'loaded'").reset_index(drop=True)

    def materialize(self, genes: Genes | None = None, *, dry_run: bool = False, clear: bool = False) -> pd.DataFrame:
        """Put every pair of `genes` in the `evidence` and `source_edge` views. `clear` drops earlier lists."""
        import pandas as pd

        from yeti_db.genes.index import GeneIndex
        from yeti_db.training import materialize

        if genes is None and not clear:
            raise InputError("Give --genes FILE, or --clear.")
        names = None if genes is None else gene_names(Path(genes) if isinstance(genes, str) else genes)
        with self._session.reading() if dry_run else self._session.writing() as con:
            if clear and not dry_run:
                materialize.clear(con)
            if names is None:
                return pd.DataFrame(columns=["genes", "pairs", "bytes"])
            keys = GeneIndex(con).require(names)
            return pd.DataFrame([materialize.materialize(con, keys, self.path.absolute().parent, dry_run=dry_run)])

    def analyze(
        self,
        expression: Source,
        name: str | None = None,
        method: str = "paper",
        *,
        edges: bool = True,
        min_weight: float = 0.1,
        **options: Any,
    ) -> pd.DataFrame:
        """Tailor a network to one dataset, and return its `sources`. `options` are those of loading expression.

        Edges from `min_weight` up are stored, with each gene's best. Without `edges`, all are left to demand.
        """
        from yeti_db.ingest.loading.load import expression_entries
        from yeti_db.networks.analysis import analyze
        from yeti_db.networks.stored import EdgeLimits

        keep = EdgeLimits(min_weight) if edges else None
        entry, *more = expression_entries((expression,), options | {"name": name})
        if more:
            paths = ", ".join(str(one.path) for one in [entry, *more][:8])
            raise InputError(f"That is {len(more) + 1} datasets. Use `yeti-db catalog`, or choose one: {paths}.")
        with self._session.working() as db:
            analyze(db, entry, method, keep)
        return self.sources(str(entry.name))

    def store(
        self,
        network: str,
        *,
        method: str | None = None,
        min_weight: float = 0.1,
        per_gene: int = 25,
        max_edges: int = 2_000_000,
    ) -> pd.DataFrame:
        """Score all pairs of a network and keep its strong edges, for the `edge` view and quick queries."""
        from yeti_db.networks.analysis import store
        from yeti_db.networks.stored import EdgeLimits

        with self._session.working() as db:
            name = store(db, network, method, EdgeLimits(min_weight, per_gene, max_edges))
        status = self.status()
        return status[(status.name == name) & (status.state == "fresh")].reset_index(drop=True)

    def sources(self, name: str) -> pd.DataFrame:
        """The processes selected for an analysis: context, name, coefficient, and more."""
        from yeti_db.networks.names import find_network
        from yeti_db.networks.sources import sources

        with self._session.reading() as con:
            return sources(con, find_network(con, name))

    def score(
        self, network: str, pairs: Source | Sequence[Sequence[str]], method: str | None = None, *, lenient: bool = False
    ) -> pd.DataFrame:
        """The exact weight of each pair of a two-column file, frame or list, in order."""
        import pandas as pd

        from yeti_db.networks.names import find_network
        from yeti_db.networks.pairs import score

        source = pairs if isinstance(pairs, str | Path | pd.DataFrame) else pd.DataFrame(list(pairs))
        with self._session.reading() as con:
            return score(con, find_network(con, network, method), source, lenient=lenient)

    def explain(self, network: str, gene_a: str, gene_b: str, method: str | None = None) -> pd.DataFrame:
        """The prior and each dataset's bin and share of the log-odds. The last row's `weight` is the edge's."""
        from yeti_db.genes.index import GeneIndex
        from yeti_db.networks.explain import explain
        from yeti_db.networks.names import find_network

        with self._session.reading() as con:
            a, b = GeneIndex(con).require([str(gene_a), str(gene_b)]).tolist()
            return explain(con, find_network(con, network, method), a, b)

    def sql(self, query: str, parameters: Any = None, *, write: bool = False) -> pd.DataFrame:
        """Run SQL, read-only unless `write`. `parameters` are bound to `?` or `$name`."""
        from yeti_db.upkeep import sql

        with self._session.writing() if write else self._session.reading() as con:
            return sql.query(con, query, parameters, write=write)

    def status(self, name: str | None = None) -> pd.DataFrame:
        """Every load, build and network; or all that is recorded about the one called `name`."""
        from yeti_db.upkeep.status import details, overview

        with self._session.reading() as con:
            return overview(con) if name is None else details(con, name)

    def remove(self, name: str, kind: str | None = None, *, rewrite: bool = True) -> pd.DataFrame:
        """Remove a network or a load. Without `rewrite` its rows go, but their bytes stay in the file."""
        import pandas as pd

        from yeti_db.upkeep.remove import remove

        with self._session.working() as db:
            return pd.DataFrame({"removed": [name], "kind": [remove(db, name, kind, rewrite=rewrite)]})

    def demo(self, folder: str | Path = "yeti-demo", seed: int = 1) -> pd.DataFrame:
        """Simulate inputs in `folder`, then load, build and analyze them. Returns planted beside recovered."""
        from yeti_db.simulation.demo import demo

        return demo(Path(folder), self, seed)
