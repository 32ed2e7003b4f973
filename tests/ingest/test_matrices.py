"""Expression tables as users save them."""

import bz2
import gzip
import lzma
import zipfile
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support import SYMBOLS, decisions, losses, profiles, refused, sample_labels, write

from yeti_db import Warehouse
from yeti_db.ingest import limits
from yeti_db.ingest.text.numerals import to_number, to_numbers


def assert_holds(wh, path, logged, **options):
    """The file loads as the centred unit-length rows of `logged`. Returns the dataset's name."""
    name = wh.ingest("expression", path, **options).name[0]
    centred = logged.sub(logged.mean(axis=1), axis=0).sort_index()
    found = profiles(wh, name)
    assert list(found.index) == list(centred.index)
    np.testing.assert_allclose(found, centred.div(np.linalg.norm(centred, axis=1), axis=0), atol=1e-6)
    return name


def tsv(frame, **options):
    return frame.to_csv(sep="\t", **options)


def gct(frame, rows=None):
    return f"#1.2\n{rows or len(frame)}\t{frame.shape[1]}\n" + tsv(
        frame.assign(Description="na")[["Description", *frame]]
    )


def workbook(frame):
    frame.to_excel("saved.xlsx", startrow=2)
    return Path("saved.xlsx").read_bytes()


def zipped(frame):
    with zipfile.ZipFile("saved.zip", "w") as archive:
        archive.writestr("inner.tsv", tsv(frame))
    return Path("saved.zip").read_bytes()


FORMS = {
    "tabs": tsv,
    "commas": lambda f: f.to_csv(),
    "quoted": lambda f: f.to_csv(quoting=1),
    "semicolons and decimal commas": lambda f: f.to_csv(sep=";", decimal=","),
    "CRLF and BOM": lambda f: "\ufeff" + f.to_csv(lineterminator="\r\n"),
    "title rows": lambda f: "My study, batch 2\n\nExported 2020\n" + tsv(f),
    "empty rows": lambda f: f.to_csv().replace("\n", "\n,,,,,,\n\n"),
    "R's short header": lambda f: tsv(f, index_label=False),
    "blank corner": lambda f: tsv(f, index_label=""),
    "spaces": lambda f: f.to_csv(sep=" ", index_label=False),
    "transposed": lambda f: tsv(f.T),
    "lower case": lambda f: tsv(f).lower(),
    "xlsx": workbook,
    "parquet": lambda f: f.to_parquet(),
    "gzip": lambda f: gzip.compress(tsv(f).encode()),
    "bzip2": lambda f: bz2.compress(tsv(f).encode()),
    "xz": lambda f: lzma.compress(tsv(f).encode()),
    "zip": zipped,
    "GCT": gct,
    "PCL": lambda f: tsv(f.assign(NAME="x", GWEIGHT=1)[["NAME", "GWEIGHT", *f]]).replace(
        "\n", "\nEWEIGHT\t\t" + "\t1" * f.shape[1] + "\n", 1
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_profiles(wh, frame, form):
    assert_holds(wh, write("data", FORMS[form](frame)), frame)


@pytest.mark.parametrize("form", list(FORMS)[1:13])
def test_every_form_gives_the_same_analysis(warehouse, simulated, form):
    mine = pd.read_csv(simulated / "my_dataset.tsv", sep="\t", index_col=0)
    found = warehouse.analyze(write("data", FORMS[form](mine)), edges=False)
    pd.testing.assert_frame_equal(found, warehouse.sources("mine"), check_exact=True)


def test_a_transposed_table_is_announced(wh, frame, caplog):
    caplog.set_level("INFO", "yeti_db")
    wh.ingest("expression", write("data", tsv(frame.T)))
    assert "transposed" in caplog.text


BROKEN = {
    "web page": lambda f: "<!DOCTYPE html><html>Not found</html>",
    "cut off or damaged": lambda f: gzip.compress(tsv(f).encode())[:-20],
    "line 13: 4 cells under a header of 7": lambda f: tsv(f).rsplit("\t", 3)[0],
    "line 1: the sample name 'GSM1' is repeated (columns 2, 3)": lambda f: tsv(f).replace("GSM2", "GSM1"),
    "line 4: column 'GSM3' holds 'low'": lambda f: tsv(f).replace(f"\t{f.iloc[2, 2]}\t", "\tlow\t"),
    "declares 15 x 6 values but holds 12 x 6": lambda f: gct(f, 15),
    "at least 4": lambda f: tsv(f.iloc[:, :3]),
    "such as xACTB, xBRCA1": lambda f: tsv(f.rename(index="x{}".format)),
    "empty": lambda f: "",
    "not UTF-8 text (near": lambda f: tsv(f.assign(description="caf\xe9")).encode("latin-1"),
    "not UTF-8 text": lambda f: tsv(f).encode("utf-16"),
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_file_is_refused_by_name_and_cause(wh, frame, cause):
    message = refused(wh, "expression", write("broken.txt", BROKEN[cause](frame)))
    assert "broken.txt" in message
    assert cause in message


@pytest.mark.parametrize(
    ("limit", "value"), [("UNPACKED_BYTES", 99), ("SAMPLES", 5), ("MATRIX_ROWS", 9), ("CELLS", 50)]
)
def test_input_past_a_limit_is_refused(wh, frame, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    assert "limit" in refused(wh, "expression", write("data.gz", FORMS["gzip"](frame)))


def test_the_scale_is_inferred_recorded_and_can_be_overridden(wh, frame):
    linear = (2**frame).round(2)
    assert_holds(wh, write("linear", tsv(linear)), np.log2(linear + 1))
    assert_holds(wh, write("ratios", tsv(frame - 8)), frame)
    assert_holds(wh, write("stated", tsv(linear)), linear, scale="log")
    assert [decisions(wh, name)["scale"] for name in ("linear", "ratios", "stated")] == ["linear", "log", "log"]


def cpm(counts):
    return np.log2(counts * 1e6 / counts.sum() + 1)


def test_tables_of_counting_programs(wh, frame):
    counts = (2**frame).astype(int)
    notes = {"Chr": 1, "Start": range(100, 112), "End": range(900, 912), "Strand": "+", "Length": range(12)}
    table = counts.assign(**notes)[[*notes, *counts]].rename_axis("Geneid")
    assert_holds(wh, write("featurecounts", "# Program:featureCounts v2\n" + tsv(table)), cpm(counts))
    tallies = counts.iloc[:3].set_axis(["__no_feature", "N_unmapped", "N_ambiguous"]) * 1000
    assert_holds(wh, write("htseq", tsv(pd.concat([counts, tallies]))), cpm(counts))
    assert losses(wh, "htseq") == {"a tally, not a gene": 3}
    coverage = (counts * 100).set_axis([f"ENSG{i:011d}.4" for i in range(1, 13)]).rename_axis("gene_id")
    assert_holds(wh, write("recount3", "##annotation=G026\n##date.generated=2020\n" + tsv(coverage)), cpm(counts))
    Path("samples").mkdir()
    for sample in counts:
        write(f"samples/{sample}.txt", tsv(pd.concat([counts, tallies[:1]])[sample], header=False))
    assert_holds(wh, "samples", cpm(counts))


def test_a_few_dominant_genes_do_not_make_the_others_correlate():
    random = np.random.default_rng(0)
    counts = pd.DataFrame(random.poisson(200, (1000, 30)) * random.integers(1, 9, 30)).add_prefix("s")
    counts.iloc[:3] *= random.integers(1, 900, (3, 30))
    (warehouse := Warehouse()).ingest("expression", counts.add_prefix("G", axis=0), name="blood")
    assert abs(decisions(warehouse, "blood")["fisher_mean"]) < 0.01


def test_rows_of_one_gene_are_summed_or_the_highest_is_kept(wh, frame):
    twice = pd.concat([frame, (frame.iloc[[1]] + 5).set_axis(["actb"])])
    assert_holds(wh, write("probes", tsv(twice)), twice.drop("ACTB").rename(index=str.upper))
    counts = (2**twice).astype(int)
    assert_holds(wh, write("counts", tsv(counts)), cpm(counts.groupby(str.upper).sum()))


def test_constant_missing_and_infinite_values_never_reach_a_score(wh, frame):
    frame.iloc[0], frame.iloc[1, :4], frame.iloc[2, 0], frame.iloc[3, 1] = 5, np.nan, np.inf, np.nan
    wh.ingest("expression", write("data", tsv(frame, na_rep="NA")))
    assert losses(wh, "data") == {"constant": 1, "over half missing": 1}
    assert decisions(wh, "data")["imputed"] == 2
    assert np.isfinite(profiles(wh, "data")).all(axis=None)


def test_gctx_is_stored_as_samples_by_genes(wh, frame):
    square = frame.iloc[:6]
    for name, ids in (("numbers", np.arange(1, 7)), ("strings", np.arange(1, 7).astype("S"))):
        with h5py.File(f"{name}.gctx", "w") as store:
            store["0/DATA/0/matrix"], store["0/META/ROW/id"] = square.T.to_numpy(), ids
            store["0/META/COL/id"], store["0/META/COL/dose"] = list(square), [-666, 1, 2, 3, 4, 5]
        assert_holds(wh, f"{name}.gctx", square)
    assert sample_labels(wh)[:2] == [{}, {"dose": "1"}]
    with h5py.File("numbers.gctx", "a") as store:
        del store["0/META/COL/id"]
        store["0/META/COL/id"] = list(square)[:5]
    assert "names 5 samples and 6 genes" in refused(wh, "expression", "numbers.gctx")


@pytest.mark.parametrize("layout", ["dense", "csr", "csc"])
def test_h5ad(wh, frame, layout):
    values = frame.T.to_numpy()
    obs = pd.DataFrame({"group": pd.Categorical(["case"] * 3 + ["control"] * 2 + [None])}, list(frame))
    stored = values if layout == "dense" else sparse.coo_array(values).asformat(layout)
    data = anndata.AnnData(stored, obs=obs, var=pd.DataFrame(index=SYMBOLS), layers={"counts": np.rint(values**2)})
    data.write_h5ad("cells.h5ad")
    assert_holds(wh, "cells.h5ad", frame)
    assert [labels["group"] for labels in sample_labels(wh)[2:4]] == ["case", "control"]


def platform(genes, probes=None):
    probes = probes or [f"p{i}" for i in range(len(genes))]
    body = "".join(
        f"{probe}\t{'text' * (gene == genes[-1])}\t{gene}\n" for probe, gene in zip(probes, genes, strict=True)
    )
    return f"^PLATFORM = GPL1\n!platform_table_begin\nID\tSPOT_ID\tGene Symbol\n{body}!platform_table_end\n"


def series(frame, metadata=""):
    table = tsv(frame.rename_axis("ID_REF"), quoting=2, na_rep="null").replace('"null"', "null")
    head = f'!Series_title\t"A\rstudy"\n!Series_platform_id\t"GPL1"\n{metadata}'
    return f"{head}!series_matrix_table_begin\n{table}!series_matrix_table_end\n"


def test_series_matrix_with_awkward_metadata_and_integer_probes(wh, frame, caplog):
    probes = [str(12 - i) for i in range(12)]  # each is also another gene's Entrez ID
    write("GPL1.soft", platform(SYMBOLS, probes))
    cells = "\t".join(['"age: 4"', '"sex: F"', *['""'] * 4])
    metadata = f'!Sample_characteristics_ch1\t{cells}\n!Sample_description\t"wrapped\nline"\n'
    name = assert_holds(wh, write("GSE1_series_matrix.txt", series(frame.set_axis(probes), metadata)), frame)
    assert name == "GSE1"
    assert wh.sql("SELECT title, platform FROM study").iloc[0].tolist() == ["A study", "GPL1"]
    assert sample_labels(wh)[:2] == [{"age": "4"}, {"sex": "F"}]
    assert "ragged" in caplog.text


@pytest.mark.parametrize(("separator", "end"), [("\t", "\r"), (",", "\r\n"), (";", "\n")])
def test_geo_files_that_a_spreadsheet_saved_again(wh, frame, separator, end):
    def saved(name, text):
        cells = pd.Series(text.replace('"', "").replace("\r", " ").splitlines()).str.split("\t", expand=True)
        return write(name, cells.to_csv(sep=separator, header=False, index=False, quoting=1, lineterminator=end))

    saved("GPL1.soft", platform(SYMBOLS))
    assert_holds(wh, saved("GSE1.txt", series(frame.set_axis([f"p{i}" for i in range(12)]))), frame)
    assert wh.sql("SELECT title, platform FROM study").iloc[0].tolist() == ["A study", "GPL1"]


@pytest.mark.parametrize(
    ("head", "row"), [("", "{0},{1}"), ("My array,\nProbe,Symbol\n", "{0},{1}"), ("Gene symbol,Probe ID\n", "{1},{0}")]
)
def test_typed_tables_of_probes(wh, frame, head, row):
    probes = [f"p{i}" for i in range(12)]
    table = write("probes.csv", head + "\n".join(map(row.format, probes, SYMBOLS, strict=False)))
    assert_holds(wh, write("data", tsv(frame.set_axis(probes))), frame, platform=table)


def test_rows_that_end_with_a_separator_under_a_header_that_does_not(wh, frame):
    header, _, body = tsv(frame).replace("\n", "\t\n").partition("\t\n")
    assert_holds(wh, write("plain", f"{header}\n{body}"), frame)
    described = tsv(frame.assign(Description="na")[["Description", *frame]]).replace("\n", "\t\n")
    assert_holds(wh, write("gct", f"#1.2\n12\t6\n{described}"), frame)
    assert "line 3" in refused(wh, "expression", write("titled", f"#1.2\n12\t6\nMy data\n{described}"))
    assert "line 16" in refused(wh, "expression", write("footed", f"#1.2\n12\t6\n{described}Total\n"))


def test_genes_in_the_last_column(wh, frame):
    assert_holds(wh, write("logs", tsv(frame.assign(symbol=SYMBOLS), index=False)), frame)
    counts = (2 ** (frame / 4)).mul(2 ** np.arange(12), axis=0).astype(int)
    assert_holds(wh, write("counts", tsv(counts.assign(symbol=SYMBOLS), index=False)), cpm(counts))
    numbered = counts.assign(symbol=SYMBOLS).set_axis(range(99, 87, -1)).rename_axis("Nr")
    assert_holds(wh, write("numbered", tsv(numbered)), cpm(counts))
    assert decisions(wh, "numbered")["layout"].endswith("annotations: Nr")


@pytest.mark.parametrize("gene_table", [True, False])
def test_genes_in_columns_whose_symbols_read_like_titles(frame, gene_table):
    frame, warehouse = frame.rename(index={"FOS": "IDS", "JUN": "TF"}), Warehouse()
    if gene_table:
        rows = "".join(f"9606\t{i}\t{symbol}\tprotein-coding\n" for i, symbol in enumerate(frame.index, 1))
        warehouse.ingest("genes", write("gene_info", f"#tax_id\tGeneID\tSymbol\ttype_of_gene\n{rows}"))
    turned = frame.T.rename_axis("sample").assign(total=0.5)
    assert_holds(warehouse, write("turned", turned.to_csv(sep=";", decimal=",")), frame)
    turned.to_parquet("typed.parquet")
    assert_holds(warehouse, "typed.parquet", frame)
    assert all(decisions(warehouse, name)["layout"].endswith("traits: total") for name in ("turned", "typed"))


def test_a_time_course_in_rows_with_a_last_column_of_groups(wh, frame):
    table = frame.T.set_axis(np.arange(6) + 0.5).rename_axis("Time").assign(group="treated")
    assert_holds(wh, write("course", tsv(table)), frame)


@pytest.mark.parametrize("mark", ".,")
def test_many_cells_convert_as_each_does_alone(mark):
    random = np.random.default_rng(0)
    pieces = [*"0123456789" * 2, *".,-+eE _xd'", "inf", "NaN", "null", "0x"]

    def outcome(convert, cell):
        try:
            return repr(float(convert(cell)))
        except ValueError:
            return "text"

    for cell in ("".join(random.choice(pieces, n)) for n in random.integers(6, size=3000)):
        assert outcome(lambda c: to_numbers([c], mark)[0], cell) == outcome(lambda c: to_number(c, mark), cell), cell


def test_a_probe_must_name_one_gene_and_null_is_missing(wh, frame):
    genes = ["ACTB /// ACTB", "BRCA1 /// FOS", "1///2", "---", "", *SYMBOLS[5:]]
    frame = frame.set_axis([f"p{i}" for i in range(12)])
    frame.iloc[6, 2] = np.nan
    wh.ingest("expression", write("s.txt", series(frame)), platform=write("table", platform(genes)))
    assert list(profiles(wh, "s").index) == ["ACTB", *SYMBOLS[5:]]
    assert losses(wh, "s") == {"names several genes": 2, "no identifier": 2}
    assert decisions(wh, "s")["imputed"] == 1


def test_series_matrices_that_cannot_be_used(wh, frame):
    assert "recount3" in refused(wh, "expression", write("a", series(frame[:0])))
    assert "cut off" in refused(wh, "expression", write("b", series(frame).rpartition("!")[0]))
    assert "--platform GPL1" in refused(wh, "expression", write("c", series(frame)))
    other = write("other", platform(SYMBOLS).replace("GPL1", "GPL2"))
    assert "this is GPL2" in refused(wh, "expression", "c", platform=other)


def test_only_gsm_columns_of_a_dataset_are_samples(wh, frame):
    table = frame.rename_axis("IDENTIFIER").reset_index().assign(**{"Gene ID": range(1, 13), "GI": range(12)})
    head = "^DATASET = GDS1\n!dataset_title = Lung\n!dataset_table_begin\n"
    assert_holds(wh, write("GDS1.soft", f"{head}{tsv(table, index_label='ID_REF')}!dataset_table_end\n"), frame)
