"""A warehouse file together with the resources that work on it may use."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from yeti_db import parallel
from yeti_db.errors import InputError
from yeti_db.gene_lists import gene_names
from yeti_db.storage.database import Connection, Database

if TYPE_CHECKING:
    from yeti_db.gene_lists import Genes
    from yeti_db.networks.base import EdgeQuery, OpenNetwork


@dataclass(frozen=True)
class Session:
    """Opens the warehouse, or a network in it, for one step of a command."""

    path: Path
    resources: parallel.Resources

    @contextmanager
    def working(self) -> Iterator[Database]:
        """Yield the database, for work that opens and closes the file as it goes."""
        with parallel.using(self.resources):
            yield Database(self.path)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Yield a connection for reading."""
        with self.working() as db, db.reading() as con:
            yield con

    @contextmanager
    def writing(self, *, create: bool = False) -> Iterator[Connection]:
        """Yield a connection in one transaction, and with `create` make the warehouse if there is none."""
        with self.working() as db, db.writing(create=create) as con:
            yield con

    @contextmanager
    def network(self, name: str, method: str | None = None) -> Iterator[OpenNetwork]:
        """Yield a network on a connection for reading."""
        from yeti_db.networks.lookup import find_network

        with self.reading() as con:
            yield find_network(con, name, method)

    def check_outputs(self, *targets: str | Path) -> None:
        """Refuse to write over a file that the warehouse records as an input, or that lies in an input folder."""
        if not (existing := [Path(target) for target in targets if Path(target).exists()]):
            return
        with self.reading() as con:
            recorded = con.execute("SELECT name, path FROM input JOIN input_file USING (input_id)").fetchall()
        for name, path in recorded:
            for target in existing if Path(path).is_absolute() and Path(path).exists() else ():
                if target.samefile(path) or target.resolve().is_relative_to(Path(path).resolve()):
                    raise InputError(f"{target} is an input of {name}, and would be overwritten. Choose another name.")


def edge_query(network: OpenNetwork, genes: Genes | None, min_weight: float | None, top: int | None) -> EdgeQuery:
    """Turn a user's choice of edges, with genes by name, into a query by gene key."""
    from yeti_db.genes.index import GeneIndex
    from yeti_db.networks.base import EdgeQuery

    return EdgeQuery(min_weight, top, None if genes is None else GeneIndex(network.con).require(gene_names(genes)))
