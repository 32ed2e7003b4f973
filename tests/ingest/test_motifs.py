"""Motif files, FIMO's output, and the scan against a slow, obvious one."""

from itertools import product

import numpy as np
import pytest
from support import SYMBOLS, decisions, profiles, refused, sample_labels, write

from yeti_db.ingest.kinds.motifs import read_motifs, scan
from yeti_db.ingest.text.files import InputFile

WORDS = {"FOS::JUN": "TGACTCAGC", "Myc": "CCACGTGGA", "STAT1": "TTCCGGGAA", "Other": "GATAAGATC"}


def motif_file(style):
    text = "MEME version 4\n\nALPHABET= ACGT\n\n" * (style == "meme")
    for number, (name, word) in enumerate(WORDS.items()):
        counts = np.array([[20 * (letter == base) for letter in word] for base in "ACGT"])
        if style == "meme":
            text += f"MOTIF MA{number} {name}\nletter-probability matrix: alength= 4 w= 9 nsites= 20\n"
            text += "".join(" ".join(map(str, column / 20)) + "\n" for column in counts.T)
        else:
            text += f">MA{number}\t{name}\n" + "".join(f"{b} {row}\n" for b, row in zip("ACGT", counts, strict=True))
    return write(f"{style}.txt", text)


def test_scanned_motifs_and_fimo_output_give_the_planted_profiles(wh):
    planted = np.random.default_rng(3).integers(0, 4, (12, 4))
    planted[:, 0] = 5
    words = [WORDS["FOS::JUN"][::-1].translate(str.maketrans("ACGT", "TGCA")), *list(WORDS.values())[1:]]
    fasta = "".join(
        f">{gene}\n" + "".join((word.lower() + "N") * n for word, n in zip(words, row, strict=True)) + "\n"
        for gene, row in zip(SYMBOLS, planted, strict=True)
    )
    fimo = "motif_id\tmotif_alt_id\tsequence_name\tp-value\n" + "".join(
        f"MA{m}\t{name}\t{gene}\t1e-5\n" * row[m] + f"MA{m}\t{name}\t{gene}\t0.5\n" * m
        for gene, row in zip(SYMBOLS, planted, strict=True)
        for m, name in enumerate(WORDS)
    )
    centred = planted - planted.mean(axis=1, keepdims=True)
    for style in ("jaspar", "meme"):
        wh.ingest("motifs", motif_file(style), promoters=write("promoters.fa", fasta), pvalue=5e-5)
    wh.ingest(
        "motifs",
        write("fimo.tsv", "My scan\t\t\t\n" + fimo.replace("MA1\t", " MA1\t", 1) + fimo.upper().splitlines()[0]),
    )
    for name in ("jaspar", "meme", "fimo"):
        np.testing.assert_allclose(profiles(wh, name), centred / np.linalg.norm(centred, axis=1)[:, None], atol=1e-6)
        assert decisions(wh, name)["sites"] == planted.sum()
    factors = [labels["factors"] for labels in sample_labels(wh)[:4]]
    assert factors == ["FOS JUN", "MYC", "STAT1", ""]


def slow_scan(counts, sequences, pvalue):
    """Score every possible word, and look each window up among those that few enough words match or beat."""
    frequencies = (counts + 0.025) / (counts.sum(axis=1, keepdims=True) + 0.1)
    scores = np.rint(100 * np.log2(frequencies / 0.25))
    words = np.array(list(product(range(4), repeat=len(counts))))
    totals = scores[np.arange(len(counts)), words].sum(axis=1)
    as_good = len(totals) - np.searchsorted(np.sort(totals), totals)
    sites = {"".join("ACGT"[base] for base in word) for word in words[as_good / len(totals) < pvalue]}
    return [
        sum(
            strand[at : at + len(counts)] in sites
            for strand in (sequence, sequence[::-1].translate(str.maketrans("ACGT", "TGCA")))
            for at in range(len(strand))
        )
        for sequence in sequences
    ]


@pytest.mark.parametrize("pvalue", [0.01, 4**-4, 0.001])
def test_counts_are_those_of_a_slow_scan(pvalue):
    rng = np.random.default_rng(5)
    widths = [1, 2, 9, *rng.integers(3, 8, 70)]
    motifs = [rng.multinomial(rng.choice([2, 20, 5000]), rng.dirichlet([0.3] * 4, width)) for width in widths]
    motifs += [np.ones((6, 4)), np.eye(4)[[1, 0, 1, 2, 3, 2]] * 20]  # one without preferences, and a palindrome
    sequences = ["".join(rng.choice(list("ACGTNR"), n, p=[0.24] * 4 + [0.02] * 2)) for n in [0, 1, 3, 8, 600, 900]]
    sequences += ["CAC", "GTG", "", "CACGTG", "N" * 20]
    found = scan([("", "", counts) for counts in motifs], sequences, pvalue)
    assert found.T.tolist() == [slow_scan(counts, sequences, pvalue) for counts in motifs]
    assert found[-5:, -1].tolist() == [0, 0, 0, 2, 0]


def test_the_widest_motif_is_found_whole_and_never_over_an_unknown_base():
    bases = np.random.default_rng(6).integers(0, 4, 100)
    word = "".join("ACGT"[base] for base in bases)
    sequences = [word, word[:-1], word[:50] + "N" + word[51:], "N" * 300]
    assert scan([("", "", np.eye(4)[bases] * 1e9)], sequences, 1e-6).ravel().tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize(("row", "message"), [("1 " * 101, "limit of 100 bases"), ("1 inf", "expected whole DNA")])
def test_impossible_motifs_are_refused(wh, row, message):
    assert message in refused(wh, "motifs", write("m.txt", ">MA1 X\n" + f"{row}\n" * 4))


def test_rows_are_read_by_the_base_that_they_name(wh):
    (motif,) = read_motifs(InputFile(str(write("m.txt", ">MA1 X\nT [4 8]\na [1 5]\nG [3 7]\nC [2 6]\n"))))
    assert motif[2].tolist() == [[1, 2, 3, 4], [5, 6, 7, 8]]
    assert "expected whole DNA" in refused(wh, "motifs", write("m.txt", ">MA1 X\nA [1]\nA [2]\nG [3]\nT [4]\n"))
