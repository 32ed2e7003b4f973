"""Private folders that go when the server does, even if it is killed.

Run as a script, this file waits for the end of its standard input, and then deletes the folders that it was given.
"""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def swept_away(*folders: Path) -> Iterator[None]:
    """Have a process of its own delete `folders` at the end of the block, or at the death of this process."""
    with subprocess.Popen([sys.executable, "-I", __file__, *folders], stdin=subprocess.PIPE, start_new_session=True):
        yield


def _sweep(folders: list[Path]) -> None:
    sys.stdin.read()
    for _ in range(100):  # a job that is just ending may still hold a file
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
        if not any(folder.exists() for folder in folders):
            return
        time.sleep(0.1)


if __name__ == "__main__":
    _sweep([Path(name) for name in sys.argv[1:]])
