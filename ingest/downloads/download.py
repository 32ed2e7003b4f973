"""Downloads: cached by pooch, retried by urllib3, and paced as NCBI asks."""

import re
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import pooch
import requests
from requests_ratelimiter import LimiterAdapter
from urllib3.util import Retry

from yeti_db.errors import InputError
from yeti_db.folders import cache_folder
from yeti_db.ingest import limits
from yeti_db.ingest.downloads.sources import NAMED, addresses, is_remote, series_folder
from yeti_db.ingest.provenance import checksum
from yeti_db.ingest.text.files import InputFile
from yeti_db.progress import log, track
from yeti_db.storage.tables import digest

_CHUNK, _TIMEOUT = 2**20, (15, 120)


class NotFoundError(InputError):
    """The server has no such file."""


@cache
def _session() -> requests.Session:
    retry = Retry(
        total=5, connect=2, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504), retry_after_max=120
    )
    session = requests.Session()
    session.headers["User-Agent"] = "yeti-db"
    for scheme in ("http://", "https://"):
        session.mount(scheme, LimiterAdapter(per_second=3, max_retries=retry))
    return session


def _get(url: str) -> requests.Response:
    response = _session().get(url, stream=True, timeout=_TIMEOUT)
    if not response.ok:
        response.close()
        failure = NotFoundError if response.status_code in (404, 410) else InputError
        raise failure(f"{url}: the server answered {response.status_code} {response.reason}. Check the address.")
    return response


def _file_name(url: str) -> str:
    parts = urlsplit(url)
    query = parse_qs(parts.query)
    name = (query.get("libraryName") or query.get("acc") or [unquote(parts.path).rpartition("/")[2]])[0]
    return re.sub(r"[^\w.+-]", "_", name).lstrip(".")[-120:] or "index"


def _save(url: str, path: Path) -> None:
    """Write the body to `path`, which pooch moves into the cache only if this returns."""
    with _get(url) as response, path.open("wb") as file:
        expected = int(response.headers.get("Content-Length", 0))
        for chunk in track(response.iter_content(_CHUNK), _file_name(url), -(-expected // _CHUNK)):
            file.write(chunk)
            if max(expected, file.tell()) > limits.STREAMED_BYTES:
                raise InputError(f"{url}: larger than the limit of {limits.STREAMED_BYTES >> 30} GiB.")
    try:
        InputFile(path, streamed=True, any_member=True)
    except InputError as error:
        raise InputError(str(error).replace(str(path), url)) from None


def _download(url: str, sha256: str | None, refresh: bool) -> Path:
    """A file is cached with its checksum, and fetched again if it no longer matches that."""
    folder, name = cache_folder() / "downloads" / digest(url)[:16], _file_name(url)
    file, recorded = folder / name, folder / f".{name}.sha256"
    if not refresh and file.exists() and recorded.exists() and checksum(file) == (sha256 or recorded.read_text()):
        return file
    faults: list[InputError] = []

    def downloader(address: str, path: str, _pooch: Any) -> None:
        try:
            _save(address, Path(path))
        except InputError as fault:  # pooch would retry a ValueError, but this is the server's answer
            faults.append(fault)
            raise LookupError from None

    log.info("Downloading %s", url)
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.core.stream_download(url, file, sha256, downloader, retry_if_failed=2)
    except LookupError:
        raise faults[0] from None
    except requests.RequestException as error:
        raise _unreachable(url, error) from None
    except ValueError:
        raise InputError(f"{url}: the download does not have the SHA-256 {sha256}.") from None
    recorded.write_text(checksum(file))
    return file


def _unreachable(url: str, error: requests.RequestException) -> InputError:
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        cause = "the transfer was cut off each time"
    elif isinstance(error, requests.exceptions.RetryError):
        cause = f"the server stays busy ({''.join(re.findall(r'many ([0-9]{3})', str(error)))})"
    else:
        cause = f"no answer ({type(error).__name__})"
    return InputError(f"{url}: {cause}. Try later, or download it yourself and give the file.")


def fetch_one(location: str, sha256: str | None = None, *, refresh: bool = False) -> Path:
    """The local copy of a URL, accession or public name."""
    if not is_remote(location):
        raise InputError(
            f"{location!r} is not a URL, a GSE, GDS, GPL or SRP accession, enrichr:LIBRARY, "
            f"or one of {', '.join(NAMED)}."
        )
    *preferred, last = addresses(location)
    for url in preferred:
        if refresh or not (cache_folder() / "downloads" / digest(last)[:16] / _file_name(last)).exists():
            try:
                return _download(url, sha256, refresh)
            except NotFoundError:
                continue
    return _download(last, sha256, refresh)


def series_parts(accession: str, *, refresh: bool = False) -> list[str]:
    """A GEO series as itself, or as `GSE1-GPL2` for each of its several platforms."""
    accession = accession.upper()
    listed = cache_folder() / "downloads" / digest(series_folder(accession))[:16] / accession
    if listed.exists() and not refresh:
        return listed.read_text().split()
    try:
        fetch_one(accession, refresh=refresh)
        return [accession]
    except NotFoundError as missing:
        try:
            with _get(series_folder(accession)) as response:
                parts = sorted(set(re.findall(rf"({accession}-GPL\d+)_series_matrix", response.text)))
        except requests.RequestException as error:
            raise _unreachable(series_folder(accession), error) from None
        if not parts:
            raise missing from None
    listed.parent.mkdir(parents=True, exist_ok=True)
    listed.write_text(" ".join(parts))
    return parts
