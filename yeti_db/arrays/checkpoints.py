"""Saving the progress of long steps, so that a rerun after an interruption carries on."""

import re
import threading
import time
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from yeti_db.arrays import Array
from yeti_db.progress import log

SECONDS = 30.0
"""The seconds between two saves. Work that takes less is never saved halfway."""


def is_checkpoint(file: Path) -> bool:
    """Tell whether a file is named as `Checkpoint` names its files, finished or not."""
    return bool(re.fullmatch(r"[\w-]*[0-9a-f]{64}[\w-]*\.(npz|\d+)", file.name))


class Clock:
    """A timer that says when the next save is due."""

    def __init__(self) -> None:
        self.last = time.monotonic()

    def due(self) -> bool:
        if due := time.monotonic() - self.last >= SECONDS:
            self.last = time.monotonic()
        return due


class Checkpoint(Clock):
    """Arrays in a file whose name stands for everything that they depend on."""

    def __init__(self, folder: Path, key: str) -> None:
        super().__init__()
        self.path = folder / f"{key}.npz"

    def load(self) -> dict[str, Array] | None:
        try:
            with self.path.open("rb") as file, np.load(file) as saved:
                return dict(saved)
        except OSError, EOFError, BadZipFile, ValueError:
            return None

    def resume(self) -> dict[str, Array] | None:
        if saved := self.load():
            log.info("Carrying on from where an earlier run stopped.")
        return saved

    def save(self, **arrays: Array | float) -> None:
        part = self.path.with_suffix(f".{threading.get_native_id()}")
        with suppress(FileNotFoundError):  # another command finished the same work, and cleared up
            self.path.parent.mkdir(mode=0o700, exist_ok=True)
            with part.open("wb") as file:
                np.savez(file, allow_pickle=False, **arrays)
            part.replace(self.path)

    def clear(self) -> None:
        with suppress(OSError):  # there is none, or the folder holds other work too
            for file in list(self.path.parent.glob(f"{self.path.stem}.*")):
                file.unlink(missing_ok=True)
            self.path.parent.rmdir()
