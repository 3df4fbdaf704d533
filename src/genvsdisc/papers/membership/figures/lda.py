"""Figures 1, 3, 4 and 28 to 30: logistic regression (LR) against LDA, on simulated data."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from genvsdisc.papers.membership.results import at_shown_sizes, overlaps
from genvsdisc.plotting import style
from genvsdisc.plotting.drawing import Drawing

SCORES = {
    "lr_prob": ("LR/prob", style.PALETTE[0]),
    "lda_prob": ("LDA/prob", style.PALETTE[1]),
    "lda_log_joint": ("LDA/log-joint", style.PALETTE[2]),
}
SIZE_LOOKS: tuple[dict[str, Any], ...] = ({"marker": "o", "ls": "-"}, {"marker": "s", "ls": "--"})


def _draw_lines(axes: Axes, rows: pd.DataFrame, value: str, errors: float) -> None:
    for look, (_, part) in zip(SIZE_LOOKS, rows.groupby("n_train", sort=False), strict=False):
        for name, runs in part.groupby("attack", sort=False):
            if value == "accuracy" and name == "lda_log_joint":  # the same classifier as LDA/prob
                continue
            by_mu, colour = runs.groupby("mu")[value], SCORES[str(name)][1]
            mean, margin = by_mu.mean(), errors * by_mu.sem()
            axes.fill_between(
                mean.index, mean - margin, mean + margin, color=colour, alpha=0.15, lw=0
            )
            axes.plot(mean.index, mean, color=colour, ms=2.5, lw=1, **look)


def curves(results: pd.DataFrame, errors: float = 1) -> Drawing:
    """Figures 1 and 28 to 30. A band reaches `errors` standard errors to each side of its line."""
    shown = at_shown_sizes(results)
    priors, dimensions = shown["prior"].unique(), shown["d"].unique()
    figure = Figure(figsize=(7.5, 0.5 + 3.3 * len(priors)), layout="constrained")
    grid = figure.subplots(
        2 * len(priors), len(dimensions), sharex=True, sharey="row", squeeze=False
    )
    for band, prior in enumerate(priors):
        for column, d in enumerate(dimensions):
            rows = shown[(shown["prior"] == prior) & (shown["d"] == d)]
            above, below = grid[2 * band : 2 * band + 2, column]
            _draw_lines(above, rows, "accuracy", errors)
            _draw_lines(below, rows, "auroc", errors)
            below.axhline(0.5, **style.REFERENCE)
            above.set_title(f"w = {prior:g}, d = {d}")
        grid[2 * band, 0].set_ylabel("Test accuracy")
        grid[2 * band + 1, 0].set_ylabel("Membership AUROC")
    for axes in grid[-1]:
        axes.set_xlabel("Class separation μ")
    handles = [Line2D([], [], c=colour, label=label) for label, colour in SCORES.values()]
    for look, n in zip(SIZE_LOOKS, shown["n_train"].unique(), strict=False):
        handles.append(Line2D([], [], c="0.3", ms=3, label=f"n = {n}", **look))
    style.legend(figure, handles)
    share = results["contamination"].iloc[0]
    accuracy = results.groupby("attack")["accuracy"].mean()
    unit = "standard error" if errors == 1 else "standard errors"
    notes = [
        f"{100 * share:g}% of rows are replaced by outliers." if share else "Clean data.",
        f"Mean ± {errors:g} {unit} over {style.seeds(results)}.",
        "As in the paper, an AUROC below 0.5 is replaced by 1 - AUROC, so noise alone lifts it "
        "above the grey line of chance. w is the share of the positive class, d the number of "
        "dimensions, and n that of training rows.",
        f"Mean accuracy over all settings, including n = {results['n_train'].max():,}: "
        f"LR {accuracy['lr_prob']:.3f}, LDA {accuracy['lda_prob']:.3f}.",
    ]
    return Drawing(figure, shown, notes)


def figure3(results: pd.DataFrame) -> Drawing:
    rows = overlaps(results)
    figure, handles = Figure(figsize=(5.6, 3.6), layout="constrained"), []
    axes = figure.subplots()
    for index, (d, part) in enumerate(rows.groupby("d")):
        colour = style.PALETTE[index % len(style.PALETTE)]
        for look, (n, runs) in zip(SIZE_LOOKS, part.groupby("n_train", sort=False), strict=False):
            fill = colour if look["ls"] == "-" else "none"
            options: dict[str, Any] = {"ms": 3.5, "mec": colour, "mfc": fill, "mew": 0.7}
            label = f"d = {d}, n = {n}"
            handles += axes.plot(
                runs["overlap"],
                runs["auroc_gap"],
                look["marker"],
                label=label,
                alpha=0.75,
                **options,
            )
    axes.axhline(0, **style.REFERENCE)
    axes.set(xlabel="Least overlap of the marginal score", ylabel="AUROC, joint minus conditional")
    style.legend(figure, handles, columns=3)
    note = (
        f"One point for each d, n, μ and seed, with w = {rows['prior'].iloc[0]:g}. The scores are "
        "LDA's log p(x, y) and log p(y | x) at the true label. An AUROC below 0.5 is not flipped."
    )
    return Drawing(figure, rows, [note])


def figure4(results: pd.DataFrame) -> Drawing:
    figure, first = Figure(figsize=(7.5, 2.9), layout="constrained"), results.iloc[0]
    sides = (("tpr", "Members", "lower"), ("fpr", "Non-members", "upper"))
    for axes, (rate, title, kind) in zip(figure.subplots(1, 2), sides, strict=True):
        axes.plot(
            results["threshold"], results[f"{rate}_gap"], c=style.PALETTE[0], label="Measured"
        )
        axes.axhline(
            first[f"{rate}_gap_bound"], c=style.PALETTE[1], ls="--", label="The lemma's bound"
        )
        axes.axhline(0, **style.REFERENCE)
        axes.set_xscale("symlog", linthresh=1)
        axes.set_xlim(right=0.1)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set(title=f"{title}: {kind} bound", xlabel="Threshold t on log p(y | x)")
        axes.set_ylabel(f"{rate.upper()}, joint minus conditional")
    heading = "d = {d:g}, n = {n_train:g}, μ = {mu:g}, seed {seed:g}".format(**first)
    style.legend(figure, list(figure.axes[0].get_lines()[:2]), heading)
    note = "Lemma 3.3 at every threshold. The paper's caption calls both of them lower bounds."
    return Drawing(figure, results, [note])
