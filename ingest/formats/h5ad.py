"""AnnData files, read by their published on-disk layout. Samples are `obs` and genes are `var`."""

from typing import Any

import numpy as np
from scipy import sparse

from yeti_db.ingest.formats.gct import check_shape, texts
from yeti_db.ingest.matrix import Matrix, Study
from yeti_db.ingest.report import Report
from yeti_db.ingest.text.files import InputFile


def _column(node: Any) -> list[str]:
    if hasattr(node, "dtype"):
        return texts(node[:])
    if "categories" in node:
        categories = [*_column(node["categories"]), ""]  # the code -1 is a missing value
        return [categories[code] for code in node["codes"][:]]
    return ["" if absent else text for text, absent in zip(texts(node["values"][:]), node["mask"][:], strict=True)]


def _frame(file: InputFile, group: Any) -> dict[str, list[str]]:
    """The index first, then the columns."""
    if "_index" not in group.attrs:
        raise file.error("this h5ad is from before anndata 0.7. Read it with anndata and write it again.")
    names = [group.attrs["_index"], *texts(np.asarray(group.attrs["column-order"]))]
    return {name: _column(group[name]) for name in names}


def read_h5ad(file: InputFile, store: Any, report: Report) -> Matrix:
    x = store["X"]
    samples, genes = x.shape if hasattr(x, "dtype") else map(int, x.attrs["shape"])
    check_shape(file, genes, samples)
    if hasattr(x, "dtype"):
        values = x[:]
    else:
        layout = sparse.csc_array if "csc" in str(x.attrs["encoding-type"]) else sparse.csr_array
        try:
            stored = layout((x["data"][:], x["indices"][:], x["indptr"][:]), shape=(samples, genes))
            stored.check_format(full_check=True)
        except ValueError as error:
            raise file.error(f"its sparse matrix is damaged ({error}).") from None
        values = stored.toarray()
    (_, names), *attributes = _frame(file, store["obs"]).items()
    labels = {sample: {name: cells[i] for name, cells in attributes if cells[i]} for i, sample in enumerate(names)}
    report.decisions["format"] = "h5ad"
    return Matrix(_frame(file, store["var"]), names, values.T.astype(float), study=Study(labels=labels))
