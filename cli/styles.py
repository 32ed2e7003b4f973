"""The output formats by name, and text that is safe to show."""

import re
from enum import StrEnum


class Format(StrEnum):
    table = "table"
    tsv = "tsv"
    csv = "csv"
    json = "json"


def printable(text: str) -> str:
    """Replace the control characters that would let a file's text steer a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)
