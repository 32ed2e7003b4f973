"""An input file: unpacked on the fly, checked for size and wholeness before any of it is parsed."""

import fnmatch
import io
import lzma
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from xopen import xopen

from yeti_db.errors import InputError
from yeti_db.ingest import limits

_CHUNK = 4 * 2**20
_MAGIC = {b"\x89HDF": "hdf5", b"PAR1": "parquet", b"\xd0\xcf\x11\xe0": "workbook", b"PK\x03\x04": "workbook"}
_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")


class InputFile:
    """One input file, unpacked on the fly.

    `kind` is `text`, `hdf5`, `parquet`, `workbook` or `binary`, judged by content. `head` is its start.

    Of a zip archive, the one file that matches `member` is read, or with `any_member` the first.
    """

    def __init__(
        self,
        path: str | Path,
        *,
        member: str | None = None,
        any_member: bool = False,
        streamed: bool = False,
        head_only: bool = False,
    ) -> None:
        self.path, self.member = Path(path), ""
        self.limit = limits.STREAMED_BYTES if streamed else limits.UNPACKED_BYTES
        try:
            self._choose_member(member, any_member)
            with self.binary() as stream:
                self.head = stream.read(2**16)
            self.kind = _MAGIC.get(self.head[:4]) or ("binary" if b"\0" in self.head[:4096] else "text")
            with self.path.open("rb") as stream:
                self.packed = stream.read(16) != self.head[:16]
            self.size, self.line_count, self.ends_with_newline = self.path.stat().st_size, 0, True
            if (self.packed or self.kind == "text") and not head_only:
                self._measure(limits.STREAMED_LINES if streamed else limits.LINES)
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise self.error(f"{error.strerror}.") from None
        except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError) as error:
            raise self.error(f"cut off or damaged ({error}). Download or save it again.") from None
        start = self.head.lstrip(b"\xef\xbb\xbf \t\r\n").lower()
        if not start and self.size == len(self.head):
            raise self.error("the file is empty.")
        if start.startswith((b"<!doctype html", b"<html", b"<?xml", b"<head", b"<body")):
            raise self.error("this is a web page (HTML or XML) where data was expected. Download it again.")

    def __str__(self) -> str:
        return str(self.path)

    @property
    def suffix(self) -> str:
        """The extension under any compression, in lower case."""
        name = Path(self.member or self.path.name.lower())
        return (name.with_suffix("") if name.suffix in _PACKED else name).suffix.lower()

    def error(self, problem: str, line: int | None = None) -> InputError:
        return InputError(f"{self.path}{f', line {line}' if line else ''}: {problem}")

    def _choose_member(self, pattern: str | None, any_member: bool) -> None:
        with self.path.open("rb") as stream:
            if stream.read(4) != b"PK\x03\x04":
                return
        with zipfile.ZipFile(self.path) as archive:
            members = archive.infolist()
        if sum(member.file_size for member in members) > self.limit:
            raise self._too_large()
        names = [m.filename for m in members if not m.is_dir() and not m.filename.startswith("__MACOSX")]
        if "[Content_Types].xml" in names or "content.xml" in names:
            return  # a workbook
        matching = fnmatch.filter(names, pattern) if pattern and len(names) > 1 else names
        matching = [name for name in matching if "_negative" not in name]  # IntAct ships these beside the data
        if len(matching) != 1 and not (any_member and matching):
            raise self.error(f"unpack the file that you want; the archive holds {', '.join(names[:5]) or 'none'}.")
        self.member = matching[0]

    def _too_large(self) -> InputError:
        return self.error(f"it unpacks to more than the limit of {self.limit >> 30} GiB.")

    def _measure(self, most_lines: int) -> None:
        self.size = unbroken = 0
        with self.binary() as stream:
            while chunk := stream.read(_CHUNK):
                self.size += len(chunk)
                if self.size > self.limit:
                    raise self._too_large()
                if self.kind == "text":
                    breaks = chunk.count(b"\n") or chunk.count(b"\r")
                    self.line_count += breaks
                    self.ends_with_newline = chunk.endswith((b"\n", b"\r"))
                    unbroken = 0 if breaks else unbroken + len(chunk)
                    if unbroken >= limits.LINE_BYTES:
                        raise self.error(f"a line is longer than the limit of {limits.LINE_BYTES >> 20} MiB.")
                    if self.line_count > most_lines:
                        raise self.error(f"it has more than the limit of {most_lines:,} lines.")

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        if self.member:
            with zipfile.ZipFile(self.path) as archive, archive.open(self.member) as stream:
                yield stream
        else:
            # Without a name, xopen goes by content: browsers unpack a download and leave its `.gz`.
            with (
                os.fdopen(os.open(self.path, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb") as raw,
                xopen(raw, "rb", threads=0) as unpacked,
            ):
                yield cast(IO[bytes], unpacked)

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """Yield the unpacked bytes, for readers that jump about."""
        with tempfile.TemporaryFile() if self.packed else self.path.open("rb") as file:
            if self.packed:
                with self.binary() as stream:
                    shutil.copyfileobj(stream, file)
                file.seek(0)
            yield file

    def lines(self, newline: str | None = None) -> Iterator[str]:
        """Yield the lines with their ends. Text that is not UTF-8 is an error.

        GEO's files give `newline`, as a lone CR is text in them. They are read as GEO serves them, with the stray
        bytes of old descriptions replaced, since their samples and probes have plain accessions.
        """
        refusal = "this is not UTF-8 text{}. Save it with the encoding UTF-8 (in Excel: CSV UTF-8)."
        if self.kind != "text":
            raise self.error(refusal.format(""))
        errors = "replace" if newline else "strict"
        with self.binary() as stream, io.TextIOWrapper(stream, "utf-8-sig", errors, newline) as text:
            try:
                yield from text
            except UnicodeDecodeError as error:
                near = error.object[max(0, error.start - 12) : error.end + 12]
                raise self.error(refusal.format(f" (near {str(near)[1:]})")) from None


def dataset_files(folder: Path) -> list[Path]:
    """Return the visible files of a folder, with those of its subfolders unless the samples lie in
    the folder itself.
    """
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "__MACOSX")))
    files, folders = [entry for entry in entries if entry.is_file()], [entry for entry in entries if entry.is_dir()]
    if len(files) >= limits.FEWEST_SAMPLES > len(folders):
        return files
    nested = (file for inner in folders for file in inner.rglob("*") if file.is_file())
    return files + sorted(f for f in nested if not any(part.startswith(".") for part in f.relative_to(folder).parts))


def stem(path: str | Path) -> str:
    """Return a file's name without its compression and format extensions."""
    name = Path(path)
    name = name.with_suffix("") if name.suffix.lower() in _PACKED else name
    return (name.stem if name.suffix[1:2].isalpha() else name.name).removesuffix("_series_matrix")
