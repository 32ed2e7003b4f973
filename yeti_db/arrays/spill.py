"""Arrays in temporary files."""

import tempfile

import numpy as np

from yeti_db.arrays import Array
from yeti_db.parallel import spans


def room_on_disk(size: int) -> Array:
    """Return `size` bytes that are backed by a temporary file, for arrays that would not fit in memory."""
    with tempfile.TemporaryFile() as file:
        for part in spans(size, 1 << 24):  # written out, as a full disk under a mapped hole kills the process
            file.write(bytes(part.stop - part.start))
        file.flush()
        return np.asarray(np.memmap(file, np.uint8, "r+"))
