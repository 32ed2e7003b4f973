"""Starting, watching and cancelling the process of a long job."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from yeti_db import Warehouse
from yeti_db.web.notes import Note, message


def resource_options(warehouse: Warehouse) -> dict[str, Any]:
    """Return the options that give another `Warehouse` the same threads, memory and scheduler."""
    resources = warehouse._session.resources
    memory = f"{resources.memory / 1e6:f}MB" if resources.memory else None
    return {"threads": resources.threads, "memory": memory, "scheduler": resources.scheduler}


class Job:
    """A running or ended job. Its `folder` holds its uploads and all that it has half made, and goes when it ends.

    `keep` is called after a success, to move out of the folder what is to stay.
    """

    def __init__(
        self, kind: str, warehouse: Warehouse, options: dict[str, Any], folder: Path, keep: Callable[[], None] | None
    ) -> None:
        self.kind, self.state = kind, "running"
        self._folder, self._keep, self._started = folder, keep, time.monotonic()
        self._cancelled = False
        self._notes: list[Note] = []
        self._told: dict[str, Any] = {}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "yeti_db.web.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"TMPDIR": str(folder)},
            start_new_session=True,  # Ctrl-C is for the server, which then cancels the job
        )
        opening = {"path": str(warehouse.path.absolute()), **resource_options(warehouse)}
        order = json.dumps({"kind": kind, "warehouse": opening, "options": options})
        self._watcher = threading.Thread(target=self._watch, args=[order], daemon=True)
        self._watcher.start()

    def _watch(self, order: str) -> None:
        prefix = json.dumps(f"{self._folder}{os.sep}", ensure_ascii=False)[1:-1].encode()
        with suppress(BrokenPipeError), self._process as process:
            assert process.stdin
            assert process.stdout
            process.stdin.write(order.encode() + b"\n")
            process.stdin.flush()
            for line in process.stdout:
                if line.endswith(b"}\n"):  # else it was cut short by a cancellation
                    event = json.loads(line.replace(prefix, b""))  # messages name an upload as the user does
                    self._notes += [event.pop("note")] if "note" in event else []
                    self._told = self._told | event
        if "result" in self._told and self._keep:
            try:
                self._keep()
            except OSError as error:
                self._told = {"error": message(error)}
        shutil.rmtree(self._folder, ignore_errors=True)
        if not (self._cancelled or self._told.keys() & {"result", "error"}):
            self._told = {"error": "The job ended unexpectedly, perhaps for lack of memory. See the server's terminal."}
        self.state = "done" if "result" in self._told else "failed" if "error" in self._told else "cancelled"

    def cancel(self) -> None:
        """End the job at once, and wait until it is cleared away. The warehouse rolls back what was not committed."""
        self._cancelled = True
        self._process.kill()
        self._watcher.join()

    def status(self) -> dict[str, Any]:
        """Return the job's state and notes, and its latest step, its result or its error."""
        seconds = round(time.monotonic() - self._started)
        return {"kind": self.kind, "state": self.state, "seconds": seconds, "notes": list(self._notes)} | self._told
