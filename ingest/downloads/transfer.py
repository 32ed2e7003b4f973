"""Getting one address into one file: retried by urllib3, and paced as NCBI asks."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import requests
from requests_ratelimiter import LimiterAdapter
from urllib3.exceptions import HTTPError
from urllib3.util import Retry

from yeti_db.errors import InputError
from yeti_db.ingest import limits
from yeti_db.progress import track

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


def get(url: str) -> requests.Response:
    """Ask for `url`, and return a good answer whose body is not yet read."""
    response = _session().get(url, stream=True, timeout=_TIMEOUT)
    if not response.ok:
        response.close()
        failure = NotFoundError if response.status_code in (404, 410) else InputError
        raise failure(f"{url}: the server answered {response.status_code} {response.reason}. Check the address.")
    return response


def unreachable(url: str, error: requests.RequestException) -> InputError:
    """Put a failure of the network in the user's words."""
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        cause = "the transfer was cut off each time"
    elif isinstance(error, requests.exceptions.RetryError):
        cause = f"the server stays busy ({''.join(re.findall(r'many ([0-9]{3})', str(error)))})"
    else:
        cause = f"no answer ({type(error).__name__})"
    return InputError(f"{url}: {cause}. Try later, or download it yourself and give the file.")


def _check_size(url: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{url}: larger than the limit of {limit >> 30} GiB.")


def save_whole(url: str, path: Path, label: str) -> None:
    """Write the whole body to `path`, showing progress under `label`."""
    with get(url) as response, path.open("wb") as file:
        expected = int(response.headers.get("Content-Length", 0))
        for chunk in track(response.iter_content(_CHUNK), label, -(-expected // _CHUNK)):
            file.write(chunk)
            _check_size(url, max(expected, file.tell()), limits.STREAMED_BYTES)


def _platform_section(family: io.BufferedIOBase) -> Iterator[bytes]:
    """Yield a family file's lines up to the end of its platform's table, or of a platform that has no table."""
    platform_began = False
    while line := family.readline(limits.LINE_BYTES):
        start = line[:20].lower()
        if platform_began and start.startswith((b"^sample", b"^series")):
            return
        yield line
        if start.startswith(b"!platform_table_end"):
            return
        platform_began |= start.startswith(b"^platform")


def save_platform_section(url: str, path: Path) -> None:
    """Write the start of a GEO family file to `path`. The rest holds every sample, up to tens of gigabytes."""
    with get(url) as response, path.open("wb") as file:
        response.raw.auto_close = False
        try:
            # With no name and no time in its header, the same table always has the same checksum.
            with (
                gzip.GzipFile(fileobj=response.raw) as family,
                gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as kept,
            ):
                for line in _platform_section(family):
                    kept.write(line)
                    _check_size(url, kept.tell(), limits.UNPACKED_BYTES)
        except gzip.BadGzipFile, zlib.error:
            raise InputError(f"{url}: the answer is a web page or a damaged file. Try later.") from None
        except (EOFError, HTTPError) as error:
            raise requests.exceptions.ChunkedEncodingError(error) from None
