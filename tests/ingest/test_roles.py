"""The roles of rows and columns, on simulated tables in the layouts of common programs and portals."""

import re
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from support import cli, refused, write

from yeti_db import InputError, Warehouse
from yeti_db.gene_lists import gene_names
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import ExpressionEntry, KnockdownEntry, validated
from yeti_db.ingest.kinds.expression import read_expression

N = 120
SYMBOLS = [f"GEN{i}A" for i in range(N)]
ENTREZ = [str(3 * i + 2) for i in range(N)]
ENSEMBL = [f"ENSG{i:011d}" for i in range(N)]
SAMPLES = ["ctl_1", "ctl_2", "ctl_3", "kd_1", "kd_2", "kd_3"]
_random = np.random.default_rng(0)
LOGS = pd.DataFrame(_random.normal(7, 2, (N, 1)) + _random.normal(0, 0.5, (N, 6)), SYMBOLS, SAMPLES).round(3)
LOGS = LOGS.rename_axis("gene")
COUNTS, TPM = (2**LOGS * 5).astype(int), (2**LOGS / 7).round(2)
P, NOISE, LENGTH = _random.random(N), _random.normal(0, 2, N).round(3), _random.integers(300, 9000, N)
CLINICAL = {
    "age": [61, 45, 70, 58, 66, 49],
    "sex": list("FMFFMM"),
    "OS": [0, 1, 1, 0, 0, 1],
    "OS.time": [897, 1557, 210, 3004, 77, 640],
    "RIN": [7.4, 7.9, 9.1, 8.2, 6.9, 8.8],
    "ER": [1, 1, 0, 0, 1, 0],
    "Ferritin": [310.5, 88.2, 640.1, 150.9, 97.3, 410.0],
}


@pytest.fixture(scope="module")
def genes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("roles")
    rows = [(ENTREZ[i], SYMBOLS[i], "-", f"Ensembl:{ENSEMBL[i]}") for i in range(N)]
    others = {"MID1": "OS", "RIT2": "RIN", "RENBP": "AGE", "ESR1": "ER", "C1": "-", "C2": "-", "C3": "-", "TBXT": "T"}
    rows += [(str(1000 + i), *names, "-") for i, names in enumerate(others.items())]
    pd.DataFrame(rows, columns=["GeneID", "Symbol", "Synonyms", "dbXrefs"]).assign(tax_id=9606).to_csv(
        folder / "gene_info", sep="\t", index=False
    )
    Warehouse(folder / "genes.duckdb").ingest("genes", folder / "gene_info")
    with duckdb.connect(folder / "genes.duckdb") as con:
        yield GeneIndex(con)


@pytest.fixture
def read(genes):
    def read(table, **options):
        if isinstance(table, pd.DataFrame):
            table = table.to_csv(sep="\t")
        path = table if isinstance(table, Path) else write("table.txt", table)
        return read_expression(validated(ExpressionEntry, options | {"path": path}), genes)

    return read


def assert_same(found, clean):
    assert found.keys.tolist() == clean.keys.tolist()
    assert found.report.decisions["scale"] == clean.report.decisions["scale"]
    np.testing.assert_allclose(found.values, clean.values)


def before(frame, **columns):
    return frame.assign(**columns)[[*columns, *frame]]


def beside(*frames):
    return pd.concat(frames, axis=1)


def traits(frame):
    return pd.DataFrame(CLINICAL, frame.columns)


def renamed(frame, names):
    return frame.set_axis(names, axis=1)


DESEQ2 = {"baseMean": COUNTS.mean(axis=1), "log2FoldChange": NOISE, "lfcSE": P, "stat": NOISE, "pvalue": P, "padj": P}
LAYOUTS = {
    "DESeq2": (COUNTS, lambda f: before(f, **DESEQ2).rename_axis(None).to_csv()),
    "edgeR": (LOGS, lambda f: before(f, logFC=NOISE, logCPM=f.mean(axis=1), F=P * 40, LR=P, PValue=P, FDR=P)),
    "limma after the values": (LOGS, lambda f: f.assign(logFC=NOISE, t=NOISE, **{"P.Value": P}, B=NOISE)),
    "several contrasts": (TPM, lambda f: f.assign(**{f"d{i}_vs_d0_{s}": P for i in range(5) for s in ("FC", "padj")})),
    "group means": (TPM, lambda f: f.assign(ctl_mean=f.iloc[:, :3].mean(axis=1), kd_sd=f.iloc[:, 3:].std(axis=1))),
    "untitled group means": (TPM, lambda f: f.assign(ctl=f.iloc[:, :3].mean(axis=1), overall=f.sum(axis=1))),
    "unknown annotations": (COUNTS, lambda f: before(f, mappability=P, phyloP=NOISE, paralogs=LENGTH % 4)),
    "unknown whole numbers": (LOGS, lambda f: f.assign(bp=LENGTH)),
    "chromosomes": (COUNTS, lambda f: before(f, scaffold=[*(LENGTH[:-9] % 22 + 1), *"XXXXXXXYY"])),
    "featureCounts": (COUNTS, lambda f: before(f, Chr="1;1", Start="11;90", End="50;99", Strand="+;+", Length=LENGTH)),
    "counts and FPKM": (COUNTS, lambda f: beside(TPM.add_suffix("_FPKM"), f.add_suffix("_count"))),
    "plain and TPM": (COUNTS, lambda f: beside(f, TPM.add_prefix("TPM."))),
    "FPKM and TPM": (TPM, lambda f: beside((f * 2).add_prefix("FPKM:"), f.add_prefix("TPM:"))),
    "tximport": (
        COUNTS,
        lambda f: beside(
            TPM.add_prefix("abundance."), f.add_prefix("counts."), (TPM + 900).add_prefix("length.")
        ).assign(countsFromAbundance="no"),
    ),
    "units in a second header": (COUNTS, lambda f: pd.concat({"RPKM": TPM, "raw_count": f}, axis=1).swaplevel(axis=1)),
    "MaxQuant": (
        TPM * 1e4,
        lambda f: beside(
            before(COUNTS.add_prefix("Peptides "), **{"Mol. weight [kDa]": P, "Score": P, "Intensity": LENGTH}),
            (f * 3).add_prefix("Intensity "),
            (f / 9).add_prefix("iBAQ "),
            f.add_prefix("LFQ intensity "),
            COUNTS.add_prefix("MS/MS count ").assign(Reverse="", id=range(N)),
        ),
    ),
    "Illumina": (TPM, lambda f: beside(f.add_suffix(".AVG_Signal"), (f * 0 + 0.01).add_suffix(".Detection Pval"))),
    "cBioPortal": (LOGS, lambda f: before(f, Entrez_Gene_Id=ENTREZ).rename_axis("Hugo_Symbol")),
    "Xena": (LOGS, lambda f: renamed(f, [f"TCGA-A{i}-01" for i in range(6)]).rename_axis("sample")),
    "Firehose": (TPM, lambda f: f.to_csv().replace("\n", "\ngene_id" + ",normalized_count" * 6 + "\n", 1)),
    "write.table": (LOGS, lambda f: f.reset_index().set_axis(range(1, N + 1)).to_csv(sep=" ", index_label=False)),
    "a filtered pandas index": (COUNTS, lambda f: f.reset_index().set_axis(ENTREZ[::-1]).to_csv()),
    "an index saved twice": (COUNTS, lambda f: before(f.reset_index(), **{"Unnamed: 0": range(N)}).to_csv()),
    "Ensembl and symbol": (LOGS, lambda f: f.set_axis([f"{s} ({e}.2)" for s, e in zip(SYMBOLS, ENSEMBL, strict=True)])),
    "DepMap through R": (LOGS, lambda f: f.set_axis([f"OLD..{number}." for number in ENTREZ]).T),
    "traits first": (LOGS, lambda f: beside(traits(f), f.T)),
    "traits last": (COUNTS, lambda f: beside(f.T, traits(f))),
    "numbered patients": (LOGS, lambda f: beside(traits(f), f.T).set_axis(ENTREZ[:6]).rename_axis("patient_id")),
    "an index before the samples": (LOGS, lambda f: f.T.rename_axis("sample").reset_index()),
    "no sample names": (LOGS, lambda f: f.T.assign(group=list("aaabbb")).to_csv(index=False)),
    "traits in the first rows": (LOGS, lambda f: pd.concat([traits(f).drop(columns="Ferritin").T, f])),
    "groups in the last row": (COUNTS, lambda f: pd.concat([f, traits(f)[["age", "sex"]].T])),
    "samples named like genes": (COUNTS, lambda f: renamed(f, ["C1", "C2", "C3", "T1", "T2", "T"]).rename_axis(None)),
    "samples named by letters": (LOGS, lambda f: renamed(f, list("ABCDEF")).assign(logFC=NOISE, FDR=P)),
    "samples named like totals": (TPM, lambda f: renamed(f, [f"{k}_{i}" for k in ("Total", "Poly") for i in "123"])),
    "samples named like units": (TPM, lambda f: renamed(f, [f"{k}_{i}" for k in ("Norm", "Tumor") for i in "123"])),
    "samples named like statistics": (TPM, lambda f: renamed(f, [f"{k}_{i}" for k in ("SD", "FC") for i in "123"])),
    "samples named like positions": (TPM, lambda f: renamed(f, [f"{m}_{k}" for m in "xyz" for k in ("start", "end")])),
    "one sample named like a total": (
        TPM,
        lambda f: f.rename(columns={"kd_3": "HeLa_total"}).assign(total_reads=LENGTH),
    ),
    "knockdowns of MAX": (LOGS - 7, lambda f: renamed(f, ["MAX", "MYC", "JUN", "FOS", "REST", "SET"])),
    "a row of totals under the samples": (TPM, lambda f: f.assign(Total=f.sum(axis=1)).T),
    "columns in reverse": (COUNTS, lambda f: f.assign(Gene=SYMBOLS, **{"": range(N)}).to_csv(index=False)),
    "Entrez IDs last": (TPM, lambda f: f.assign(**{"Gene ID": ENTREZ}).to_csv(index=False)),
    "a second unit without a name": (COUNTS, lambda f: beside(f, TPM.add_suffix(".1"))),
    "confidence bounds": (TPM, lambda f: beside(f.add_suffix("_FPKM"), f.add_suffix("_conf_lo"))),
    "numbered samples": (LOGS, lambda f: renamed(f, [512, 77, 903, 14, 230, 8]).rename_axis("mRNA")),
    "tissues": (TPM, lambda f: renamed(f, ["liver", "lung", "skin", "heart", "blood", "small intestine"])),
    "only fold changes": (LOGS - 7, lambda f: beside(f.add_suffix("_log2FC"), (f * 0 + 0.5).add_suffix("_padj"))),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_gives_the_values_of_the_plain_table(read, layout):
    plain, written = LAYOUTS[layout]
    assert_same(read(written(plain)), read(plain))


FRAMES = [name for name, (plain, written) in LAYOUTS.items() if not isinstance(written(plain), str)]


@pytest.mark.parametrize("layout", [name for name in FRAMES if name != "units in a second header"])
def test_a_data_frame_has_the_roles_of_its_file(read, genes, layout):
    plain, written = LAYOUTS[layout]
    assert_same(read_expression(ExpressionEntry(path=written(plain)), genes), read(plain))


@pytest.mark.parametrize("layout", ["traits first", "traits in the first rows"])
def test_traits_become_the_labels_of_the_samples(read, layout):
    plain, written = LAYOUTS[layout]
    labels = read(written(plain)).study.labels["ctl_2"]
    assert labels.items() >= {"age": "45", "sex": "M", "OS": "1", "OS.time": "1557", "RIN": "7.9"}.items()


def test_an_alias_among_the_genes_stays_a_gene(read):
    assert len(read(LOGS.rename({SYMBOLS[50]: "OS", SYMBOLS[0]: "T"}).T).keys) == N


def test_the_decision_is_printed_and_options_overrule_it(read):
    both = beside(COUNTS.add_suffix("_count"), TPM.add_suffix("_TPM")).assign(padj=P)
    assert read(both).report.decisions["layout"] == (
        "genes in rows, named by the column 'gene'; 6 samples (ctl_1_count to kd_3_count), using counts; "
        "in another unit: ctl_1_TPM, ctl_2_TPM, ctl_3_TPM, kd_1_TPM, kd_2_TPM, kd_3_TPM; statistics: padj"
    )
    assert_same(read(both, value_columns="*_tpm"), read(TPM))
    assert_same(read(LOGS.rename(columns={"kd_3": "mean"}), include="mean"), read(LOGS))
    assert_same(read(LOGS, ignore=["kd_3", SYMBOLS[4]]), read(LOGS.drop(index=SYMBOLS[4], columns="kd_3")))
    assert_same(read(LOGS.T, ignore=["kd_3", SYMBOLS[4]]), read(LOGS.drop(index=SYMBOLS[4], columns="kd_3")))
    assert_same(read(LOGS.assign(other=SYMBOLS[::-1]), id_column="other"), read(LOGS.set_axis(SYMBOLS[::-1])))
    assert len(read(before(LOGS.T, RIN=CLINICAL["RIN"]), include="RIN").keys) == N + 1


def test_the_options_reach_the_command_line_and_manifests():
    write("t.tsv", LOGS.to_csv(sep="\t"))
    assert (
        "4 samples (ctl_1 to kd_1)"
        in cli("ingest", "expression", "t.tsv", "--ignore", "kd_2", "--ignore", "kd_3").stderr
    )
    write("m.toml", '[[expression]]\npath = "t.tsv"\nname = "m"\nid_column = 1\nvalue_columns = ["*_1", "*_2"]\n')
    assert "4 samples (ctl_1 to kd_2)" in cli("ingest", "manifest", "m.toml").stderr


def with_cell(frame, value):
    changed = frame.astype(object)
    changed.iloc[5, 2] = value
    return changed


REFUSALS = {
    "'odd' may be a sample or an annotation": (LOGS.assign(odd=LOGS.kd_1.to_numpy()[::-1]), {}),
    "--genes-in": (pd.DataFrame(np.eye(N), SYMBOLS, SYMBOLS), {}),
    "numbered, not named": (LOGS.set_axis(_random.permutation(N)).rename_axis(None), {}),
    "a table of test results": (pd.DataFrame(DESEQ2), {}),
    "a long table": (TPM.reset_index().melt("gene").set_index("gene"), {}),
    "kd_1 are not logged": (LOGS.assign(kd_1=2**LOGS.kd_1), {}),
    "kd_1 are logged": (COUNTS.assign(kd_1=LOGS.kd_1), {}),
    "GEN5A in ctl_3 is -1, though all other values are counts": (with_cell(COUNTS, -1), {}),
    "GEN5A in ctl_3 is 7123, though all other values are logged": (with_cell(LOGS, 7123), {}),
    "line 7: column 'ctl_3' holds 'Filtered'": (with_cell(LOGS, "Filtered"), {}),
    "column 'GEN5A' holds 'low'": (with_cell(LOGS, "low").T, {}),
    "--sheet has no effect": (LOGS, {"sheet": "one"}),
    "--decimal has no effect": (COUNTS, {"decimal": ","}),
    "--ignore 'kd_9' matches no row or column": (LOGS, {"ignore": "kd_9"}),
    "--value-columns '*_TPM' matches no column": (LOGS, {"value_columns": ["*_TPM", "*"]}),
    "--id-column 'symbol' is none of its columns": (LOGS, {"id_column": "symbol"}),
    "both name kd_1": (LOGS, {"ignore": "kd_1", "include": "kd_*"}),
    "--missing '-5' is in no cell": (LOGS, {"missing": -5}),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_doubt_and_idle_options_are_refused_with_the_cause(read, cause):
    table, options = REFUSALS[cause]
    with pytest.raises(InputError, match=re.escape(cause)):
        read(table, **options)


def test_one_unlogged_sample_among_many_is_refused_and_a_shallow_one_is_not(read):
    many = beside(*(LOGS.add_prefix(f"b{i}_") for i in range(20)))
    with pytest.raises(InputError, match="b7_kd_1 are not logged"):
        read(many.assign(b7_kd_1=2**LOGS.kd_1))
    assert read(COUNTS.assign(kd_1=COUNTS.kd_1 // 2000)).values.shape == (N, 6)
    assert read(TPM.assign(kd_1=TPM.kd_1 / 150)).values.shape == (N, 6)


@pytest.mark.parametrize("plain", [COUNTS, TPM, LOGS], ids=["counts", "linear", "log"])
def test_a_code_for_a_gap_is_a_gap(read, plain):
    found, gap = read(with_cell(plain, -999)), read(with_cell(plain, "NA"))
    assert_same(found, gap)
    assert "-999" in found.report.decisions["notes"][0]
    assert_same(read(with_cell(plain, "Filtered"), missing="filtered"), gap)
    assert_same(read(with_cell(plain, -1), missing=-1), gap)


def test_counts_are_kept_beside_their_logarithms(read):
    found = read(with_cell(COUNTS, "NA"))
    np.testing.assert_allclose(np.log2(found.counts / found.library_sizes * 1e6 + 1), found.values)
    np.testing.assert_array_equal(found.counts[:, 0], COUNTS.sort_index(key=lambda _: pd.Index(ENTREZ)).ctl_1)
    assert read(TPM).counts is None


def rsem(counts):
    columns = {"transcript_id(s)": "ENST1,ENST2", "length": LENGTH, "effective_length": LENGTH - 99.5}
    return pd.DataFrame(columns | {"expected_count": counts, "TPM": P, "FPKM": P}).rename_axis("gene_id")


def salmon(counts):
    columns = {"Length": LENGTH, "EffectiveLength": LENGTH - 99.5, "TPM": P, "NumReads": counts}
    return pd.DataFrame(columns).rename_axis("Name").sample(frac=1, random_state=int(counts.iloc[0]))


def kallisto(counts):
    ids = [f"ENST{i:011d}.1|{gene}.3|-|-|X-201|X|900|protein_coding|" for i, gene in enumerate(ENSEMBL)]
    columns = {"length": LENGTH, "eff_length": LENGTH - 99.5, "est_counts": counts, "tpm": P}
    return pd.DataFrame(columns).set_axis(ids).rename_axis("target_id")


@pytest.mark.parametrize(
    ("program", "file", "companion"),
    [
        (rsem, "{}.genes.results", "{}.isoforms.results"),
        (salmon, "{}/quant.genes.sf", "{}/aux_info/ambig_info.tsv"),
        (kallisto, "{}/out/abundance.tsv", "{}/out/run_info.json"),
    ],
)
def test_a_folder_of_a_quantifier_gives_its_counts(read, program, file, companion):
    estimated = COUNTS + 0.25
    for sample in SAMPLES:
        for name, text in ((file, program(estimated[sample]).to_csv(sep="\t")), (companion, "other")):
            (path := Path("quant", name.format(sample))).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    found = read(Path("quant"))
    assert found.study.samples == SAMPLES
    assert_same(found, read(estimated, scale="counts"))
    assert read(Path("quant"), ignore="kd_3").study.samples == SAMPLES[:5]
    with pytest.raises(InputError, match=r"one sample in . units"):
        read(Path("quant", file.format("kd_1")))
    with pytest.raises(InputError, match="--genes-in has no effect"):
        read(Path("quant"), genes_in="rows")


def test_the_column_names_of_a_frame_are_never_genes(wh):
    assert gene_names(pd.DataFrame({"hits": ["TP53", "MYC"]})) == ["TP53", "MYC"]
    assert gene_names(pd.DataFrame({"padj": [0.1, 0.2]}, ["TP53", "MYC"])) == ["TP53", "MYC"]
    assert gene_names(pd.DataFrame({"rank": [1, 2], "hits": ["TP53", "MYC"]})) == ["TP53", "MYC"]
    loaded = wh.ingest("interactions", pd.DataFrame({"FOS": ["MYC"], "JUN": ["TP53"]}), name="frame")
    assert loaded.read.tolist() == [1]


@pytest.mark.parametrize(
    "text",
    [
        "FOS pp JUN MYC\nKRAS\nIL6 pd STAT1\n",
        "FOS\tinteracts with\tJUN\nFOS\tin-complex-with\tMYC\nIL6\tactivates\tSTAT1\n",
        "FOS\tpp\tJUN\tchecked\nFOS\tpp\tMYC\tchecked\nIL6\tgi\tSTAT1\tnew\n",
        "PARTICIPANT_A\tINTERACTION_TYPE\tPARTICIPANT_B\nFOS\tpp\tJUN\nFOS\tpp\tMYC\nIL6\tgi\tSTAT1\n",
    ],
)
def test_forms_of_sif(wh, text):
    assert wh.ingest("interactions", write("network.txt", text)).mapped.tolist() == [3]
    assert wh.sql("SELECT genes FROM dataset").genes.tolist() == [5]


@pytest.mark.parametrize(
    ("kind", "options", "cause"),
    [
        ("interactions", {"member": "*.txt"}, "--member has no effect"),
        ("interactions", {"default_bin": 0}, "--default-bin has no effect"),
        ("interactions", {"quant": "pairs.txt", "bins": "support"}, "--bins conflicts with --quant"),
        ("interactions", {"columns": ["1", "1"]}, "two different columns"),
        ("standard", {"name": "mine"}, "takes no name"),
    ],
)
def test_idle_options_of_other_kinds_are_refused(wh, kind, options, cause):
    assert cause in refused(wh, kind, write("pairs.txt", "FOS\tJUN\t1\nFOS\tMYC\t0\n"), **options)


@pytest.mark.parametrize("options", [{"beads": "beads.tsv"}, {"scale": "log", "standardized": True}])
def test_idle_options_of_knockdowns_are_refused(options):
    with pytest.raises(InputError, match=f"--{next(iter(options))}"):
        validated(KnockdownEntry, options | {"path": "plates.tsv"})
