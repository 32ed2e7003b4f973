"""`export`: edges in the formats of other programs, or all results as a workbook."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import numpy as np
import pandas as pd
from xopen import xopen

from yeti_db.arrays import Array
from yeti_db.delimited import write_delimited
from yeti_db.errors import InputError
from yeti_db.genes.index import distinct_symbols
from yeti_db.networks.base import UNLIMITED, EdgeQuery, OpenNetwork
from yeti_db.outputs import BLUE, GOLD, GREY, check_target, replacing
from yeti_db.parallel import spans
from yeti_db.progress import log, track
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays

_FOR_CYTOSCAPE = 200_000  # edges


@dataclass
class Export:
    """Edges that are ready to write. They join rows of `genes`, which has the columns name, gene_id and description.

    `edges` has them all, or only their columns if `rest` is to fetch them. That takes an order in SQL.
    """

    network: OpenNetwork
    genes: pd.DataFrame
    edges: pd.DataFrame
    rest: Callable[..., Iterator[pd.DataFrame]] | None = None
    rest_count: int = 0

    def __len__(self) -> int:
        return len(self.edges) + self.rest_count

    def pieces(self, *order: str) -> Iterator[pd.DataFrame]:
        """Yield the edges as one or more frames."""
        return self.rest(*order) if self.rest else iter([self.edges])

    def named(self, edges: pd.DataFrame) -> pd.DataFrame:
        """Return edges with their genes by name."""
        names = self.genes.name.array
        return edges.assign(gene_a=names[edges.gene_a.to_numpy()], gene_b=names[edges.gene_b.to_numpy()])

    def frame(self) -> pd.DataFrame:
        """Return the edges that are in memory, with their genes by name."""
        return self.named(self.edges)

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """Yield each edge as plain Python values, with its genes by row number."""
        for piece in self.pieces():
            yield from zip(*(values.tolist() for _, values in piece.items()), strict=True)


def _gene_table(con: Connection, keys: Array, *, ids: bool) -> pd.DataFrame:
    gene_ids, about = arrays(con, "SELECT gene_id, coalesce(description, '') FROM gene ORDER BY gene_key")
    names = gene_ids if ids else distinct_symbols(con)
    return pd.DataFrame({"name": names[keys], "gene_id": gene_ids[keys], "description": about[keys]}, dtype=str)


def gather(network: OpenNetwork, query: EdgeQuery, *, ids: bool, most: int | None = 0) -> Export:
    """Choose edges, and make a table of their genes, which are named by ID if `ids`.

    The edges are fetched as they are written, unless `most` is None, for all of them now, or a number to fetch now.
    """
    part = network.choose(query)
    if query.keys is None and query.unbounded:
        best = f", and each gene's best {part.per_gene}" if 0 < part.per_gene < UNLIMITED else ""
        log.info("These are the edges from %.4g up%s. --min-weight and --top choose others.", part.complete_from, best)
    used = part.genes()
    row_of = np.zeros(used.max(initial=0) + 1, int)
    row_of[used] = np.arange(len(used))

    def numbered(edges: pd.DataFrame) -> pd.DataFrame:
        return edges.assign(gene_a=row_of[edges.gene_a.to_numpy(int)], gene_b=row_of[edges.gene_b.to_numpy(int)])

    genes = _gene_table(network.con, used, ids=ids)
    if most is None:
        return Export(network, genes, numbered(part.whole().rows))
    held = numbered(part.strongest(most))
    return Export(network, genes, held, lambda *order: map(numbered, part.pieces(*order)), len(part) - len(held))


def _table(export: Export, path: Path, delimiter: str) -> None:
    with xopen(path, "wt", encoding="utf-8") as file:
        for number, piece in enumerate(export.pieces()):
            write_delimited(export.named(piece), file, delimiter, header=number == 0)


def _parquet(export: Export, path: Path) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    tables = (pa.Table.from_pandas(export.named(piece), preserve_index=False) for piece in export.pieces())
    with parquet.ParquetWriter(path, (first := next(tables)).schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _graphml(export: Export, path: Path) -> None:
    """Write GraphML line by line, because NetworkX's writer holds the whole document as a tree."""
    titles = {
        "gene_id": "string",
        "description": "string",
        "weight": "double",
        "known": "boolean",
        "direction": "string",
        "gain": "double",
    }
    ids = [quoteattr(name) for name in export.genes.name]
    with xopen(path, "wt", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        for owner, table in (("node", export.genes), ("edge", export.edges)):
            for title in filter(titles.get, table.columns):
                file.write(f'<key id="{title}" for="{owner}" attr.name="{title}" attr.type="{titles[title]}"/>\n')
        kind = "directed" if export.network.directed else "undirected"
        file.write(f'<graph id={quoteattr(export.network.name)} edgedefault="{kind}">\n')
        file.writelines(
            f'<node id={name}><data key="gene_id">{escape(gene_id)}</data>'
            f'<data key="description">{escape(about)}</data></node>\n'
            for name, gene_id, about in zip(ids, export.genes.gene_id, export.genes.description, strict=True)
        )
        further = "".join(f'<data key="{title}">{{}}</data>' for title in export.edges.columns[4:])
        file.writelines(
            f'<edge source={ids[a]} target={ids[b]}><data key="weight">{weight!r}</data>'
            f'<data key="known">{"true" if known else "false"}</data>{further.format(*more)}</edge>\n'
            for a, b, weight, known, *more in export.rows()
        )
        file.write("</graph>\n</graphml>\n")


def _cx2_style(export: Export) -> dict[str, Any]:
    known = {"attribute": "known", "type": "boolean", "map": [{"v": True, "vp": GOLD}]}
    edge = {"EDGE_LINE_COLOR": GREY, "EDGE_TARGET_ARROW_SHAPE": "triangle" if export.network.directed else "none"}
    return {
        "default": {
            "network": {},
            "node": {"NODE_BORDER_COLOR": BLUE, "NODE_BACKGROUND_COLOR": "#FFFFFF"},
            "edge": edge,
        },
        "nodeMapping": {"NODE_LABEL": {"type": "PASSTHROUGH", "definition": {"attribute": "name", "type": "string"}}},
        "edgeMapping": {"EDGE_LINE_COLOR": {"type": "DISCRETE", "definition": known}},
    }


def _cx2(export: Export, path: Path) -> None:
    titles, types = list(export.edges.columns[2:]), {"weight": "double", "known": "boolean", "gain": "double"}
    declared = {
        owner: {name: {"d": types.get(name, "string")} for name in names}
        for owner, names in (("networkAttributes", ["name"]), ("nodes", list(export.genes.columns)), ("edges", titles))
    }
    edges = (
        {"id": k, "s": a, "t": b, "v": dict(zip(titles, values, strict=True))}
        for k, (a, b, *values) in enumerate(export.rows())
    )
    aspects: dict[str, Iterable[Any]] = {
        "attributeDeclarations": [declared],
        "networkAttributes": [{"name": export.network.name}],
        "nodes": ({"id": k, "v": gene} for k, gene in enumerate(export.genes.to_dict("records"))),
        "edges": edges,
        "visualProperties": [_cx2_style(export)],
    }
    counts = {"nodes": len(export.genes), "edges": len(export)}
    listed = {"metaData": [{"name": name, "elementCount": counts.get(name, 1)} for name in aspects]}
    with xopen(path, "wt", encoding="utf-8") as file:
        file.write('[{"CXVersion": "2.0", "hasFragments": false}')
        for name, elements in (listed | aspects | {"status": [{"error": "", "success": True}]}).items():
            file.write(f',\n{{"{name}": [')
            file.writelines(("," if k else "") + json.dumps(element) for k, element in enumerate(elements))
            file.write("]}")
        file.write("]\n")


def _dat(export: Export, path: Path) -> None:
    with xopen(path, "wt", encoding="utf-8") as file:
        for piece in export.pieces():
            write_delimited(export.named(piece[["gene_a", "gene_b", "weight"]]), file, "\t", header=False)


def _write_dab(path: Path, names: pd.Series[str], rows: Iterable[Array]) -> None:
    """Write Sleipnir's binary format, from `rows` that each hold one gene's weights with all genes."""
    with path.open("wb") as file:
        file.write(len(names).to_bytes(4, "little") + "".join(f"{name}\0" for name in names).encode("utf-16-be"))
        file.writelines(row[k + 1 :].astype("<f4").tobytes() for k, row in enumerate(rows))


def _dab_rows(export: Export) -> Iterator[Array]:
    count, done = len(export.genes), 0
    row = np.full(count, np.inf)
    for piece in export.pieces("least(gene_a, gene_b)"):
        first, second = np.sort(piece[["gene_a", "gene_b"]].to_numpy(), axis=1).T
        genes, starts = np.unique(first, return_index=True)
        weights = piece.weight.to_numpy()
        for gene, (start, stop) in zip(genes, pairwise([*starts, len(piece)]), strict=True):
            while done < gene:
                yield row
                row, done = np.full(count, np.inf), done + 1
            row[second[start:stop]] = weights[start:stop]
    for _ in range(done, count):
        yield row
        row = np.full(count, np.inf)


def _whole_dab(network: OpenNetwork, path: Path, *, ids: bool) -> dict[str, int]:
    con, count = network.con, len(keys := network.genes())
    weigh, blocks = network.weights_with_all(keys, count), spans(count, 256)
    strips = (weigh(np.arange(count)[block], block.start) for block in track(blocks, "Scoring", len(blocks)))
    _write_dab(path, _gene_table(con, keys, ids=ids).name, (row for strip in strips for row in strip))
    return {"genes": count, "edges": count * (count - 1) // 2}


WRITERS: dict[str, Callable[[Export, Path], None]] = {
    ".tsv": lambda export, path: _table(export, path, "\t"),
    ".csv": lambda export, path: _table(export, path, ","),
    ".parquet": _parquet,
    ".graphml": _graphml,
    ".cx2": _cx2,
    ".dat": _dat,
    ".dab": lambda export, path: _write_dab(path, export.genes.name, _dab_rows(export)),
}
_SUFFIXES = (".xlsx", *WRITERS, *(f"{suffix}.gz" for suffix in WRITERS if suffix not in (".parquet", ".dab")))


def export(network: OpenNetwork, path: Path, query: EdgeQuery, *, ids: bool) -> dict[str, int]:
    """Write edges in the format that the name says. A DAB from weight 0 up holds every pair of the genome."""
    check_target(path, *_SUFFIXES)
    suffix = "." + path.name.lower().removesuffix(".gz").rpartition(".")[2]
    if network.directed and suffix in (".dat", ".dab"):
        raise InputError("Sleipnir's formats have no direction. Export a knockdown network in another.")
    with replacing(path) as target:
        if suffix == ".dab" and query.min_weight == 0 and query.keys is None and query.top is None:
            return _whole_dab(network, target, ids=ids)
        if suffix == ".xlsx":
            from yeti_db.explore.workbook import most_edges, write_workbook

            found = gather(network, query, ids=ids, most=most_edges(network, query))
            return write_workbook(network, found.frame(), len(found), query, target)
        found = gather(network, query, ids=ids)
        if suffix in (".graphml", ".cx2") and len(found) > _FOR_CYTOSCAPE:
            log.info("Cytoscape is slow with so many edges. Give genes, or --top 5.")
        WRITERS[suffix](found, target)
    return {"genes": len(found.genes), "edges": len(found)}
