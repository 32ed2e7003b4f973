"""The figures of `evaluate`."""

from itertools import cycle
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes

from yeti_db.methods.registry import METHODS
from yeti_db.outputs import BLUE, GOLD, GREY, ORANGE, drawing


def _colour(method: object) -> str:
    """Give each method its own colour, by its place in the registry. Anything else is grey."""
    return dict(zip(METHODS, cycle((BLUE, ORANGE, "#3a9a5b", "#8d5bb5")))).get(str(method), GREY)


def plot_genes(path: Path, tables: dict[str, pd.DataFrame]) -> None:
    with drawing(path, 11, 3.5) as figure:
        curves, calibration, contexts = figure.subplots(1, 3)
        for method in tables["curves"].method.unique():
            curve, bins, each = (tables[t][tables[t].method == method] for t in ("curves", "calibration", "contexts"))
            style = {"color": _colour(method), "label": method}
            curves.plot(curve.recall, curve.precision, **style)
            calibration.plot(bins.mean_weight, bins.share_related, "o-", **style)
            contexts.hist(each.auroc, 30, range=(0.3, 1), alpha=0.6, **style)
        curves.axhline(curve.precision.iloc[-1], color=GREY, linestyle=":", label="chance")
        curves.set(xlabel="Recall", ylabel="Precision", xscale="log", xlim=(1e-3, 1), title="Pairs of held-out genes")
        curves.legend()
        calibration.axline((0, 0), (1, 1), color=GREY, linestyle=":")
        calibration.set(xlabel="Weight", ylabel="Share related", title="Calibration")
        contexts.set(xlabel="AUROC", ylabel="Contexts", title="Source networks")


def _boxes(axes: Axes, scores: pd.DataFrame, score: str, networks: list[str], title: str) -> None:
    chosen = scores[scores.network.isin(networks)].dropna(subset=score)
    for at, ((_, method), rows) in enumerate(groups := chosen.groupby(["network", "method"], sort=False)):
        axes.boxplot(rows[score], positions=[at], widths=0.55, showfliers=False, medianprops={"color": "black"})
        axes.plot([at] * len(rows), rows[score], ".", color=_colour(method), alpha=0.7)
    labels = [f"{network} {method}".replace(" ", "\n").strip() for (network, method), _ in groups]
    axes.set_xticks(range(len(labels)), labels, fontsize=7.5)
    axes.axhline(1, color=GREY, linestyle=":")
    axes.set(ylabel="Swap ratio" if score == "swap" else score.upper(), title=title)


def _trade_off(axes: Axes, scores: pd.DataFrame) -> None:
    """Draw the publication's figure 2b: one dataset's networks are joined.

    Large marks are means with their standard errors.
    """
    shown = scores[(scores.network == "yeti") | scores.method.isin(["", scores.method[scores.method != ""].iloc[0]])]
    shown = shown[shown.network.isin(["coexpression", "generic", "yeti"])]
    for _, rows in shown.groupby("dataset"):
        axes.plot(rows.dss, rows.fas, color=GREY, linewidth=0.4, zorder=0)
    for (network, method), rows in shown.groupby(["network", "method"], sort=False):
        colour = {"coexpression": GREY, "generic": GOLD}.get(str(network)) or _colour(method)
        axes.plot(rows.dss, rows.fas, ".", color=colour)
        means, errors = rows[["dss", "fas"]].mean(), rows[["dss", "fas"]].sem().fillna(0)
        label = f"{network} {method}"
        axes.errorbar(means.dss, means.fas, errors.fas, errors.dss, "D", color=colour, mec="black", label=label)
    axes.set(xlabel="Dataset specificity (DSS)", ylabel="Functional accuracy (FAS)", title="Accuracy and specificity")
    axes.legend()


def plot_diseases(path: Path, tables: dict[str, pd.DataFrame]) -> None:
    scores = tables["scores"]
    with drawing(path, 15, 7.2) as figure:
        (trade_off, dss, fas, swap), (random, added, samples, coverage) = figure.subplots(2, 4)
        _trade_off(trade_off, scores)
        _boxes(dss, scores, "dss", ["generic", "yeti"], "Specificity")
        _boxes(fas, scores, "fas", ["coexpression", "yeti"], "Accuracy")
        _boxes(swap, scores, "swap", ["coexpression", "yeti"], "Own network over the others")
        _boxes(random, scores, "dss", ["random contexts", "yeti"], "Selected and random contexts")
        _boxes(
            added, scores, "dss", ["generic with dataset", "generic without dataset"], "The dataset in the compendium"
        )
        for axes, against, label in (
            (samples, "samples", "Samples"),
            (coverage, "coverage", "Datasets on the disease"),
        ):
            for method, rows in scores[scores.network == "yeti"].groupby("method"):
                axes.plot(rows[against], rows.dss, "o", color=_colour(method), label=method)
            axes.set(xlabel=label, ylabel="DSS")
            axes.legend()
