import numpy as np
import pandas as pd
import pytest
from support import SYMBOLS, write

from yeti_db import Warehouse

_GENES = """\
#tax_id GeneID Symbol Synonyms dbXrefs type_of_gene Symbol_from_nomenclature_authority
9606 7157 TP53 P53|LFS1 MIM:191170|HGNC:HGNC:11998|Ensembl:ENSG00000141510 protein-coding TP53
9606 7504 XK NA|KX - protein-coding XK
9606 11280 SCN11A NaN - protein-coding SCN11A
9606 6862 TBXT T - protein-coding TBXT
9606 10801 SEPTIN9 SEPT9 - protein-coding SEPTIN9
9606 4735 SEPTIN2 SEPT2 - protein-coding SEPTIN2
9606 23157 SEPTIN6 SEPT2|SEPT6 - protein-coding SEPTIN6
9606 55016 MARCHF1 MARCH1 - protein-coding MARCHF1
9606 64757 MTARC1 MARC1 - protein-coding MTARC1
9606 3045 HBD - - protein-coding HBD
9606 100187828 HBD - - unknown -
9606 4512 COX1 - - protein-coding MT-CO1
9606 5742 PTGS1 COX1|COX3 - protein-coding PTGS1
9606 6473 SHOX - Ensembl:ENSG00000185960 protein-coding SHOX
9606 7503 XIST - - ncRNA XIST
63221 6775083 COX1 - - protein-coding -
"""


@pytest.fixture
def wh():
    """A warehouse with a small gene table: real awkward names, and `SYMBOLS` with the IDs 1 to 12."""
    plain = "".join(f"9606 {i} {s} - Ensembl:ENSG{i:011d} protein-coding {s}\n" for i, s in enumerate(SYMBOLS, 1))
    warehouse = Warehouse()
    maps = write("maps.tsv", "id\tentrez\nP04637\t7157\nNM_000546\t7157\nP00001\t1\nP00002\t2\nP00003\t3\n")
    warehouse.ingest("genes", write("gene_info", (_GENES + plain).replace(" ", "\t")), maps)
    return warehouse


@pytest.fixture
def frame():
    values = np.random.default_rng(0).normal(8, 2, (len(SYMBOLS), 6)).round(2)
    return pd.DataFrame(values, pd.Index(SYMBOLS, name="gene"), [f"GSM{i}" for i in range(1, 7)])
