"""`fetch`: fill the download cache ahead of a load."""

import shutil
from pathlib import Path

import pandas as pd

from yeti_db.errors import InputError, raise_together
from yeti_db.ingest.downloads.download import fetch_one, series_parts
from yeti_db.ingest.downloads.sources import is_remote
from yeti_db.ingest.formats.geo import platform_of
from yeti_db.ingest.loading.manifest import read_manifest
from yeti_db.ingest.provenance import checksum
from yeti_db.ingest.text.files import InputFile


def _remote_files(manifest: str, problems: list[str]) -> list[str]:
    values = [getattr(entry, role) for entry in read_manifest(manifest, problems) for role in entry.FILES]
    return [
        one for value in values for one in (value if isinstance(value, list) else [value]) if one and is_remote(one)
    ]


def fetch(locations: list[str], *, refresh: bool, folder: Path | None) -> pd.DataFrame:
    """GEO accessions bring their platforms, and a manifest all that it names. `folder` gets copies."""
    problems: list[str] = []
    queue: list[str] = []
    for location in locations:
        manifest = location == "starter" or (location.lower().endswith(".toml") and not is_remote(location))
        queue += _remote_files(location, problems) if manifest else [location]
    found: dict[str, Path] = {}
    for location in queue:
        try:
            series = location.upper().startswith("GSE") and location[3:].isdigit()
            for part in series_parts(location, refresh=refresh) if series else [location]:
                if part not in found:
                    found[part] = fetch_one(part, refresh=refresh and not (series and "-" not in part))
                    if part.upper().startswith(("GSE", "GDS")) and (platform := platform_of(InputFile(found[part]))):
                        queue.append(platform)
        except InputError as error:
            problems.append(str(error))
    raise_together(problems)
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        for path in found.values():
            if (folder / path.name).exists() and not refresh and checksum(folder / path.name) != checksum(path):
                raise InputError(f"{folder / path.name} exists and differs. Give --refresh to replace it.")
        found = {name: Path(shutil.copyfile(path, folder / path.name)) for name, path in found.items()}
    rows = [(name, str(path), path.stat().st_size, checksum(path)) for name, path in found.items()]
    return pd.DataFrame(rows, columns=["source", "path", "bytes", "sha256"])
