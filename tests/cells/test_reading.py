"""Every format of single cells gives the same counts."""

import re
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from cell_files import annotated, noise_counts, write_tenx_hdf5, write_triplet
from scipy import sparse

from yeti_db.errors import InputError
from yeti_db.ingest.formats import cells
from yeti_db.ingest.formats.cells import is_cells, read_cells

COUNTS = noise_counts(90, 300)
GENES = [f"G{i}" for i in range(300)]
FEATURES = [(f"ENSG{i:011}", gene, "Gene Expression") for i, gene in enumerate(GENES)]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(cells, "_BLOCK_VALUES", 300 * 32)


@pytest.fixture
def data():
    return annotated(COUNTS, GENES, kind=list("abc") * 30, day=np.repeat([1, 2], 45))


def saved(data):
    data.write_h5ad("cells.h5ad")
    return "cells.h5ad"


def assert_counts(source, expected=COUNTS, **options):
    assert is_cells(source)
    found = read_cells(source, **options)
    assert found.matrix.format == "csr"
    np.testing.assert_allclose(found.matrix.toarray(), expected, rtol=1e-4)
    assert len(found.obs) == len(expected)
    return found


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix, sparse.csc_matrix, sparse.csc_array])
def test_anndata_in_memory_and_on_disk(data, layout):
    data.X = layout(COUNTS)
    for source in (data, saved(data)):
        found = assert_counts(source)
        assert (found.genes, found.notes, list(found.obs.kind[:2])) == ({"_index": GENES}, [], ["a", "b"])


@pytest.mark.parametrize(("prefix", "end", "listed"), [("", "", "genes"), ("GSM1_", ".gz", "features")])
def test_a_folder_or_any_of_its_files(prefix, end, listed):
    write_triplet("out", COUNTS, [row[: 2 if listed == "genes" else 3] for row in FEATURES], prefix, end, listed)
    for source in (Path("out"), *Path("out").iterdir()):
        assert assert_counts(source).genes["name"] == GENES


def test_antibodies_are_left_out_with_a_note():
    features = [("CD3", "CD3", "Antibody Capture"), *FEATURES[1:]]
    for source in (write_triplet("out", COUNTS, features), write_tenx_hdf5("out.h5", COUNTS, features)):
        found = assert_counts(source, COUNTS[:, 1:])
        assert found.genes["name"] == GENES[1:]
        assert "1 Antibody Capture" in found.notes[0]


def test_genomes_of_an_old_file_are_layers():
    assert_counts(write_tenx_hdf5("out.h5", COUNTS, FEATURES, "hg19"))
    with pytest.raises(InputError, match="--layer: hg19, mm10"):
        read_cells(write_tenx_hdf5("out.h5", COUNTS[::-1], FEATURES, "mm10"))
    assert_counts("out.h5", COUNTS[::-1], layer="mm10")


def test_several_matrices_are_samples_and_raw_ones_are_passed_over():
    write_triplet("runs/a/filtered_feature_bc_matrix", COUNTS[:40], FEATURES)
    write_triplet("runs/a/raw_feature_bc_matrix", COUNTS, FEATURES)
    write_triplet("runs/b/filtered_feature_bc_matrix", COUNTS[40:], FEATURES)
    assert assert_counts("runs").obs["sample"].tolist() == ["a"] * 40 + ["b"] * 50
    assert_counts("runs", COUNTS[40:], subset=["sample=b"])


def test_counts_are_found_behind_a_scaled_subset(data):
    data.raw = data
    data = data[:, :50].copy()
    data.layers["counts"], data.X = data.X, COUNTS[:, :50] - COUNTS[:, :50].mean(axis=0)
    for source in (data, saved(data)):
        assert "X holds scaled values" in assert_counts(source).notes[0]
        assert_counts(source, COUNTS[:, :50], layer="counts")
        assert read_cells(source, "X").scaled


@pytest.mark.parametrize("transform", [np.asarray, np.log1p, lambda values: np.log2(values + 1)])
def test_counts_are_recovered_from_normalized_values(data, transform):
    data.X = sparse.csr_array(transform(COUNTS * 1e4 / COUNTS.sum(axis=1, keepdims=True)).astype(np.float32))
    assert "counts were recovered" in assert_counts(data).notes[0]


def test_subset_takes_alternatives_within_a_column(data):
    wanted = (data.obs.kind != "b") & (data.obs.day == 2)
    assert_counts(saved(data), COUNTS[wanted], subset=["kind=a", "Kind = C", "day=2"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"layer": "umi"}, "no layer 'umi'. There are: X."),
        ({"subset": ["kind"]}, "COLUMN=VALUE"),
        ({"subset": ["type=a"]}, "There are: kind, day."),
        ({"subset": ["kind=z"]}, "There are: a, b, c."),
    ],
)
def test_an_unknown_name_is_an_error(data, options, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        read_cells(data, **options)


def test_damage_is_named(data):
    with h5py.File(saved(data), "a") as store:
        store["X/indices"][5] = 999
    with pytest.raises(InputError, match="damaged"):
        read_cells("cells.h5ad")
    matrix = Path(write_triplet("out", COUNTS, FEATURES), "matrix.mtx")
    matrix.write_bytes(matrix.read_bytes()[:2000])
    with pytest.raises(InputError, match="not a whole Matrix Market"):
        read_cells("out")
    with pytest.raises(InputError, match="lists 299 features"):
        read_cells(write_triplet("short", COUNTS, FEATURES[1:]))


def test_tables_are_not_cells():
    Path("genes.tsv").write_text("gene\ta\nTP53\t1\n")
    assert not any(map(is_cells, ["genes.tsv", ".", "absent.h5ad", pd.DataFrame()]))
