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


def _draw_histograms(axes: Axes, rows: pd.DataFrame, mechanism: str, edges: np.ndarray) -> None:
    title, colour, _ = MECHANISMS[mechanism]
    d, n, alpha = rows[list(SWEEPS)].iloc[0]
    exact = closed_form(mechanism, int(d), int(n), alpha)
    x = np.linspace(edges[0], edges[-1], 300)
    for side, fill, mean, variance in (
        ("out", "0.6", 0, exact.variance_out),
        ("in", colour, exact.mean_in, exact.variance_in),
    ):
        scores = rows.loc[rows["side"] == side, "score"]
        axes.hist(scores, list(edges), density=True, color=fill, alpha=0.55, lw=0)
        axes.plot(x, norm.pdf(x, mean, variance**0.5), c="k", lw=0.8)
    if mechanism == "shrink":
        axes.axvline(lower_bound(int(d), int(n), alpha), c="k", ls=":", lw=1)
    simulated = rows.loc[rows["side"] == "in", "score"].mean()
    axes.set_title(f"{title}\nmean IN {simulated:.1f}, predicted {exact.mean_in:.1f}")
    axes.set_xlabel("Statistic T")


def _draw_sweep(axes: Axes, rows: pd.DataFrame, name: str) -> None:
    for mechanism, runs in rows.groupby("mechanism", sort=False):
        _, colour, marker = MECHANISMS[str(mechanism)]
        groups = runs.groupby(name)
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
    fig = Figure(figsize=(7.5, 5), layout="constrained")
    above, below = fig.subplots(2, 3)
    scores = results[results["sweep"] == "none"]
    edges = np.histogram_bin_edges(scores["score"], 70)
    for axes, mechanism in zip(above, MECHANISMS, strict=True):
        _draw_histograms(axes, scores[scores["mechanism"] == mechanism], mechanism, edges)
    for axes, name in zip(below, SWEEPS, strict=True):
        _draw_sweep(axes, results[results["sweep"] == name], name)
    above[0].set_ylabel("Density")
    below[0].set_ylabel("Attack AUROC")
    handles = [
        Line2D([], [], c=colour, marker=marker, ms=3.5, label=label)
        for label, colour, marker in MECHANISMS.values()
    ]
    style.legend(fig, [*handles, Patch(color="0.6", alpha=0.55, label="OUT scores")])
    notes = [
        "T = <a - μ, y - μ> for a released mean a, a true mean μ and a point y, which is IN or OUT "
        "of the sample.",
        "Unless varied, d = {d:g}, n = {n:g} and α = {alpha:g}.".format(**scores.iloc[0]),
        "Bars and markers are simulated; lines are closed forms, with T taken as normal.",
        "Dotted: the lower bound d(1 - α)/n on the mean IN score.",
        f"Markers: mean ± 1 standard deviation over {style.seeds(results)}.",
    ]
    return Drawing(fig, results, notes)
