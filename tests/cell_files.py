"""Simulated single cells, and the files in which programs save them."""

import gzip
import io
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import scipy.io
from scipy import sparse


def noise_counts(cells, genes, seed=0):
    """Poisson counts of independent genes, in cells whose depth varies some thirtyfold."""
    rng = np.random.default_rng(seed)
    return rng.poisson(rng.lognormal(0, 0.8, (cells, 1)) * rng.lognormal(-1.5, 1.3, genes)).astype(np.int32)


def annotated(counts, genes, **labels):
    obs = pd.DataFrame(labels, index=[f"cell{i}" for i in range(counts.shape[0])])
    return anndata.AnnData(sparse.csr_array(counts), obs=obs, var=pd.DataFrame(index=list(genes)))


def write_triplet(folder, counts, features, prefix="", end="", listed="features"):
    """Write a 10x folder. `features` has a row of cells for each column of `counts`."""
    matrix = io.BytesIO()
    scipy.io.mmwrite(matrix, sparse.coo_array(counts.T))
    parts = {
        "matrix.mtx": matrix.getvalue(),
        "barcodes.tsv": "".join(f"cell{i}\n" for i in range(len(counts))).encode(),
        f"{listed}.tsv": "".join("\t".join(row) + "\n" for row in features).encode(),
    }
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, content in parts.items():
        Path(folder, prefix + name + end).write_bytes(gzip.compress(content) if end else content)
    return str(folder)


def write_tenx_hdf5(path, counts, features, genome=None):
    """Write the HDF5 file of Cell Ranger 3 and later, or with `genome` add to one of the versions before."""
    matrix = sparse.csc_array(counts.T)
    titles = ("genes", "gene_names") if genome else ("features/id", "features/name", "features/feature_type")
    with h5py.File(path, "a") as store:
        group = store.create_group(genome or "matrix")
        group.update({"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr, "shape": matrix.shape})
        group["barcodes"] = np.array([f"cell{i}" for i in range(len(counts))], "S")
        for i, title in enumerate(titles):
            group[title] = np.array([row[i] for row in features], "S")
    return str(path)
