"""The Browser guide and style sheet, made from the named queries."""

from html import escape
from importlib.resources import files

from yeti_db.graph.cypher import named_query

_PARTIAL = "or too little was pushed to decide: push it with --min-weight, and use at least that weight here."
SLIDES = {
    "neighbors": ("Neighborhood of some genes", "These genes have no pushed edges from that weight up."),
    "path": ("Best path between two genes", f"No path joins these genes, {_PARTIAL}"),
    "changes": ("Edges gained and lost", f"This needs a second pushed network. Else no edge changed, {_PARTIAL}"),
    "hubs": ("Hubs", f"No edge reaches that weight, {_PARTIAL}"),
    "regulators": (
        "Regulators of a neighborhood",
        f"This needs a pushed knockdown network. Else nothing in it regulates these genes, {_PARTIAL}",
    ),
    "processes": ("Selected processes", "This network is no analysis, or its study selected no process."),
}
"""For each query its title, and what Browser shows when it finds nothing."""
PARAMETERS = "network genes min_weight top among source target other undecided knockdowns min_posterior".split()  # noqa: SIM905


def _with_reason(name: str, reason: str) -> str:
    """Wrap a query so that, where it finds nothing, it says why."""
    return (
        f"OPTIONAL CALL () {{\n{named_query(name, picture=True)}}}\n"
        "RETURN *, CASE WHEN picture IS NOT NULL THEN ''\n"
        "  WHEN NOT EXISTS { (:YetiNetwork {name: $network, complete: true}) }\n"
        "  THEN 'That network is not in Neo4j. Run `yeti-db graph push`, then set the parameters again.'\n"
        f"  ELSE '{reason}' END AS note\n"
    )


def _slide(title: str, *parts: str) -> str:
    columns = f'<div class="col-sm-3"><h3>{title}</h3></div><div class="col-sm-9">{"".join(parts)}</div>'
    return f'<slide class="row-fluid">{columns}</slide>'


def _runnable(text: str) -> str:
    return f'<pre class="pre-scrollable code runnable">{escape(text, quote=False)}</pre>'


def guide_files() -> dict[str, str]:
    """Return by file name the guide, the style sheet, and each query as a script that Browser can keep."""
    style = files(__package__).joinpath("style.grass").read_text(encoding="utf-8")
    examples = " ".join(named_query("examples", picture=False).partition("\n")[2].split())
    parameters = f":param [{{{', '.join(PARAMETERS)}}}] => {{ {examples} }}"
    slides = [
        _slide(
            "yeti-db",
            "<p>Click a box, then run it. This first one sets the parameters from what you pushed: your newest "
            "network, and three genes of its leading process.</p>",
            _runnable(parameters),
            "<p>Then change any of them like this:</p>",
            _runnable(":param top => 3"),
            "<p>These are the networks:</p>",
            _runnable("MATCH (n:YetiNetwork) RETURN n.name, n.kind, n.edges, n.complete"),
            "<p>Known interactions are drawn thick and gold. On a server that <code>graph up</code> did not start, "
            "run these two once, for that style and so that Browser adds no edges of other networks:</p>",
            _runnable(":style " + " ".join(style.split())),
            _runnable(":config autoComplete: false"),
        )
    ]
    scripts = {f"{name}.cypher": _with_reason(name, reason) for name, (_, reason) in SLIDES.items()}
    slides += [_slide(title, _runnable(scripts[f"{name}.cypher"])) for name, (title, _) in SLIDES.items()]
    guide = (
        '<article class="guide"><carousel class="deck container-fluid">' + "\n".join(slides) + "</carousel></article>"
    )
    return {"yeti.html": guide, "yeti.grass": style, "parameters.cypher": parameters} | scripts
