"""`fetch`: fill the download cache ahead of a load."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from yeti_db.errors import InputError, raise_together
from yeti_db.ingest.checksums import checksum
from yeti_db.ingest.downloads.download import cached_checksums, fetch_one, series_parts
from yeti_db.ingest.downloads.sources import is_remote, is_series
from yeti_db.ingest.formats.geo import platform_of
from yeti_db.ingest.loading.manifest import read_manifest
from yeti_db.ingest.loading.plan import remote_files
from yeti_db.ingest.text.files import InputFile
from yeti_db.outputs import replacing
from yeti_db.progress import log


@dataclass
class _Fetcher:
    """Collects downloads by location. `earlier` holds the checksums that their cached files had before."""

    refresh: bool
    problems: list[str] = field(default_factory=list)
    found: dict[str, Path] = field(default_factory=dict)
    earlier: set[str] = field(default_factory=set)

    def _part(self, location: str, sha256: str | None, *, refresh: bool) -> None:
        if location in self.found and not sha256:
            return
        self.earlier |= cached_checksums(location)
        self.found[location] = path = fetch_one(location, sha256, refresh=refresh)
        if location.upper().startswith(("GSE", "GDS")) and (platform := platform_of(InputFile(path))):
            self._part(platform, None, refresh=self.refresh)

    def source(self, location: str, sha256: str | None = None, *, optional: bool = False) -> None:
        """Download a location, with the platforms of a GEO file."""
        try:
            self.earlier |= cached_checksums(location)
            series = is_series(location)
            for part in series_parts(location, refresh=self.refresh) if series else [location]:
                just_fetched = series and part == location.upper()
                self._part(part, sha256, refresh=self.refresh and not just_fetched)
        except InputError as error:
            if optional:
                log.warning("%s was left out. %s", location, error)
            else:
                self.problems.append(str(error))

    def manifest(self, path: str) -> None:
        """Download all that a manifest names."""
        for entry in read_manifest(path, self.problems):
            for location in remote_files(entry):
                pinned = location == getattr(entry, entry.FILES[0])
                self.source(location, entry.sha256 if pinned else None, optional=entry.optional)


def _copy(files: list[Path], folder: Path, replaceable: set[str]) -> None:
    """Copy all the files or none. Only a file whose checksum is in `replaceable` is ever replaced."""
    wanted: dict[Path, Path] = {}
    problems = []
    for file in files:
        target = folder / file.name
        if checksum(wanted.setdefault(target, file)) != checksum(file):
            problems.append(f"Two downloads are both called {file.name}. Fetch them into separate folders.")
        elif target.exists(follow_symlinks=False) and checksum(target) not in {checksum(file), *replaceable}:
            problems.append(f"{target} exists and differs from the download. Move it away, or choose another folder.")
    raise_together(problems)
    folder.mkdir(parents=True, exist_ok=True)
    for target, file in wanted.items():
        if not target.exists() or checksum(target) != checksum(file):
            with replacing(target) as temporary:
                shutil.copyfile(file, temporary)


def fetch(locations: list[str], *, refresh: bool, folder: Path | None) -> pd.DataFrame:
    """Download locations and all that manifests name, and copy the files into `folder` if one is given.

    With `refresh`, an unedited copy of the previous download gives way to the new one.
    """
    if folder and folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: give a folder, not a file.")
    fetcher = _Fetcher(refresh)
    for location in locations:
        if location == "starter" or (location.lower().endswith(".toml") and not is_remote(location)):
            fetcher.manifest(location)
        else:
            fetcher.source(location)
    raise_together(fetcher.problems)
    found = fetcher.found
    if not found:
        raise InputError("Nothing was downloaded. Give a URL, an accession or a public name, or a manifest with one.")
    if folder:
        _copy(list(found.values()), folder, fetcher.earlier if refresh else set())
        found = {name: folder / path.name for name, path in found.items()}
    rows = [(name, str(path), path.stat().st_size, checksum(path)) for name, path in found.items()]
    return pd.DataFrame(rows, columns=["source", "path", "bytes", "sha256"])
