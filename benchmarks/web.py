"""The web app on the real human warehouse: answers through HTTP, and frames of a large picture in Chromium."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import requests

from benchmarks.human import SHOWCASE, human_warehouse
from benchmarks.measure import Scales, header, row
from yeti_db import Warehouse

REPEATS = 20
_FRAME_TIMES = """async () => {
    const canvas = document.querySelector(".canvas > svg"), times = [];
    for (let step = 0; step <= 60; step++) {
        canvas.dispatchEvent(new WheelEvent("wheel", {deltaY: step % 20 < 10 ? -30 : 30, clientX: 500, clientY: 500}));
        times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, step) => time - times[step]);
}"""


def _times(title: str, milliseconds: list[float], cpu: float | str = "") -> None:
    row(title, *map(float, np.percentile(milliseconds, [50, 95])), cpu)


def _answers(server: psutil.Process, address: str, title: str, question: str, cases: Iterable[dict[str, Any]]) -> None:
    times, used = [], []
    for given in cases:
        start = time.perf_counter()
        requests.post(address.replace("/?", f"/ask/{question}?"), json=given, timeout=120).raise_for_status()
        times.append(1000 * (time.perf_counter() - start))
        used.append(1000 * sum(server.cpu_times()[:2]))
    _times(title, times[1:], float(np.median(np.diff(used))))  # the first answer loads the libraries


def _frames(address: str) -> None:
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.goto(f"{address}#/explore?network=flu&genes={','.join(SHOWCASE)}&top=50")
        page.wait_for_selector(".gene")
        _times(f"A frame while zooming {page.locator('.edges path').count():,} edges", page.evaluate(_FRAME_TIMES))


def measure(warehouse: Warehouse) -> None:
    """Time a server on a warehouse that has the analysis `flu`. Each question is about other genes."""
    genes = np.random.default_rng(1).choice(warehouse.network("flu").genes, (2, REPEATS + 1), replace=False).tolist()
    line = [Path(sys.executable).with_name("yeti-db"), "serve", "-q", "--no-browser", "--port", "0"]
    with psutil.Popen([*line, "--db", warehouse.path], stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip() if server.stdout else ""
            header("Answer", "Median ms", "95th percentile", "Server's CPU ms")
            for network in ("flu", "generic"):
                views = ({"choice": {"network": network, "genes": [gene]}} for gene in genes[0])
                _answers(server, address, f"A gene's neighborhood in {network}, laid out", "view", views)
            pairs = ({"network": "flu", "gene_a": a, "gene_b": b} for a, b in zip(*genes, strict=True))
            _answers(server, address, "An explanation", "explain", pairs)
            _answers(server, address, "Suggested names", "suggest", ({"text": gene[:3]} for gene in genes[0]))
            large = {"choice": {"network": "flu", "genes": SHOWCASE, "top": 50}}
            _answers(server, address, "Five genes with 50 partners each", "view", [large] * 4)
            _frames(address)
        finally:
            server.terminate()


def run(work: Path, _scales: Scales, data: Path) -> None:
    warehouse = human_warehouse(work, data)
    warehouse.analyze(data / "expression/user/flu_H3N2_symptomatic.tsv.gz", "flu")
    measure(warehouse)
