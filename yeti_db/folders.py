"""Where things are kept outside a warehouse."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """For what can be downloaded again: `$YETI_CACHE`, else the user's cache folder."""
    return Path(os.environ.get("YETI_CACHE") or platformdirs.user_cache_path("yeti-db")).absolute()
