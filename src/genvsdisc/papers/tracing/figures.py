"""The tracing attack: simulated scores and AUROC, against their closed forms."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from scipy.stats import norm

from genvsdisc.papers.tracing.simulation import closed_form, lower_bound
from genvsdisc.plotting import style
from genvsdisc.plotting.drawing import Drawing

MECHANISMS = {
    "exact": ("Exact mean", style.PALETTE[0], "o"),
    "gaussian": ("Gaussian noise", style.PALETTE[1], "s"),
    "shrink": ("Worst bounded error", style.PALETTE[2], "^"),
}
SWEEPS = {"d": "Dimensions d", "n": "Sample size n", "alpha": "Error α"}


def _scores(axes: Axes, rows: pd.DataFrame, mechanism: str, edges: np.ndarray) -> None:
    (title, colour, _), (d, n, alpha) = MECHANISMS[mechanism], rows[list(SWEEPS)].iloc[0]
    exact, x = closed_form(mechanism, int(d), int(n), alpha), np.linspace(edges[0], edges[-1], 300)
    laws = (("out", "0.6", 0, exact.variance_out), ("in", colour, exact.mean_in, exact.variance_in))
    for side, fill, mean, variance in laws:
        axes.hist(
            rows.loc[rows["side"] == side, "score"],
            list(edges),
            density=True,
            color=fill,
            alpha=0.55,
            lw=0,
        )
        axes.plot(x, norm.pdf(x, mean, variance**0.5), c="k", lw=0.8)
    if mechanism == "shrink":
        axes.axvline(lower_bound(int(d), int(n), alpha), c="k", ls=":", lw=1)
    simulated = rows.loc[rows["side"] == "in", "score"].mean()
    axes.set_title(f"{title}\nmean IN {simulated:.1f}, predicted {exact.mean_in:.1f}")
    axes.set_xlabel("Statistic T")


def _sweep(axes: Axes, rows: pd.DataFrame, name: str) -> None:
    for mechanism, own in rows.groupby("mechanism", sort=False):
        (_, colour, marker), groups = MECHANISMS[str(mechanism)], own.groupby(name)
        predicted, auroc = groups["closed_form_auroc"].mean(), groups["auroc"]
        axes.plot(predicted.index, predicted, c=colour, lw=1)
        axes.errorbar(
            predicted.index, auroc.mean(), auroc.std().fillna(0), fmt=marker, c=colour, ms=3.5
        )
    if name != "alpha":
        axes.set_xscale("log")
        axes.set_xticks(rows[name].unique(), [f"{value:g}" for value in rows[name].unique()])
        axes.minorticks_off()
    axes.axhline(0.5, **style.REFERENCE)
    axes.set(xlabel=SWEEPS[name], ylim=(min(0.46, rows["auroc"].min() - 0.02), 1.02))


def figure(results: pd.DataFrame) -> Drawing:
    drawn = Figure(figsize=(7.5, 5), layout="constrained")
    above, below = drawn.subplots(2, 3)
    scores = results[results["sweep"] == "none"]
    edges = np.histogram_bin_edges(scores["score"], 70)
    for axes, mechanism in zip(above, MECHANISMS, strict=True):
        _scores(axes, scores[scores["mechanism"] == mechanism], mechanism, edges)
    for axes, name in zip(below, SWEEPS, strict=True):
        _sweep(axes, results[results["sweep"] == name], name)
    above[0].set_ylabel("Density")
    below[0].set_ylabel("Attack AUROC")
    handles = [
        Line2D([], [], c=c, marker=m, ms=3.5, label=text) for text, c, m in MECHANISMS.values()
    ]
    style.legend(drawn, [*handles, Patch(color="0.6", alpha=0.55, label="OUT scores")])
    notes = [
        "T = <a - μ, y - μ> for a released mean a. Unless swept, d = {d:g}, n = {n:g} and "
        "α = {alpha:g}.".format(**scores.iloc[0]),
        "Bars and markers are simulated; lines are closed forms, with T taken as normal.",
        "Dotted: the lower bound d(1 - α)/n on the mean IN score.",
        f"Markers: mean ± 1 standard deviation over {style.seeds(results)}.",
    ]
    return Drawing(drawn, results, notes)
