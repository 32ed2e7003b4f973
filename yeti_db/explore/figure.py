"""`neighbors --plot`: a neighborhood as a figure for print."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.explore.layout import nearest, place
from yeti_db.outputs import BLUE, GOLD, GREY, drawing

_FONT, ASKED_SCALE = 6.5, 1.45  # points
MOST_NEIGHBORS = 110


def _width(weight: float) -> float:
    return 0.2 + 2.0 * weight**2


def draw_neighborhood(path: Path, title: str, edges: pd.DataFrame, asked: Array, symbols: Array) -> None:
    """Draw a neighborhood into a file.

    `edges` are between gene keys. With a column `direction` they get arrowheads, or bars where they repress.
    """
    if not len(edges):
        raise InputError("There are no such edges to draw. Lower --min-weight.")
    if len(drawn := nearest(edges, asked, MOST_NEIGHBORS)) < len(edges):
        title += f": {len(drawn):,} of {len(edges):,} edges, for each gene's closest neighbors"
    edges = drawn
    genes, edges = np.union1d(edges.gene_a, edges.gene_b), edges.sort_values(["known", "weight"], kind="stable")
    central = np.isin(genes, asked)
    places = place(edges, genes, symbols[genes], np.where(central, ASKED_SCALE, 1))
    low, high = places.min(axis=0) - [5, 6], places.max(axis=0) + np.array([5, 4])
    low[0], high[0] = min(low[0], -30), max(high[0], 30)  # room for the legend
    width, height = (high - low) * _FONT / 72
    with drawing(path, width, height) as figure:
        figure.set_layout_engine("none")
        axes = figure.add_axes((0, 0, 1, 1), xlim=(low[0], high[0]), ylim=(low[1], high[1]))
        axes.set_axis_off()
        boxes = []
        for (x, y), symbol, big in zip(places, symbols[genes], central, strict=True):
            box = {"boxstyle": "round,pad=0.25", "fc": BLUE if big else "white", "ec": BLUE if big else GREY, "lw": 0.5}
            font = {"size": _FONT * ASKED_SCALE, "color": "white", "weight": "bold"} if big else {"size": _FONT}
            boxes.append(axes.text(x, y, symbol, font, ha="center", va="center", bbox=box, zorder=3).get_bbox_patch())
        ends = np.searchsorted(genes, edges[["gene_a", "gene_b"]].to_numpy())
        colours, widths = np.where(edges.known, GOLD, GREY).tolist(), edges.weight.map(_width).tolist()
        if "direction" in edges:
            figure.draw_without_rendering()  # so that arrows can stop at the labels
            for (a, b), direction, colour, line in zip(ends, edges.direction, colours, widths, strict=True):
                head = "-|>,head_length=5,head_width=2" if direction == "activates" else "|-|,widthA=0,widthB=3"
                arrow = FancyArrowPatch(places[a], places[b], arrowstyle=head, patchA=boxes[a], patchB=boxes[b])
                axes.add_patch(arrow).set(color=colour, linewidth=line / 2)
        else:
            axes.add_collection(LineCollection(list(places[ends]), colors=colours, linewidths=widths, alpha=0.8))
        shown = sorted({round(edges.weight.min(), 2), round(edges.weight.max(), 2)})
        keys = [Line2D([], [], color=GREY, lw=_width(w), label=f"weight {w:g}") for w in shown]
        keys += [Line2D([], [], color=GOLD, lw=1.5, label="already known")] * bool(edges.known.any())
        axes.legend(handles=keys, loc="lower center", ncols=3, fontsize=_FONT * 1.2)
        axes.text(low[0] + 1, high[1] - 1, title, size=_FONT * 1.4, weight="bold", va="top")
