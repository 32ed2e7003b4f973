"""Large results pass through without being held, and what must be held is refused if it cannot fit."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import by_pair, cli, read_dab

from yeti_db import Warehouse, YetiError
from yeti_db.delimited import delimited_text
from yeti_db.networks import base, sweeping

# Linux counts every private page that a process has asked for against this limit, touched or not.
CAPPED = """import resource, sys
from yeti_db.cli.main import main
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
main()"""


def started(warehouse, query, *options):
    command = [sys.executable, "-c", CAPPED, "sql", query, "--db", warehouse.path, "--threads", "1", *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


@pytest.mark.parametrize("style", ["table", "tsv", "json"])
def test_an_endless_result_starts_at_once_and_ends_with_its_reader(built, style):
    with started(built, "SELECT range AS n, 'x' AS s FROM range(1e15::BIGINT)", "--format", style) as process:
        assert len(process.stdout.read(3_000_000)) == 3_000_000
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")


def test_an_error_after_the_first_rows_is_a_failure(built):
    query = "SELECT CASE WHEN range < 3e6 THEN range ELSE error('too far') END FROM range(4000000)"
    assert "too far" in cli("sql", query, "--format", "tsv", "--db", built.path, ok=False).stderr


def test_a_pager_does_not_hold_the_warehouse(warehouse):
    with started(warehouse, "FROM range(500000)", "--format", "csv") as process:
        assert process.stdout.readline() == b"range\n"
        with warehouse._session.working() as db, db.writing(patience=60):
            assert process.poll() is None
        assert process.stdout.read().split() == [b"%d" % n for n in range(500_000)]


def test_a_reader_who_stops_does_not_undo_a_change(warehouse):
    with started(warehouse, "CREATE TABLE mine AS FROM range(500000); FROM mine", "--write") as process:
        process.stdout.close()
    assert warehouse.sql("SELECT count(*) FROM mine").iloc[0, 0] == 500_000


def test_delimited_text_is_what_pandas_writes():
    random = np.random.default_rng(0)
    floats = np.append(random.normal(size=5000) * 10.0 ** random.integers(-9, 20, 5000), [0, -0.0, 3, np.nan, np.inf])
    words = pd.array(random.choice(np.array(["a,b", 'c"', "d\n", "", "é", None]), len(floats)), "str")
    frame = pd.DataFrame({"d": floats, "f": floats.astype("f4"), "b": floats > 0, "s": words})
    for some in (frame, frame[["s"]]):
        assert "".join(delimited_text(some, ",")) == some.to_csv(index=False, lineterminator="\n")


@pytest.mark.parametrize("suffix", ["tsv", "dab"])
def test_an_export_of_several_pieces_has_every_pair_once(built, suffix):
    built.export("mine", f"all.{suffix}", top=419)
    found = read_dab("all.dab") if suffix == "dab" else by_pair(pd.read_csv("all.tsv", sep="\t"))
    assert len(found) == 420 * 419 // 2
    assert list(found.values()) == pytest.approx(built.score("mine", list(map(tuple, found))).weight.tolist())


def test_what_cannot_fit_is_refused_with_the_figure(warehouse, monkeypatch):
    limited = Warehouse(memory="500MB")
    monkeypatch.setattr(sweeping, "_SMALL", 1000)
    monkeypatch.setattr(sweeping, "sweep", None)
    with pytest.raises(YetiError, match=r"Keeping up to .* --memory 0\.9GB"):
        limited.store("mine", per_gene=400)
    monkeypatch.setattr(base, "_BYTES_IN_A_FRAME", 10**6)
    with pytest.raises(YetiError, match=r"Holding .* --memory"):
        limited.to_networkx("mine")
    monkeypatch.setattr(sweeping, "MAX_SWEPT_EDGES", 1000)
    with pytest.raises(YetiError, match="Give a least weight of"):
        limited.export("mine", "all.tsv", min_weight=0)
