"""The cache of downloads. A file enters it only when it is whole, and stays there with its checksum."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import pooch
import requests

from yeti_db.errors import InputError, YetiError
from yeti_db.folders import cache_folder
from yeti_db.ingest.checksums import checksum
from yeti_db.ingest.downloads import transfer
from yeti_db.ingest.downloads.sources import NAMED, addresses, is_remote, is_url, series_folder
from yeti_db.ingest.text.files import InputFile
from yeti_db.progress import log
from yeti_db.storage.tables import digest

_FAMILY = "_family.soft.gz"


def _folder_for(url: str) -> Path:
    return cache_folder() / "downloads" / digest(url)[:16]


def _file_name(url: str) -> str:
    parts = urlsplit(url)
    query = parse_qs(parts.query)
    name = (query.get("libraryName") or query.get("acc") or [unquote(parts.path).rpartition("/")[2]])[0]
    return re.sub(r"[^\w.+-]", "_", name).lstrip(".")[-120:] or "index"


@dataclass(frozen=True)
class _Download:
    """One address and its place in the cache. With `platform_only`, just the start of a GEO family file is kept."""

    url: str
    platform_only: bool

    @property
    def file(self) -> Path:
        name = _file_name(self.url)
        return _folder_for(self.url) / (name.replace(_FAMILY, ".soft.gz") if self.platform_only else name)

    @property
    def record(self) -> Path:
        """Return the file that holds the checksum. A download without one is fetched again."""
        return self.file.with_name(f".{self.file.name}.sha256")

    def _save(self, path: Path) -> None:
        if self.platform_only:
            transfer.save_platform_section(self.url, path)
        else:
            transfer.save_whole(self.url, path, self.file.name)
        try:
            InputFile(path, streamed=True, any_member=True)
        except InputError as error:
            raise InputError(str(error).replace(str(path), self.url)) from None

    def fetch(self, sha256: str | None, refresh: bool) -> Path:
        """Return the cached file, after downloading it if it is absent or no longer has its checksum."""
        file, record = self.file, self.record
        if not refresh and file.exists() and record.exists() and checksum(file) == (sha256 or record.read_text()):
            return file

        def downloader(_url: str, path: str, _pooch: Any) -> None:
            try:
                self._save(Path(path))
            except InputError as fault:  # pooch would retry a ValueError, but this is the server's answer
                raise _FinalAnswer(fault) from None

        log.info("Downloading %s", self.url)
        pooch.get_logger().setLevel("WARNING")
        try:
            pooch.core.stream_download(self.url, file, sha256, downloader, retry_if_failed=2)
            record.write_text(checksum(file))
        except _FinalAnswer as answer:
            raise answer.args[0] from None
        except requests.RequestException as error:
            raise transfer.unreachable(self.url, error) from None
        except ValueError:
            raise InputError(f"{self.url}: the download does not have the SHA-256 {sha256}.") from None
        except OSError as error:
            raise YetiError(
                f"Cannot write {file}: {error.strerror}. Close any program that has it open, "
                "or set YETI_CACHE to a folder that you can write to."
            ) from None
        return file


class _FinalAnswer(Exception):
    """Carries an `InputError` past pooch's retries."""


def _downloads(location: str) -> list[_Download]:
    if not is_remote(location):
        raise InputError(
            f"{location!r} is not a URL, a GSE, GDS, GPL or SRP accession, enrichr:LIBRARY, "
            f"or one of {', '.join(NAMED)}."
        )
    return [_Download(url, url.endswith(_FAMILY) and not is_url(location)) for url in addresses(location)]


def fetch_one(location: str, sha256: str | None = None, *, refresh: bool = False) -> Path:
    """Return the local copy of a URL, accession or public name."""
    *preferred, last = _downloads(location)
    for download in preferred:
        if refresh or download.file.exists() or not last.file.exists():
            try:
                return download.fetch(sha256, refresh)
            except transfer.NotFoundError:
                continue
    return last.fetch(sha256, refresh)


def cached_checksums(location: str) -> set[str]:
    """Return the checksums that the cache has recorded for `location`."""
    return {download.record.read_text() for download in _downloads(location) if download.record.exists()}


def distrust(location: str, error: InputError) -> None:
    """Have `location` downloaded again the next time, if `error` finds fault with its cached file."""
    for download in _downloads(location):
        if str(download.file) in str(error):
            download.record.unlink(missing_ok=True)


def series_parts(accession: str, *, refresh: bool = False) -> list[str]:
    """Return a GEO series as itself, or as `GSE1-GPL2` for each of its several platforms."""
    accession = accession.upper()
    url = series_folder(accession)
    listed = _folder_for(url) / accession
    if listed.exists() and not refresh and (parts := listed.read_text().split()):
        return parts
    try:
        fetch_one(accession, refresh=refresh)
        return [accession]
    except transfer.NotFoundError:
        try:
            with transfer.get(url) as response:
                parts = sorted(set(re.findall(rf"({accession}-GPL\d+)_series_matrix", response.text)))
        except requests.RequestException as error:
            raise transfer.unreachable(url, error) from None
    if not parts:
        raise InputError(f"{url}: the page lists no matrix of {accession}. Check the accession, or try later.")
    listed.parent.mkdir(parents=True, exist_ok=True)
    listed.write_text(" ".join(parts))
    return parts
