"""Where things are kept outside a warehouse."""

import os
from functools import cache
from importlib.metadata import version
from pathlib import Path

import platformdirs

_installed_version = cache(version)


def cache_folder() -> Path:
    """Return the folder for what can be downloaded or made again: `$YETI_CACHE`, else the user's cache folder."""
    return Path(os.environ.get("YETI_CACHE") or platformdirs.user_cache_path("yeti-db")).absolute()


def kernel_folder() -> Path:
    """Return the folder for compiled kernels: `$NUMBA_CACHE_DIR`, else one in the cache folder.

    Each release has its own, because Numba does not notice when a kernel that another one calls has changed.
    """
    return Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder() / "kernels" / _installed_version("yeti-db"))
