"""A newcomer's first hour: from the starter manifest, served by a mirror, to a report."""

from pathlib import Path

import pytest
from starter_mirror import BEHIND_A_WEB_PAGE, BIOGRID, starter_answers
from support import cli, rows, shared

pytestmark = pytest.mark.real


def test_the_starter_leads_to_a_report_on_the_antiviral_response(server):
    server.answers = starter_answers(samples=10)
    first = cli("ingest", "manifest", "starter")
    assert f"{BEHIND_A_WEB_PAGE} was left out" in first.stderr
    assert "web page" in first.stderr
    assert server.asked[BIOGRID] == 2

    again = rows("ingest", "manifest", "starter")
    assert again.query("status != 'unchanged'")[["name", "status"]].to_numpy().tolist() == [
        [BEHIND_A_WEB_PAGE, "loaded"]
    ]
    assert {"biogrid", "kegg", "GSE16759-GPL570", "GSE19829-GPL570", "GSE19829-GPL8300"} <= set(again.name)
    assert (again.query("kind == 'expression'").mapped > 7000).sum() == 25

    cli("build", "--method", "plus", "--no-generic")
    study = shared("data/expression/user/flu_H3N2_symptomatic.tsv.gz")
    processes = rows("analyze", study, "--name", "flu", "--method", "plus", "--no-edges").name.head(3)
    antiviral = processes[processes.str.contains("virus|viral|interferon")]
    assert len(antiviral), list(processes)
    cli("report", "flu", "BIRC2", "BIRC3", "XIAP", "RIPK1", "RIPK3", "--out", "flu.html")
    assert antiviral.iloc[0] in Path("flu.html").read_text(encoding="utf-8")
    Path("yeti.duckdb").unlink()
