"""Single cells from an h5ad file, an AnnData object or the output of 10x Genomics, kept sparse.

`open_cells` reads a block of cells at a time, and `read_cells` returns them all.
"""

import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.ingest import limits
from yeti_db.ingest.entries import is_anndata
from yeti_db.ingest.formats.cell_parts import CellParts, Layer, column_texts
from yeti_db.ingest.formats.cell_values import COUNTS, SCALED, Holding, Sparse, as_counts, holding_of
from yeti_db.ingest.formats.gct import open_hdf5
from yeti_db.ingest.formats.tenx import matrix_files, matrix_groups, read_tenx_hdf5, read_triplets
from yeti_db.ingest.report import listing
from yeti_db.ingest.text.files import InputFile
from yeti_db.parallel import spans

_BLOCK_VALUES = 40_000_000
"""A block of cells has at most this many values, zeros included."""
_BLOCK_CELLS = 10_000
_PARTIAL_COUNTS = re.compile(r"spliced|ambiguous|nascent|mature|ambient", re.IGNORECASE)
_FEATURE_TYPES = ("feature_type", "feature_types")
_GENE_EXPRESSION = "Gene Expression"


@dataclass
class Cells:
    """Cells by genes in memory.

    `matrix` holds counts, or what comes nearest to them; if `scaled`, the file has only values with negative ones
    among them, and these are given as they are. `genes` holds each column that names or describes the genes, with
    the file's own index first. `obs` has a row for each cell. `notes` say what was chosen and what was left out.
    """

    matrix: Sparse
    genes: dict[str, list[str]]
    obs: pd.DataFrame
    notes: list[str]
    scaled: bool = False


def is_cells(source: object) -> bool:
    """Tell whether `source` is in a format for single cells: an AnnData object, an h5ad file, or output of 10x
    Genomics.
    """
    if not isinstance(source, str | Path):
        return is_anndata(source)
    if matrix_files(Path(source)):
        return True
    if not Path(source).is_file() or (file := InputFile(source, head_only=True, any_member=True)).kind != "hdf5":
        return False
    with open_hdf5(file) as store:
        return "obs" in store or bool(matrix_groups(store))


def _gene_columns(var: pd.DataFrame) -> dict[str, list[str]]:
    columns = {str(var.index.name or "_index"): column_texts(var.index)}
    return columns | {str(title): column_texts(var[title]) for title in var if title not in columns}


def _anndata_parts(data: Any) -> CellParts:
    genes = _gene_columns(data.var)
    layers = {} if data.X is None else {"X": Layer(data.X, genes)}
    layers |= {name: Layer(matrix, genes) for name, matrix in data.layers.items() if name is not None}
    if data.raw is not None:
        layers.setdefault("raw", Layer(data.raw.X, _gene_columns(data.raw.var)))
    return CellParts("AnnData", layers, data.obs)


def _h5ad_parts(file: InputFile, store: Any) -> CellParts:
    """Read the tables of an h5ad file through anndata, and leave its matrices on disk."""
    from anndata.io import read_elem, sparse_dataset

    def table(name: str) -> pd.DataFrame:
        with warnings.catch_warnings(action="ignore"):  # anndata warns of each part that an older version wrote
            found = read_elem(store[name]) if store[name].attrs.get("encoding-type") == "dataframe" else None
        if not isinstance(found, pd.DataFrame):
            raise file.error("this h5ad is from before anndata 0.7. Read it with anndata and write it again.")
        return found

    def on_disk(name: str) -> Any:
        return store[name] if hasattr(store[name], "dtype") else sparse_dataset(store[name])

    try:
        genes = _gene_columns(table("var"))
        layers = {"X": Layer(on_disk("X"), genes)} if "X" in store else {}
        layers |= {name: Layer(on_disk(f"layers/{name}"), genes) for name in store.get("layers", [])}
        if "raw/X" in store:
            layers.setdefault("raw", Layer(on_disk("raw/X"), _gene_columns(table("raw/var"))))
        return CellParts("h5ad", layers, table("obs"))
    except InputError:
        raise
    except ValueError as error:
        raise file.error(f"anndata cannot read it ({str(error)[:120]}).") from None


def obs_column(label: str, obs: pd.DataFrame, name: str, option: str) -> str:
    """Return the title of the column of `obs` that an option names, in any letter case."""
    titles = [str(title) for title in obs.columns]
    found = [name] if name in titles else [title for title in titles if title.lower() == name.strip().lower()]
    if len(found) != 1:
        known = f"There are: {listing(titles, 30)}." if titles else "The cells have no labels."
        raise InputError(f"{label}: {option} {name!r} is no column of the cells' labels (obs). {known}")
    return found[0]


def _subset_rows(label: str, obs: pd.DataFrame, subset: Sequence[str]) -> Array:
    """Mark the cells that have, in each column that `subset` names, one of the values given for it."""
    marks: dict[str, Array] = {}
    for condition in subset:
        name, equals, value = (part.strip() for part in condition.partition("="))
        if not equals:
            raise InputError(f"--subset {condition!r} must be COLUMN=VALUE, such as 'cell_type=B cells'.")
        title = obs_column(label, obs, name, "--subset")
        cells = np.array(column_texts(obs[title]), dtype=object)
        levels = sorted(set(cells))
        meant = [value] if value in levels else [level for level in levels if level.lower() == value.lower()]
        if len(meant) != 1:
            raise InputError(f"{label}: no cell has {value!r} as its {title}. There are: {listing(levels, 30)}.")
        marks[title] = marks.get(title, False) | (cells == meant[0])
    chosen = np.logical_and.reduce([np.ones(len(obs), bool), *marks.values()])
    if not chosen.any():
        raise InputError(f"{label}: no cell meets all of --subset {', '.join(subset)}.")
    return np.asarray(chosen)


class _Turned:
    """A matrix that is stored gene by gene, held in memory in strips from which a slice of cells is quickly taken."""

    format = "csr"

    def __init__(self, matrix: Any) -> None:
        self.shape, self.strips = matrix.shape, []
        for genes in spans(self.shape[1], max(256, 2 * _BLOCK_VALUES // self.shape[0])):
            strip = matrix[:, genes]
            strip.check_format(full_check=True)
            self.strips.append(sparse.csr_array(strip))

    def __getitem__(self, cells: slice) -> Any:
        return sparse.hstack([strip[cells] for strip in self.strips], format="csr")


class CellReader:
    """The chosen cells and genes of one matrix of an open file. `genes`, `obs` and `notes` are as in `Cells`."""

    def __init__(self, label: str, parts: CellParts, layer: str | None, subset: Sequence[str]) -> None:
        self.label, self.format, self._parts = label, parts.format, parts
        self.notes = list(parts.notes)
        if not parts.layers or not len(parts.obs) or not all(found.matrix.shape[1] for found in parts.layers.values()):
            raise InputError(f"{label}: it holds no matrix of cells by genes, or an empty one.")
        self._cells = _subset_rows(label, parts.obs, subset)
        self.obs = parts.obs[self._cells].rename(columns=str)
        if subset:
            self.notes.append(f"--subset keeps {len(self.obs):,} of {len(parts.obs):,} rows.")
        self._notes_on_cells = list(self.notes)
        self._choose(*self._named_layer(layer) if layer else self._best_layer())

    def _choose(self, name: str, holding: Holding) -> None:
        self.layer, self.holding, self._chosen = name, holding, self._parts.layers[name]
        self._measured = self._genes_among_features()
        self.genes = {title: [cells[i] for i in self._measured] for title, cells in self._chosen.genes.items()}

    def prefer_x(self) -> None:
        """Read X after all, whatever it holds, as is right for samples of tissue."""
        if "X" in self._parts.layers:
            self.notes = list(self._notes_on_cells)
            self._choose(*self._named_layer("X"))

    def _rows(self, layer: Layer, rows: slice) -> Sparse:
        """Read some rows of a matrix. One that is stored gene by gene is first turned around, in memory."""
        try:
            if layer.matrix.shape != (len(self._cells), len(next(iter(layer.genes.values())))):
                raise ValueError("its shape does not fit the lists of cells and genes")
            if getattr(layer.matrix, "format", "csr") != "csr":
                layer.matrix = _Turned(layer.matrix)
            found = layer.matrix[rows]
            block = sparse.csr_array(found if hasattr(found, "indptr") else np.asarray(found, float))
            block.check_format(full_check=True)
        except (ValueError, IndexError) as error:
            raise InputError(f"{self.label}: its matrix is damaged ({error}).") from None
        block.eliminate_zeros()
        return block

    def _holding(self, name: str) -> Holding:
        layer, cells = self._parts.layers[name], len(self._cells)
        some = spans(cells, max(1, min(100, _BLOCK_VALUES // 4 // layer.matrix.shape[1])))
        blocks = [self._rows(layer, rows) for rows in some[:: len(some) // 4 + 1]]
        return holding_of(sparse.vstack(blocks, format="csr"))

    def _named_layer(self, name: str) -> tuple[str, Holding]:
        names = list(self._parts.layers)
        found = [name] if name in names else [other for other in names if other.lower() == name.lower()]
        if len(found) != 1:
            raise InputError(f"{self.label}: it has no layer {name!r}. There are: {listing(names, 30)}.")
        return found[0], self._holding(found[0])

    def _best_layer(self) -> tuple[str, Holding]:
        """Choose the matrix that gives the counts of the most genes, and say so if that is not X."""
        layers = self._parts.layers
        names = [name for name in layers if not _PARTIAL_COUNTS.search(name)] or list(layers)
        holdings = {name: self._holding(name) for name in names}

        def merit(name: str) -> tuple[int, int, int, bool, bool]:
            rank, width = holdings[name].rank, layers[name].matrix.shape[1]
            return max(rank, 1), -width, rank, name != "X", not re.fullmatch(r"(raw|umi)?_?counts?|raw", name.lower())

        best, *others = sorted(names, key=merit)
        if tied := [name for name in others if merit(name) == merit(best) and merit(name)[-1]]:
            raise InputError(f"{self.label}: choose one of its matrices with --layer: {listing([best, *tied], 30)}.")
        if best != "X" and "X" in holdings:
            told = {name: f"{holdings[name].description} of {layers[name].matrix.shape[1]:,} genes" for name in names}
            self.notes.append(f"X holds {told['X']}, so {best!r} was read, with {told[best]}. --layer chooses another.")
        return best, holdings[best]

    def _genes_among_features(self) -> Array:
        """Return the places of the genes, where antibodies, guides or peaks are listed with them."""
        genes = self._chosen.genes
        kinds = next((genes[title] for title in _FEATURE_TYPES if _GENE_EXPRESSION in genes.get(title, [])), None)
        if kinds is None:
            return np.arange(self._chosen.matrix.shape[1])
        if others := [f"{n:,} {kind}" for kind, n in Counter(kinds).items() if kind != _GENE_EXPRESSION]:
            self.notes.append(f"features that are not gene expression were left out: {listing(others)}.")
        return np.flatnonzero(np.array(kinds) == _GENE_EXPRESSION)

    def _block(self, rows: slice, *, as_stored: bool) -> Sparse:
        """Read the chosen cells and genes among some rows."""
        block, wanted = self._rows(self._chosen, rows), self._cells[rows]
        block = block if wanted.all() else block[wanted]
        block = block if len(self._measured) == block.shape[1] else block[:, self._measured]
        if as_stored:
            return block
        if not np.isfinite(block.data).all() or (self.holding != SCALED and (block.data < 0).any()):
            raise InputError(f"{self.label}: {self.layer} has missing, infinite or stray negative values.")
        return as_counts(block, self.holding).astype(np.float32, copy=False)

    def _spans(self, most: int) -> list[slice]:
        """Cut the rows into slices of at most `most`, and return those that have a chosen cell."""
        size = max(1, min(most, _BLOCK_VALUES // self._chosen.matrix.shape[1]))
        return [rows for rows in spans(len(self._cells), size) if self._cells[rows].any()]

    def blocks(self, *, as_stored: bool = False) -> Iterator[tuple[slice, Sparse]]:
        """Yield the cells in order, some at a time: their places in `obs`, and their counts or stored values."""
        done = 0
        for rows in self._spans(_BLOCK_CELLS):
            block = self._block(rows, as_stored=as_stored)
            yield slice(done, done := done + block.shape[0]), block

    def some_cells(self, about: int, *, as_stored: bool = False) -> Sparse:
        """Return about so many cells, from some fifty places spread over the file, or all if there are no more."""
        found = self._spans(max(1, about * len(self._cells) // len(self.obs) // 50))
        step = max(1, round(len(self.obs) / about))
        return sparse.vstack([self._block(rows, as_stored=as_stored) for rows in found[::step]], format="csr")

    def notes_on_counts(self) -> list[str]:
        """Return `notes`, and what was done to get counts from values that are none."""
        if self.holding in (COUNTS, SCALED):
            return self.notes
        if self.holding.divided:
            done = "from which the counts were recovered"
        else:
            done = "which were taken for counts" + " after undoing ln(x + 1)" * bool(self.holding.log_base)
        return [*self.notes, f"{self.layer} holds {self.holding.description}, {done}."]


@contextmanager
def open_cells(source: object, layer: str | None = None, subset: Sequence[str] = ()) -> Iterator[CellReader]:
    """Open single cells for reading in blocks. The parameters are those of `read_cells`."""
    with ExitStack() as opened:
        if not isinstance(source, str | Path):
            label, parts = "The AnnData object", _anndata_parts(source)
        elif matrix_files(Path(source)):
            label, parts = str(source), read_triplets(Path(source))
        else:
            store = opened.enter_context(open_hdf5(file := InputFile(source, streamed=True)))
            label, parts = str(source), _h5ad_parts(file, store) if "obs" in store else read_tenx_hdf5(store)
        yield CellReader(label, parts, layer, subset)


def read_cells(source: object, layer: str | None = None, subset: Sequence[str] = ()) -> Cells:
    """Read single cells into memory, as a sparse matrix of 32-bit floats.

    Parameters
    ----------
    source
        Anything that `is_cells` accepts.
    layer
        `X`, `raw` or a layer's name. By default it is the matrix that gives the counts of the most genes.
    subset
        Conditions such as `cell_type=B cells`. Those on one column are alternatives, and every column must agree.
    """
    with open_cells(source, layer, subset) as reader:
        blocks, stored = [], 0
        for _, block in reader.blocks():
            blocks.append(block)
            if (stored := stored + block.nnz) > limits.SPARSE_VALUES:
                raise InputError(f"{reader.label}: it passes the limit of {limits.SPARSE_VALUES:,} values above zero.")
        matrix = sparse.vstack(blocks, format="csr")
        return Cells(matrix, reader.genes, reader.obs, reader.notes_on_counts(), reader.holding == SCALED)
