"""Files that commands write: whole or not at all, and never over a warehouse."""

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
    """Before the work that would fill it."""
    if suffixes and not path.name.lower().endswith(suffixes):
        raise InputError(f"{path}: the name must end in one of {', '.join(suffixes)}.")
    if path.is_dir() or not path.absolute().parent.is_dir():
        raise InputError(f"{path}: give the name of a file, in a folder that exists.")
    if path.is_file():
        with path.open("rb") as file:
            if file.read(12)[8:] == b"DUCK":
                raise InputError(f"{path} is a DuckDB file. Choose another name.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A place to write to, which becomes `path` if all goes well."""
    check_target(path)
    with tempfile.TemporaryDirectory(dir=path.absolute().parent, prefix=".yeti-") as folder:
        yield Path(folder, path.name)
        Path(folder, path.name).replace(path)


@contextmanager
def drawing(path: Path | IO[str], width: float, height: float) -> Iterator[Figure]:
    """A figure of that many inches, saved in the format that its name says; to a stream, as SVG."""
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
    """For a command that prints one of several tables, and writes all into a folder."""
    if wanted not in tables:
        raise InputError(f"There is no table {wanted!r}. Choose from: {', '.join(tables)}.")
    if folder and not next(path for path in (Path(folder), *Path(folder).absolute().parents) if path.exists()).is_dir():
        raise InputError(f"{folder}: give a folder, not a file.")


def write_tables(folder: Path, tables: Mapping[str, pd.DataFrame]) -> None:
    from yeti_db.delimited import write_delimited

    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        with replacing(folder / f"{name}.tsv") as target, target.open("w", encoding="utf-8") as file:
            write_delimited(table, file, "\t")
