"""Files that commands write: whole or not at all, and never over a warehouse."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

from yeti_db.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

BLUE, ORANGE, GOLD, GREY = "#2f6db3", "#d9622b", "#e0a400", "#9aa5b1"
_STYLE = {
    "text.parse_math": False,  # names are text, whatever they hold
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def check_target(path: Path, *suffixes: str) -> None:
    """Refuse a name that cannot be written to, before the work that would fill the file."""
    if suffixes and not path.name.lower().endswith(suffixes):
        raise InputError(f"{path}: the name must end in one of {', '.join(suffixes)}.")
    if (path.exists() and not path.is_file()) or not path.resolve().parent.is_dir():
        raise InputError(f"{path}: give the name of a file, in a folder that exists.")
    if path.is_file():
        if not os.access(path, os.W_OK):
            raise InputError(f"{path} is write-protected. Choose another name.")
        with path.open("rb") as file:
            if file.read(12)[8:] == b"DUCK":
                raise InputError(f"{path} is a DuckDB file. Choose another name.")


def copy_permissions(old: Path, new: Path) -> None:
    """Give a new file the owner, group, mode and access list of the one that it will replace."""
    was, now = old.stat(), new.stat()
    if (was.st_uid, was.st_gid) != (now.st_uid, now.st_gid):
        shutil.chown(new, was.st_uid, was.st_gid)
    shutil.copystat(old, new)
    os.utime(new)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name to write to, which becomes `path` if all goes well.

    A file that is there keeps its owner and mode, and a link stays a link.
    """
    check_target(path)
    target = path.resolve()
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".yeti-") as folder:
        yield (written := Path(folder, path.name))
        if target.exists() and not _can_take_the_place_of(written, target):
            shutil.copyfile(written, target)
        else:
            written.replace(target)


def _can_take_the_place_of(new: Path, old: Path) -> bool:
    """Make `new` look like `old`. That cannot be done for another user's file, or for one with hard links."""
    try:
        copy_permissions(old, new)
    except PermissionError:
        return False
    return old.stat().st_nlink == 1


@contextmanager
def drawing(path: Path | IO[str], width: float, height: float) -> Iterator[Figure]:
    """Yield a figure of that many inches, then save it in the format that its name says, or to a stream as SVG."""
    import matplotlib as mpl
    from matplotlib.figure import Figure

    with mpl.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure((width, height), layout="constrained")
        yield figure
        if isinstance(path, Path):
            with replacing(path) as target:
                figure.savefig(target, dpi=250)
        else:
            figure.savefig(path, format="svg")


def check_tables(wanted: str, tables: tuple[str, ...], folder: str | Path | None) -> None:
    """Check the options of a command that prints one of several tables, and writes all of them into a folder."""
    if wanted not in tables:
        raise InputError(f"There is no table {wanted!r}. Choose from: {', '.join(tables)}.")
    if folder and not next(path for path in (Path(folder), *Path(folder).absolute().parents) if path.exists()).is_dir():
        raise InputError(f"{folder}: give a folder, not a file.")


def write_tables(folder: Path, tables: Mapping[str, pd.DataFrame]) -> None:
    """Write each table as `NAME.tsv` into a folder, which is made if need be."""
    from yeti_db.delimited import write_delimited

    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        with replacing(folder / f"{name}.tsv") as target, target.open("w", encoding="utf-8") as file:
            write_delimited(table, file, "\t")
