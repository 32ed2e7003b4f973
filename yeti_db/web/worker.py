"""One long job, in a process of its own, so that it can be cancelled at any moment.

It reads its order as one line of JSON, and writes a line of JSON for each note, each step and its end.
"""

import json
import logging
import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from yeti_db import Warehouse, progress
from yeti_db.arrays import checkpoints
from yeti_db.explore.pages.document import as_json
from yeti_db.web.notes import EXPECTED, message, noting

_PREVIEW_GENES, _PREVIEW_SAMPLES, _SECONDS_BETWEEN_STEPS = 5, 6, 0.2


def _say(**event: Any) -> None:
    sys.stdout.buffer.write(as_json(event) + b"\n")
    sys.stdout.buffer.flush()


def _steps(items: Iterable[Any], description: str, total: int) -> Iterator[Any]:
    told = -math.inf
    for done, item in enumerate(items):
        if time.monotonic() - told > _SECONDS_BETWEEN_STEPS:
            told = time.monotonic()
            _say(step={"description": description, "done": done, "total": total})
        yield item
    _say(step=None)


def preview(warehouse: Warehouse, data: str, samples: str | None = None, **options: Any) -> dict[str, Any]:
    """Read a study as `analyze` would, and return its size, its samples' labels and a corner of its values."""
    import pandas as pd

    from yeti_db.explore.pages.study import with_names
    from yeti_db.genes.index import GeneIndex, symbols
    from yeti_db.ingest.loading.load import expression_entries
    from yeti_db.studies.asking import ask
    from yeti_db.studies.question import Question
    from yeti_db.studies.study import read_study

    entry, *_ = expression_entries((data,), options)
    with warehouse._session.reading() as con:
        study = ask(read_study(entry, GeneIndex(con)), Question(samples)).study
        corner = pd.DataFrame(study.values, symbols(con)[study.keys], study.samples.index)
    return {
        "name": entry.name,
        "genes": len(study.keys),
        "scale": study.scale,
        "samples": with_names(study.samples),
        "corner": corner.iloc[:_PREVIEW_GENES, :_PREVIEW_SAMPLES].reset_index(names="gene", allow_duplicates=True),
    }


def analyze(warehouse: Warehouse, data: str, name: str, **options: Any) -> dict[str, Any]:
    """Tailor a network to an uploaded study."""
    warehouse.analyze(data, name, **options)
    return {"network": name}


def tissue(warehouse: Warehouse, name: str) -> dict[str, Any]:
    """Tailor a network to a tissue of an atlas."""
    warehouse.analyze(tissue=name, name=name)
    return {"network": name}


def demo(warehouse: Warehouse) -> dict[str, Any]:
    """Make the simulated warehouse, with its inputs beside it."""
    warehouse.demo(warehouse.path.parent / "simulated")
    return {"network": "demo"}


def starter(warehouse: Warehouse) -> dict[str, Any]:
    """Download, load and build the starter compendium."""
    warehouse.ingest("manifest", "starter")
    return build(warehouse)


def build(warehouse: Warehouse) -> dict[str, Any]:
    """Bring the builds and the analyses up to date. A fresh build stays, with whatever options it was given."""
    status = warehouse.status()
    builds, stale = status[status.kind == "build"], status[status.state == "stale"]
    if builds.empty:
        warehouse.build()
    else:
        stored = warehouse.sql("SELECT name, method FROM stored_network")
        used = {*builds.name, *stored.method[stored.name.isin(stale.name)]}
        for method in sorted(used - set(builds.name[builds.state == "fresh"])):
            warehouse.build(method)
    warehouse.refresh()
    return {}


WORK: dict[str, Callable[..., dict[str, Any]]] = {
    work.__name__: work for work in (preview, analyze, tissue, demo, starter, build)
}


def _end_with_the_server() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> None:
    """Carry out the order on standard input."""
    order = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    checkpoints.SECONDS = math.inf  # a cancelled job must leave nothing of the user's data
    progress.log.setLevel(logging.INFO)
    progress.tracker.set(_steps)
    try:
        with noting(lambda note: _say(note=note)):
            _say(result=WORK[order["kind"]](Warehouse(**order["warehouse"]), **order["options"]))
    except EXPECTED as error:
        _say(error=message(error))


if __name__ == "__main__":
    main()
