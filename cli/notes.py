"""Notes and progress bars on standard error."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from yeti_db import progress
from yeti_db.cli.styles import printable

_SECONDS_BETWEEN_LINES = 15


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print("Warning: " * (record.levelno >= logging.WARNING) + printable(record.getMessage()), file=sys.stderr)


class _Bars:
    """Bars with the time left, which vanish when their step is done."""

    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
        )
        self.display = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)

    def __call__(self, items: Iterable[Any], description: str, total: int) -> Iterator[Any]:
        task = self.display.add_task(description, total=total or None)
        self.display.start()
        try:
            for item in items:
                yield item
                self.display.advance(task)
        finally:
            self.display.remove_task(task)
            if not self.display.tasks:
                self.display.stop()


def _lines(items: Iterable[Any], description: str, total: int) -> Iterator[Any]:
    """Report progress with a line now and then, as suits a log file."""
    start = shown = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) - shown > _SECONDS_BETWEEN_LINES and done < total:
            shown = now
            progress.log.info(
                "%s: %d%%, about %d s left.", description, 100 * done / total, (now - start) * (total / done - 1)
            )


@contextmanager
def reporting(*, quiet: bool) -> Iterator[None]:
    bars = _Bars() if sys.stderr.isatty() and not quiet else None
    handler, level = _Notes(), progress.log.level
    progress.log.addHandler(handler)
    progress.log.setLevel(logging.WARNING if quiet else logging.INFO)
    token = progress.tracker.set(bars or _lines)
    try:
        yield
    finally:
        if bars:
            bars.display.stop()
        progress.tracker.reset(token)
        progress.log.removeHandler(handler)
        progress.log.setLevel(level)
