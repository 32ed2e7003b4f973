"""From entries as written to one named entry for each dataset, with its companion files found."""

import glob
import re
import zipfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from yeti_db.errors import InputError
from yeti_db.ingest.downloads.sources import is_remote, is_series, is_url
from yeti_db.ingest.entries import Entry, ExpressionEntry, InteractionsEntry
from yeti_db.ingest.formats.geo import is_geo, platform_of
from yeti_db.ingest.formats.scored_links import has_text_mining
from yeti_db.ingest.text.files import InputFile, stem
from yeti_db.ingest.text.table import Table
from yeti_db.progress import log

_SCALES = ("counts", "linear", "log")


def _locations(location: str) -> list[str]:
    """Return the files that a pattern matches, or the platforms of a GEO series."""
    if is_remote(location):
        if not is_series(location):
            return [location]
        from yeti_db.ingest.downloads.download import series_parts

        return series_parts(location)
    if Path(location).exists() or not re.search(r"[*?[]", location):
        return [location]
    # Folders on the way may have brackets in their names.
    folder = next((parent for parent in Path(location).parents if parent.exists()), Path())
    found = glob.glob(str(Path(location).relative_to(folder)), root_dir=folder, recursive=True)  # noqa: PTH207
    if not found:
        raise InputError(f"{location}: no file matches.")
    return [str(folder / name) for name in sorted(found) if not name.lower().endswith(".quant")]


def default_name(location: str) -> str:
    if is_url(location):
        return stem(urlsplit(location).path) or "download"
    return location.rpartition(":")[2] if is_remote(location) else stem(Path(location).absolute())


def local_file(location: str, sha256: str | None = None) -> Path:
    if not is_remote(location):
        return Path(location)
    from yeti_db.ingest.downloads.download import fetch_one

    return fetch_one(location, sha256)


def _find_platform(entry: ExpressionEntry, location: str) -> str | None:
    """Return the platform of a GEO file: the file beside a local one, or the accession for a downloaded one."""
    path = local_file(location, entry.sha256)
    if not path.is_file() or not is_geo(file := InputFile(path, head_only=True)):
        return None
    accession = platform_of(InputFile(file.path))
    if not accession or is_remote(location):
        return accession
    beside = sorted(f for f in path.parent.iterdir() if re.match(rf"{accession}\b|{accession}_", f.name, re.IGNORECASE))
    return str(beside[0]) if beside else None


def _intact_member(location: str, sha256: str | None) -> str | None:
    """Name the interactions in one of IntAct's archives, which also hold negative ones and those of viruses."""
    if is_remote(location) and location.lower() == "intact":
        return "human.txt"
    if location.lower().endswith(".zip"):
        path = local_file(location, sha256)
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:  # the reader names such faults
            names = archive.namelist()
            pairs = [name for name in names if f"{name.removesuffix('.txt')}_negative.txt" in names]
            return min(pairs, key=len, default=None)  # human.txt, not human_adenovirus_36.txt
    return None


def _string_proteins(location: str) -> str | None:
    """Return the protein.info that lies beside a file of STRING's links, on disk or on its server."""
    info = re.sub(r"protein\.(physical\.)?links(\.detailed|\.full)?(?=\.v\d)", "protein.info", location)
    return info if info != location and (is_url(info) or Path(info).is_file()) else None


def _by_channel(entry: Entry) -> list[Entry]:
    """Part STRING's data from its text mining, which then counts on its own and can be removed on its own."""
    if not isinstance(entry, InteractionsEntry) or entry.channel or entry.bins or entry.quant or entry.support_column:
        return [entry]
    location = str(entry.path)
    if entry.member or location.lower().endswith(".zip") or (is_remote(location) and "links" not in location):
        return [entry]
    with suppress(InputError):  # the reader names such faults
        if has_text_mining(InputFile(local_file(location, entry.sha256), head_only=True).head):
            name = entry.name or default_name(location)
            channels = {name: "data", f"{name}_textmining": "textmining"}
            return [entry.model_copy(update={"name": n, "channel": [channel]}) for n, channel in channels.items()]
    return [entry]


class Expander:
    """Completes entries, reading each table of metadata only once."""

    def __init__(self) -> None:
        self._tables: dict[str, dict[str, list[dict[str, str]]]] = {}

    def _rows(self, path: str, name: str, *required: str) -> list[dict[str, str]]:
        """Return the rows for a dataset, or all rows of a table without a column of dataset names."""
        if path not in self._tables:
            self._tables[path] = defaultdict(list)
            for record in Table(local_file(path)).records(*required).to_dict("records"):
                row = {str(key): value for key, value in record.items() if value}
                key = row.pop("dataset", None) or row.pop("name", "")
                self._tables[path][key.lower()].append(row)
        return self._tables[path].get(name.lower()) or self._tables[path].get("", [])

    def _described(self, entry: ExpressionEntry, name: str) -> dict[str, Any]:
        update: dict[str, Any] = {}
        described = self._rows(entry.metadata, name, "name|dataset") if entry.metadata else []
        if entry.metadata and not described:
            log.warning("%s has no row for %s.", entry.metadata, name)
        for row in described[:1]:
            update = {key: getattr(entry, key) or row.get(key) for key in ("title", "summary", "accession")}
            terms = re.split(r"\s*[;|]\s*", row.get("mesh") or row.get("disease", ""))
            update |= {"mesh": entry.mesh or list(filter(None, terms)), "details": row | entry.details}
            if not entry.scale and row.get("scale", "").lower() in _SCALES:
                update["scale"] = row["scale"].lower()
        if entry.samples:
            rows = [row for row in self._rows(entry.samples, name, "sample") if "sample" in row]
            if not rows:
                log.warning("%s has no row for %s.", entry.samples, name)
            update["labels"] = {row["sample"]: {k: v for k, v in row.items() if k != "sample"} for row in rows}
        return update

    def complete[E: Entry](self, entry: E) -> E:
        """Give the entry of one dataset its name, description and companion files."""
        if entry.SINGLE:
            name = "mesh_tree" if entry.KIND == "mesh" else entry.KIND
            if entry.name not in (None, name):
                raise InputError(f"{entry.KIND}: a warehouse has only one, so it takes no name.")
            return entry.model_copy(update={"name": name})
        location = getattr(entry, "path", None)
        if not entry.name and not isinstance(location, str):
            raise InputError("Give a name for a data frame or an AnnData object.")
        name = entry.name or default_name(str(location))
        update: dict[str, Any] = {"name": name}
        if isinstance(entry, ExpressionEntry):
            update |= self._described(entry, name)
            if isinstance(location, str) and not entry.platform:
                update["platform"] = _find_platform(entry, location)
        if isinstance(entry, InteractionsEntry) and isinstance(location, str) and not entry.quant and not entry.bins:
            quant = Path(location).with_name(f"{stem(location)}.quant")
            update["quant"] = str(quant) if quant.is_file() and ".qdab" not in location.lower() else None
        if isinstance(entry, InteractionsEntry) and isinstance(location, str) and not entry.member:
            update["member"] = _intact_member(location, entry.sha256)
        if isinstance(entry, InteractionsEntry) and isinstance(location, str) and not (entry.proteins or entry.bins):
            update["proteins"] = _string_proteins(location)
        return entry.model_copy(update=update)

    def split(self, entry: Entry) -> list[Entry]:
        """Make an entry for each file of a pattern, each platform of a series, and each part of STRING."""
        location = getattr(entry, "path", None)
        if entry.SINGLE or not isinstance(location, str):
            return [entry]
        found = _locations(location)
        several = len(found) > 1 and entry.name
        parts = (
            entry.model_copy(
                update={"path": one, "name": f"{entry.name}_{default_name(one)}" if several else entry.name}
            )
            for one in found
        )
        return [each for part in parts for each in _by_channel(part)]
