"""Clocks, peak memory and tables."""

import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil

Scales = tuple[int, ...]


def machine() -> str:
    versions = ", ".join(f"{name} {version(name)}" for name in ("duckdb", "numpy", "numba", "scikit-learn", "dcor"))
    memory = psutil.virtual_memory().total / 1e9
    return f"{os.cpu_count()} cores, {memory:.0f} GB; Python {platform.python_version()}, {versions}"


def timed(work: Callable[[], Any], seconds: float = 1.0) -> tuple[float, Any]:
    """The best time and the result. Work is repeated until `seconds` have passed."""
    times: list[float] = []
    while not times or sum(times) < seconds:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def command(*arguments: object, db: Path | None = None) -> tuple[float, float]:
    """Seconds and peak gigabytes of one `yeti-db` process."""
    line = [str(Path(sys.executable).with_name("yeti-db")), *map(str, arguments), *(["--db", str(db)] if db else [])]
    with tempfile.TemporaryFile("w+") as notes:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=notes)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        if process.returncode:
            notes.seek(0)
            sys.exit(f"{' '.join(line)} failed:\n{notes.read()[-3000:]}")
    return time.perf_counter() - start, peak / 1e9


def row(*cells: object) -> None:
    shown = [(f"{c:,.0f}" if abs(c) >= 100 else f"{c:.3g}") if isinstance(c, float) else str(c) for c in cells]
    print("| " + " | ".join(shown) + " |", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def gigabytes(path: Path) -> float:
    return path.stat().st_size / 1e9
