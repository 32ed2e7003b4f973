"""Ontologies, gene sets and interactions."""

import pytest
from support import losses, refused, write

OBO = """\
format-version: 1.2
data-version: releases/2020-01-01

[Term]
id: GO:0000001
name: parent

[Term]
id: GO:0000002 ! child
name: child
alt_id: GO:0000009
is_a: GO:0000001 {source="x"} ! parent

[Term]
id: GO:0000003
name: part
relationship: part_of GO:0000002 ! child
relationship: regulates GO:0000005

[Term]
id: GO:0000004
is_obsolete: true
replaced_by: GO:0000003

[Term]
id: GO:0000005
name: regulated

[Typedef]
id: part_of
is_a: GO:0000005
"""


def test_annotations_are_filtered_mapped_and_propagated(wh, caplog):
    rows = [
        ("ACTB", "novel_relation", 2, "IDA"),
        ("ACTB", "involved_in", 9, "IMP"),
        ("FOS", "", 4, "EXP"),
        ("JUN", "NOT", 2, "IDA"),
        ("MYC", "NOT|involved_in", 2, "IDA"),
        ("IL6", "", 2, "IEA"),
        ("PTEN", "", 77, "IDA"),
    ]
    gaf = "!gaf-version: 2.2\n!date-generated: 2024-05-05\n" + "".join(
        f"UniProtKB\tX{gene}\t{gene}\t{relation}\tGO:{term:07d}\t\t{code}\t\tP\t\t\tprotein\ttaxon:9606\t2020\tX\n"
        for gene, relation, term, code in rows
    )
    wh.ingest("ontology", write("go.obo", OBO), write("go.gaf", gaf), min_genes=2)
    found = wh.sql(
        "SELECT name, string_agg(symbol, ' ' ORDER BY symbol) FROM term_gene JOIN term USING (term) "
        "JOIN gene USING (gene_key) GROUP BY ALL"
    )
    assert dict(found.to_numpy()) == {"parent": "ACTB FOS", "child": "ACTB FOS", "part": "FOS"}
    assert losses(wh, "ontology") == {
        "repeated annotation": 1,
        "negated": 2,
        "other evidence code": 1,
        "obsolete or unknown term": 1,
    }
    assert "2020-01-01" in caplog.text
    assert "2024-05-05" in caplog.text


def test_gmt_with_weights_blanks_and_a_repeated_name(wh, caplog):
    wh.ingest("gene_sets", write("sets.gmt", "my set\t\tACTB,1.0\t\tFOS,0.5\t\t\nother\tx\tJUN\tMYC\nmy set\t\tIL6\n"))
    found = wh.sql(
        "SELECT name, string_agg(symbol, ' ' ORDER BY symbol) FROM gene_set JOIN gene_set_member USING (set_id) "
        "JOIN gene USING (gene_key) GROUP BY ALL"
    )
    assert dict(found.to_numpy()) == {"my set": "ACTB FOS IL6", "other": "JUN MYC"}
    assert "united: my set" in caplog.text


def bins(wh, *pairs):
    return [wh.sql("SELECT coalesce(bin, -1) FROM pair_bins(?, ?)", pair.split()).iloc[0, 0] for pair in pairs]


@pytest.mark.parametrize(("paper", "organism"), [("Pubmed ID", "Organism"), ("Publication Source", "Organism ID")])
def test_biogrid_counts_independent_experiments(wh, paper, organism):
    header = ["#BioGRID Interaction ID", "Entrez Gene Interactor A", "Entrez Gene Interactor B", "Experimental System"]
    header += [paper, f"{organism} Interactor A", f"{organism} Interactor B"]
    rows = [(1, 2, "Two-hybrid", 7, 9606), (2, 1, "Two-hybrid", 7, 9606), (2, 1, "FRET", 7, 9606)]
    rows += [(3, 3, "FRET", 7, 9606), (1, 5, "FRET", 7, 10090), *((3, 4, "FRET", n, 9606) for n in range(6))]
    lines = [header, *((n, *row, 9606) for n, row in enumerate(rows))]
    wh.ingest("interactions", write("biogrid.txt", "".join("\t".join(map(str, line)) + "\n" for line in lines)))
    assert bins(wh, "ACTB BRCA1", "CDK2 EGFR", "ACTB CDK2", "ACTB FOS") == [2, 4, 0, -1]
    assert losses(wh, "biogrid") == {
        "another record of a pair": 7,
        "another species": 1,
        "a gene paired with itself": 1,
    }


def test_mitab_drops_negatives_and_other_species_and_maps_isoforms(wh):
    def row(a, b, taxon=9606, negative="false"):
        cells = [f"uniprotkb:{a}", f"uniprotkb:{b}", *"----", 'psi-mi:"MI:0018"(two hybrid)', "-", "pubmed:1"]
        return "\t".join([*cells, "taxid:9606(human)", f"taxid:{taxon}", *"-" * 24, negative, *"-" * 6]) + "\n"

    text = row("P04637-2", "P00001") + row("P00001", "P04637") + row("P00002", "P00003")
    text += row("P00001", "P00002", negative="true") + row("P00001", "P00003", 10090)
    wh.ingest("interactions", write("intact.txt", text))
    assert bins(wh, "TP53 ACTB", "BRCA1 CDK2", "ACTB BRCA1", "ACTB CDK2") == [1, 1, 0, 0]
    assert "line 5" in refused(wh, "interactions", write("cut.txt", text[:-110]))


def test_corum_links_the_subunits_of_a_complex(wh):
    text = "ComplexID\tComplexName\tOrganism\tsubunits(Entrez IDs)\n"
    wh.ingest("interactions", write("corum.txt", text + "1\ta\tHuman\t1;2;3\n2\tb\tMouse\t1;4\n3\tc\tHuman\t4;5\n"))
    assert bins(wh, "ACTB CDK2", "BRCA1 CDK2", "ACTB EGFR") == [1, 1, 0]


@pytest.mark.parametrize(
    "text",
    [
        "ACTB\tFOS\nJUN\tMYC\n",
        "gene_a,gene_b\r\nactb,fos\r\n\r\njun,myc\r\n",
        "My screen\nBait;Prey\nACTB;FOS\nJUN;MYC\n",
        '"","from","to"\n"1","ACTB","FOS"\n"2","JUN","MYC"\n',
        "ACTB FOS\nJUN  MYC",
    ],
)
def test_pair_lists(wh, text):
    assert wh.ingest("interactions", write("pairs", text)).iloc[0, 3:].tolist() == [2, 2, 0, 0]
    assert bins(wh, "ACTB FOS", "JUN MYC", "FOS JUN") == [1, 1, 0]
