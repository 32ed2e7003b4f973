"""The Browser guide and style sheet, made from the named queries."""

import json
from html import escape
from importlib.resources import files

from yeti_db import queries

EXAMPLE = {
    "network": "flu",
    "genes": ["BIRC2", "BIRC3", "XIAP", "RIPK1", "RIPK3"],
    "min_weight": 0.3,
    "top": 25,
    "among": False,
    "source": "BIRC3",
    "target": "IFIT1",
    "other": "generic",
    "knockdowns": "kd",
    "min_posterior": 0.5,
}
TITLES = {
    "neighbors": "Neighborhood of some genes",
    "path": "Best path between two genes",
    "changes": "Edges gained and lost",
    "hubs": "Hubs",
    "regulators": "Regulators of a neighborhood",
    "processes": "Selected processes",
}


def _slide(title: str, *parts: str) -> str:
    columns = f'<div class="col-sm-3"><h3>{title}</h3></div><div class="col-sm-9">{"".join(parts)}</div>'
    return f'<slide class="row-fluid">{columns}</slide>'


def _runnable(text: str) -> str:
    return f'<pre class="pre-scrollable code runnable">{escape(text, quote=False)}</pre>'


def guide_files() -> dict[str, str]:
    """Return by file name the guide, the style sheet, and each query as a script that Browser can keep."""
    style = files(__package__).joinpath("style.grass").read_text(encoding="utf-8")
    parameters = ":params {" + ", ".join(f"{key}: {json.dumps(value)}" for key, value in EXAMPLE.items()) + "}"
    slides = [
        _slide(
            "yeti-db",
            "<p>Click a box, then run it. First put your own network and genes into these parameters.</p>",
            _runnable(parameters),
            "<p>Symbols as captions, and a star on known interactions:</p>",
            _runnable(":style " + " ".join(style.split())),
            "<p>Untick <b>Connect result nodes</b> in the settings, or Browser adds the edges of every network. "
            "These are the networks:</p>",
            _runnable("MATCH (n:YetiNetwork) RETURN n.name, n.kind, n.edges, n.complete"),
        )
    ]
    scripts = {f"{name}.cypher": queries.read(f"{name}.cypher") for name in TITLES}
    slides += [_slide(title, _runnable(text)) for title, text in zip(TITLES.values(), scripts.values(), strict=True)]
    guide = (
        '<article class="guide"><carousel class="deck container-fluid">' + "\n".join(slides) + "</carousel></article>"
    )
    return {"yeti.html": guide, "yeti.grass": style, "parameters.cypher": parameters} | scripts
