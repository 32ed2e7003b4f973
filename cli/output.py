"""Rows on standard output."""

import sys
from collections.abc import Generator
from contextlib import closing
from typing import TYPE_CHECKING

from yeti_db.cli.styles import Format, printable

if TYPE_CHECKING:
    import pandas as pd


def print_rows(frame: pd.DataFrame, style: Format) -> None:
    """Print a frame, after the summary that it may carry."""
    from yeti_db.cli.formats import formatted

    if summary := frame.attrs.get("summary"):
        print(*map(printable, summary), "", sep="\n", file=sys.stdout if style is Format.table else sys.stderr)
    shown = frame.head(frame.attrs.get("preview", len(frame))) if style is Format.table else frame
    sys.stdout.writelines(formatted([shown], style))
    if len(shown) < len(frame):
        print(f"The first {len(shown)} of {len(frame):,} rows; --format tsv prints all.", file=sys.stderr)


def print_stream(frames: Generator[pd.DataFrame], style: Format) -> None:
    """Print rows as they come, however many they are."""
    from yeti_db.cli.backlog import print_ahead
    from yeti_db.cli.formats import formatted

    with closing(frames):
        print_ahead(formatted(frames, style))
    sys.stdout.flush()
