"""Helpers for the tests."""

import io
import json
import multiprocessing
import os
import resource
import shutil
import signal
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from yeti_db import InputError
from yeti_db.arrays import checkpoints, sweep
from yeti_db.cli.main import app
from yeti_db.graph import push
from yeti_db.simulation.compendium import Simulation
from yeti_db.simulation.knockdowns import Plates

ROOT = Path(__file__).parents[1]
ORACLES = ROOT / "tests" / "oracles"
SLEIPNIR = ORACLES / "sleipnir"
SHARED = ROOT.parent / "shared"
PLATES = Plates()
SMALL = Simulation(genes=420, processes=30, process_sizes=(10, 20), datasets=12, active=0.3, planted=2, seed=5)


def shared(path):
    """A file of the public data, which is read in place because its licences keep it out of the project."""
    if not (SHARED / path).exists():
        pytest.skip(f"the public data is not beside the checkout: ../shared/{path}")
    return SHARED / path


def cli(*arguments, ok=True):
    result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
    assert (result.exit_code == 0) == ok, result.output
    return result


def rows(*arguments):
    return pd.DataFrame(json.load(io.StringIO(cli(*arguments, "--format", "json").stdout)))


def read_dab(path):
    """A slow, obvious reader of Sleipnir's DAB: the value of each frozenset of two genes."""
    data = Path(path).read_bytes()
    at, names = 4, []
    for _ in range(int.from_bytes(data[:4], "little")):
        end = next(i for i in range(at, len(data), 2) if data[i : i + 2] == b"\0\0")
        names.append(data[at:end].decode("utf-16-be"))
        at = end + 2
    pairs = [frozenset((a, b)) for i, a in enumerate(names) for b in names[i + 1 :]]
    values = np.frombuffer(data[at:], "<f4")
    return {pair: float(value) for pair, value in zip(pairs, values, strict=True) if np.isfinite(value)}


def by_pair(frame, column="weight"):
    found = {frozenset(pair): value for *pair, value in zip(frame.gene_a, frame.gene_b, frame[column], strict=True)}
    assert len(found) == len(frame), "a pair is repeated"
    return found


def contents(warehouse):
    """A checksum of every table."""
    tables = warehouse.sql("SELECT table_name FROM duckdb_tables() ORDER BY 1").table_name
    return (
        warehouse.sql(
            " UNION ALL ".join(f"SELECT '{t}' AS name, sum(hash(x))::VARCHAR AS sum FROM {t} x" for t in tables)
        )
        .set_index("name")["sum"]
        .fillna("")
        .to_dict()
    )


SYMBOLS = ["ACTB", "BRCA1", "CDK2", "EGFR", "FOS", "GAPDH", "IL6", "JUN", "KRAS", "MYC", "PTEN", "STAT1"]


def write(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def profiles(warehouse, name):
    """Gene by sample, for a loaded expression dataset."""
    found = warehouse.sql(
        "SELECT symbol, profile FROM profile JOIN gene USING (gene_key) JOIN dataset USING (dataset_id) "
        "WHERE name = ? ORDER BY 1",
        [name],
    )
    return pd.DataFrame(np.stack(found.profile), found.symbol)


def sample_labels(warehouse):
    """The labels of each sample, in the order of loading."""
    found = warehouse.sql("FROM sample LEFT JOIN sample_label USING (input_id, position) ORDER BY input_id, position")
    return [dict(rows[["label", "value"]].dropna().to_numpy()) for _, rows in found.groupby(["input_id", "position"])]


def losses(warehouse, name):
    """The number of rows merged or dropped, by reason."""
    found = warehouse.sql("SELECT reason, n FROM load_report WHERE name = ? AND reason <> ''", [name])
    return dict(found.to_numpy().tolist())


def decisions(warehouse, name):
    return json.loads(warehouse.sql("SELECT decisions FROM input WHERE name = ?", [name]).iloc[0, 0])


def refused(warehouse, kind, *sources, **options):
    """The message of a load that must fail and change nothing."""
    before = contents(warehouse)
    with pytest.raises(InputError) as caught:
        warehouse.ingest(kind, *sources, **options)
    assert contents(warehouse) == before
    return str(caught.value)


@contextmanager
def browser_page(origin="file:"):
    """A page in headless Chromium that can reach only `origin`. `page.faults` lists errors and other requests."""
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.faults = []
        page.on("pageerror", lambda error: page.faults.append(str(error)))
        page.on("console", lambda message: message.type == "error" and page.faults.append(message.text))
        page.route(
            lambda url: not url.startswith(origin), lambda route: (page.faults.append(route.request.url), route.abort())
        )
        yield page


def run_until_stopped(arguments, ready, notes, file_limit=None):
    """A command for a child process. It saves its progress at every chance, and writes its messages to `notes`."""
    checkpoints.SECONDS, sweep._TILE = 0, 64
    push._BATCH = push._TRANSACTION = 100
    os.dup2(os.open(notes, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    if file_limit:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    environment, arguments = arguments
    os.environ.update(environment)
    ready.send(True)
    app(arguments)


def started(*arguments, notes="notes.txt", file_limit=None):
    """A process that is about to run a command, with its imports done."""
    context = multiprocessing.get_context("forkserver")
    loaded = [
        "ingest.loading.load",
        "networks.build",
        "training.counts",
        "training.posteriors",
        "training.known_pairs",
        "compendium.tables",
        "networks.analysis",
        "graph.push",
        "cli.main",
    ]
    context.set_forkserver_preload(["pytest", "numba", *(f"yeti_db.{name}" for name in loaded)])
    here, there = context.Pipe()
    job = dict(os.environ), [str(argument) for argument in arguments]
    process = context.Process(target=run_until_stopped, args=(job, there, notes, file_limit))
    process.start()
    assert here.poll(60)
    return process


def stopped_at_random(arguments, reset, stop=signal.SIGKILL, times=20):
    """Yield after each stop of a command, at seeded points of the time that it takes undisturbed."""
    reset()
    process, start = started(*arguments), time.monotonic()
    process.join()
    assert process.exitcode == 0, Path("notes.txt").read_text()
    seconds, hit = time.monotonic() - start, 0
    for point in (np.arange(times) + np.random.default_rng(1).random(times)) / times:
        reset()
        process = started(*arguments)
        process.join(point * seconds)
        if process.is_alive():
            with suppress(ProcessLookupError):
                os.kill(process.pid, stop)
        process.join()
        hit += process.exitcode != 0
        yield
    assert hit >= times // 4
