"""The front end as one HTML document, which loads nothing else."""

import base64
import hashlib
from importlib.metadata import version
from importlib.resources import files
from string import Template
from typing import Any

import pandas as pd
from pydantic_core import to_json

_BROWSER = files(__package__) / "browser"


def _plain(value: Any) -> Any:
    """Turn what JSON lacks into what it has. A data frame becomes its columns and rows."""
    if isinstance(value, pd.DataFrame):
        cells = value.astype(object).where(value.notna(), None)
        return {"columns": list(map(str, value.columns)), "rows": cells.to_numpy().tolist()}
    return value.tolist() if hasattr(value, "tolist") else str(value)


def as_json(value: Any) -> bytes:
    """Encode an answer for the front end, in a form that is safe inside a script element too."""
    return to_json(value, inf_nan_mode="strings", fallback=_plain).replace(b"<", rb"\u003c")


def document(answers: dict[str, Any] | None = None) -> str:
    """Return the page. With `answers` it works offline from those; without, it asks the server that sent it."""
    modules = {
        file.name: f"data:text/javascript;base64,{base64.b64encode(file.read_bytes()).decode()}"
        for file in sorted(_BROWSER.iterdir(), key=lambda file: file.name)
        if file.name.endswith(".js")
    }
    data = as_json({"version": version("yeti-db"), "answers": answers})
    return Template((_BROWSER / "index.html").read_text("utf-8")).substitute(
        # Only scripts with this nonce run, and no text in the data can hold the hash of that same data.
        nonce=hashlib.sha256(data).hexdigest(),
        connect="'self'" if answers is None else "'none'",
        style=(_BROWSER / "style.css").read_text("utf-8"),
        imports=as_json({"imports": modules}).decode(),
        data=data.decode(),
    )
