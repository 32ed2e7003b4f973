"""`modules --plot`: the correlations of modules with traits, as a figure for print."""

import textwrap
from pathlib import Path

import numpy as np
import pandas as pd

from yeti_db.errors import InputError
from yeti_db.outputs import drawing
from yeti_db.studies.findings import FDR

_MOST_MODULES, _MOST_TRAITS = 40, 24


def _most_associated(traits: pd.DataFrame, column: str, count: int) -> pd.DataFrame:
    order = traits.pvalue.fillna(1 - traits.correlation.abs()).groupby(traits[column]).min()
    return traits[traits[column].isin(order.nsmallest(count).index)]


def draw_heat_map(path: Path, title: str, modules: pd.DataFrame, traits: pd.DataFrame) -> None:
    """Draw a cell for each row of `traits`, with a star if it is a finding. A large table is cut to fit."""
    if not len(traits):
        raise InputError("There are no modules, so there is no heat map to draw.")
    shown = _most_associated(_most_associated(traits, "module", _MOST_MODULES), "trait", _MOST_TRAITS)
    columns = shown.trait.unique()
    correlation, found = (
        shown.pivot(index="module", columns="trait", values=values)[columns] for values in ("correlation", "fdr")
    )
    about = modules.set_index("module").loc[correlation.index]
    names = [
        f"{module}. {textwrap.shorten(name, 48, placeholder='…')} ({genes})"
        for module, name, genes in zip(about.index, about["name"].fillna(about.best_linked), about.genes, strict=True)
    ]
    title += f": modules and traits\n* FDR up to {FDR:g}"
    if len(shown) < len(traits):
        title += f"; the {len(names)} of {len(modules)} modules and {len(columns)} traits most associated"
    with drawing(path, 5.5 + 0.55 * len(columns), 2.2 + 0.21 * len(names)) as figure:
        axes = figure.add_subplot()
        image = axes.imshow(correlation, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto", interpolation="nearest")
        for (row, column), r in np.ndenumerate(correlation.to_numpy()):
            marked = found.to_numpy()[row, column] <= FDR
            font = {"size": 7, "color": "white" if abs(r) > 0.6 else "black", "weight": "bold" if marked else "normal"}
            axes.text(column, row, f"{r:.2f}{'*' if marked else ''}", font, ha="center", va="center")
        axes.set_yticks(range(len(names)), names, size=8)
        axes.set_xticks(range(len(columns)), [name[:40] for name in columns], size=8, rotation=40, ha="right")
        axes.spines[:].set_visible(False)
        figure.suptitle(title, size=9)
        figure.colorbar(image, shrink=min(1, 10 / len(names)), label="correlation")
