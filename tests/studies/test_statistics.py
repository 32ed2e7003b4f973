"""Each gene's statistics against those of limma and edgeR, and designs against models written out by hand."""

import numpy as np
import pandas as pd
import pytest
from support import ORACLES

from yeti_db import InputError
from yeti_db.arrays.moderated import fit_genes, moderated_tests
from yeti_db.arrays.voom import tmm_factors
from yeti_db.studies.contrast import compute_contrast
from yeti_db.studies.design import make_design
from yeti_db.studies.question import Question, column_list


def oracle(name):
    return pd.read_csv(ORACLES / "contrast" / f"{name}.tsv.gz", sep="\t", index_col=0)


def design_of(sheet, contrast, covariates=None, formula=None):
    return make_design(Question(None, contrast, column_list(covariates), formula), sheet)[0]


def assert_as_in_r(tests, expected):
    for name in expected:
        np.testing.assert_allclose(getattr(tests, name), expected[name], rtol=1e-6, atol=1e-9)


def test_logged_values_give_what_limma_gives():
    values, design = oracle("log_values").to_numpy(), design_of(oracle("samples"), "group:case,control", "batch,age")
    assert_as_in_r(compute_contrast(design, np.arange(len(values)), values).genes, oracle("log_limma_trend"))
    assert_as_in_r(moderated_tests(fit_genes(values, design.matrix)), oracle("log_limma"))


def test_counts_give_what_edger_and_voom_give():
    counts, design = oracle("counts"), design_of(oracle("samples"), "group:case,control", "batch,age")
    found = compute_contrast(design, counts.index.to_numpy(), np.empty(0), counts.to_numpy())
    assert list(found.keys) == list(oracle("counts_voom").index)
    np.testing.assert_allclose(tmm_factors(found.counts), oracle("counts_tmm").tmm, rtol=1e-7)
    assert_as_in_r(found.genes, oracle("counts_voom"))


SHEET = pd.DataFrame(
    {
        "Genotype": ["WT", "KO"] * 12,
        "treatment": ["drug", "drug", "none", "none"] * 6,
        "time": np.repeat([0, 2, 8], 8),
        "age": np.random.default_rng(0).uniform(20, 70, 24).round(1),
        "patient": np.arange(24) // 2 + 1,
        "disease state": ["Cardiomyopathy, Dilated", "HLA-B*27", "healthy"] * 8,
    },
    [f"s{i}" for i in range(24)],
)
KO, DRUG, TIME = (SHEET.Genotype == "KO") * 1.0, (SHEET.treatment == "drug") * 1.0, SHEET.time * 1.0
LATE, MIDDLE = (TIME == 8) * 1.0, (TIME == 2) * 1.0
STATES = [SHEET["disease state"] == state for state in ("HLA-B*27", "Cardiomyopathy, Dilated")]


@pytest.mark.parametrize(
    ("asked", "columns"),
    [
        (("genotype:ko,wt",), [KO]),
        (("age", "genotype"), [KO, SHEET.age]),
        (("genotype:KO,WT", "patient"), [*(SHEET.patient == i for i in range(2, 13)), KO]),
        (("genotype:KO,WT", "time, age"), [MIDDLE, LATE, SHEET.age, KO]),
        (("time:8,0",), [MIDDLE, LATE]),
        (("disease_state:Cardiomyopathy, Dilated,healthy",), STATES),
        (("disease state:HLA-B*27,healthy",), STATES[::-1]),
        (("genotype:KO,WT * treatment:drug,none",), [KO, DRUG, KO * DRUG]),
        (("treatment:drug,none*genotype=WT",), [KO, KO * DRUG, DRUG]),
        (("treatment:drug,none", None, "~ genotype * treatment"), [KO, (KO - 0.5) * DRUG, DRUG]),
        (("genotype:KO,WT * time", None, "age + genotype * time"), [SHEET.age, KO, TIME, KO * TIME]),
        (("genotype:KO,WT * time:8,0",), [KO, MIDDLE, LATE, KO * MIDDLE, KO * LATE]),
        (("time:8,0", None, "I(time)"), [TIME / 8]),
        (("genotype:KO,WT", None, "0 + genotype + poly(age, 2)"), [SHEET.age, SHEET.age**2, KO]),
    ],
)
def test_a_design_tests_what_the_model_written_by_hand_does(asked, columns):
    random = np.random.default_rng(1)
    values, weights = random.normal(size=(5, 24)), random.uniform(0.2, 3, (5, 24))
    fit = fit_genes(values, design_of(SHEET, *asked).matrix, weights)
    by_hand = np.column_stack([np.ones(24), *columns]).astype(float)
    assert fit.df == 24 - by_hand.shape[1]
    for gene in range(5):
        inverse = np.linalg.pinv(by_hand * np.sqrt(weights[gene])[:, None])[-1]
        assert fit.estimate[gene] == pytest.approx(inverse @ (values[gene] * np.sqrt(weights[gene])))
        assert fit.unscaled_sd[gene] == pytest.approx(np.linalg.norm(inverse))


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        (("genotyp:KO,WT",), "no column 'genotyp'. There are: Genotype, treatment"),
        (("genotype:KO,HET",), "no level 'HET'. It has: WT, KO"),
        (("genotype:KO",), "Give two levels"),
        (("genotype:KO,ko",), "with itself"),
        (("genotype",), "write Genotype:CASE,CONTROL"),
        (("genotype=KO",), "compares nothing"),
        (("treatment:drug,none", "age,patient"), "confounded with 'patient':"),
        (("genotype:KO,WT", "genotype"), "cannot be a covariate"),
        (("lonely:a,b",), r"lonely 'a' has only one sample \(s0\)"),
        (("genotype:KO,WT", "typo"), "holds numbers, and also 4O"),
        (("genotype:KO,WT", None, "treatment"), "lacks 'Genotype'"),
        (("genotype:KO,WT * treatment:drug,none", None, "genotype + treatment"), "no term for this contrast"),
        (("genotype:KO,WT", None, "genotype + print(age)"), "cannot be read from 'print"),
        (("genotype:KO,WT", None, "genotype + (age"), "cannot be used"),
        (("genotype:KO,WT", None, "genotype + log(time)"), "not finite"),
        (("genotype:KO,WT", None, "genotype * patient"), "as many coefficients as samples"),
        (("genotype:KO,WT", "age", "genotype"), "conflicts with --formula"),
        ((None, "age"), "no effect without --contrast"),
    ],
)
def test_a_design_that_cannot_answer_names_the_cause(asked, cause):
    sheet = SHEET.assign(lonely=["a", *"b" * 23], typo=["4O", *map(str, range(23))])
    with pytest.raises(InputError, match=cause):
        design_of(sheet, *asked)


def test_gaps_and_spellings_are_told():
    sheet = SHEET.astype(str)
    sheet.loc["s0", "age"], sheet.loc["s1", "Genotype"] = "NA", "ko"
    design, notes = make_design(Question(None, "genotype:KO,WT", ("age",)), sheet)
    assert list(design.positions) == list(range(1, 24))
    assert "(12 and 11 samples)" in design.description
    assert ["spellings" in notes[0], notes[1].endswith("left out of the contrast: s0.")] == [True, True]
    assert "'time' is 2 are in neither group" in make_design(Question(None, "time:8,0"), SHEET)[1][0]
    alleles = SHEET.assign(alleles=["AA", "Aa", "aa"] * 8)
    assert "AA against aa (8 and 8" in design_of(alleles, "alleles:AA,aa").description


def test_few_or_repeated_donors_are_told_what_the_p_values_mean():
    assert design_of(SHEET, "genotype:KO,WT", "patient").cautions == []
    assert "add --covariates patient" in design_of(SHEET, "genotype:KO,WT").cautions[0]
    two = SHEET.drop(columns="patient").assign(Donor_ID=np.repeat([101, 107], 12))
    assert "too few independent donors" in design_of(two, "genotype:KO,WT", "donor_id").cautions[0]
    assert "rest mostly on the variance of other genes" in design_of(SHEET[:4], "genotype:KO,WT").cautions[-1]
