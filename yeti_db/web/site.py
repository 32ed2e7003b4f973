"""What one running server holds: its warehouse, its private folders and its one job."""

import re
import secrets
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from starlette.datastructures import FormData

from yeti_db import Warehouse
from yeti_db.errors import InputError
from yeti_db.naming import check_name
from yeti_db.web.jobs import Job, resource_options
from yeti_db.web.scratch import swept_away
from yeti_db.web.uploads import study_arguments


class Site:
    """The state behind the pages. While the user tries the demo, `warehouse` is a temporary one and not `own`."""

    def __init__(self, own: Warehouse) -> None:
        self.own = self.warehouse = own
        self.job: Job | None = None
        self.scratch = Path(tempfile.mkdtemp(prefix="yeti-serve-")).resolve()
        self._nursery = own.path.absolute().parent / f".yeti-serve-{secrets.token_hex(8)}"
        """Where a new warehouse grows, on the disk where it will stay."""
        self._starting = threading.Lock()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Clear away the job and the private folders when the block ends, however it ends."""
        with swept_away(self.scratch, self._nursery):
            try:
                yield
            finally:
                self.cancel()

    def without_paths(self, text: str) -> str:
        """Take the private folders out of a message, so that it names a file as the user does."""
        return re.sub(rf"{re.escape(str(self.scratch))}[/\\]\w+[/\\]", "", text)

    def _new_warehouse(self, kind: str) -> Job:
        """Start the demo or the starter in a private folder, so that only a finished warehouse ever appears."""
        if self.own.path.exists():
            raise InputError(f"There is a warehouse at {self.own.path} already.")
        folder = self._nursery if kind == "starter" else self.scratch / secrets.token_hex(8)
        folder.mkdir(mode=0o700)
        options = resource_options(self.own)
        growing = Warehouse(folder / "new.duckdb", **options)
        grown = self.own if kind == "starter" else Warehouse(folder.with_suffix(".duckdb"), **options)

        def keep() -> None:
            if grown.path.exists():
                raise FileExistsError(f"Another command made {grown.path} meanwhile, and that one stays.")
            growing.path.rename(grown.path)
            self.warehouse = grown

        return Job(kind, growing, {}, folder, keep)

    def _on_warehouse(self, kind: str, form: FormData) -> Job:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        try:
            options = study_arguments(form, folder) if kind in ("preview", "analyze") else {}
            if kind == "tissue":
                options = {"name": str(form.get("tissue", ""))}
            if kind == "analyze":
                check_name(options.get("name", ""))
            return Job(kind, self.warehouse, options, folder, None)
        except BaseException:
            shutil.rmtree(folder)
            raise

    def start(self, kind: str, form: FormData) -> dict[str, Any]:
        """Start a job, unless one is running, and return its status."""
        if kind not in ("preview", "analyze", "tissue", "build", "demo", "starter"):
            raise InputError(f"There is no job called {kind!r}.")
        with self._starting:
            if self.job and self.job.state == "running":
                raise InputError("Another job is running. Wait for it, or cancel it.")
            self.job = self._new_warehouse(kind) if kind in ("demo", "starter") else self._on_warehouse(kind, form)
            return self.job.status()

    def cancel(self) -> None:
        """End the job, if one is running."""
        if self.job:
            self.job.cancel()
