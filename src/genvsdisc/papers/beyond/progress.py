"""Is it a model's size that makes it leak, or how far its training went?

If a larger model only overfits sooner, then the sizes' curves lie apart against steps, and fall on
one against the gap between the held-out loss and the members'. That names no cause: the gap is
itself a measure of leakage, so curves on one say only that size adds nothing beyond it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from genvsdisc.metrics.controls import control_notes, is_weak
from genvsdisc.metrics.intervals import estimate, with_deviations
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import MISSING, WEAK_NOTE, mark_if_weak, mean
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table

ATTACK = "gbm_logits"
ALONG = {"step": "Steps", "loss_gap": "Held-out loss less members' loss"}
LINEAR_GAP = 0.01  # the axis of gaps is logarithmic beyond this
POINTS = 16  # at which two curves are compared
SHADES = (0.4, 1.0)  # the opacity of the smallest and of the largest size


def with_progress(results: pd.DataFrame) -> pd.DataFrame:
    """`kept` marks the weights that the usual stopping rule keeps."""
    kept, per_epoch = results["epoch"].isna(), np.ceil(results["n_members"] / results["batch_size"])
    return results.assign(
        kept=kept,
        step=results["epoch"].fillna(results["kept_epoch"]) * per_epoch,
        loss_gap=results["nonmember_loss"] - results["member_loss"],
    )


def distance(small: pd.DataFrame, large: pd.DataFrame, along: str) -> float:
    """The mean of the larger model's AUROC less the smaller's, over the stretch that both runs
    cover, with points evenly spaced on the figure's axis. NaN if they share none."""
    curves = []
    for run in (small, large):
        ordered = run.sort_values(along)
        curves.append((np.arcsinh(ordered[along].to_numpy() / LINEAR_GAP), ordered["auroc"]))
    first, last = max(x[0] for x, _ in curves), min(x[-1] for x, _ in curves)
    if first >= last:
        return np.nan
    points = np.linspace(first, last, POINTS)
    return float((np.interp(points, *curves[1]) - np.interp(points, *curves[0])).mean())


def size_effects(rows: pd.DataFrame, smallest: str, largest: str) -> pd.DataFrame:
    """For each pair of runs that differ only in those sizes, the `distance` along each axis. As in
    a verdict, a model counts only once it is no longer undertrained."""
    found, keys = [], ["paradigm", "dataset", "n_train", "seed"]
    for key, runs in rows[~(rows["kept"] | rows["undertrained"])].groupby(keys, sort=False):
        small, large = (runs[runs["size"] == size] for size in (smallest, largest))
        if len(small) and len(large) and smallest != largest:
            distances = {along: distance(small, large, along) for along in ALONG}
            found.append(dict(zip(keys, key, strict=True)) | distances)
    return pd.DataFrame(found, columns=[*keys, *ALONG])


def _with_interval(effects: pd.DataFrame, along: str) -> str:
    effects = effects.dropna(subset=along)
    if effects.empty:
        return MISSING
    found = estimate(effects.assign(fewest_rows=np.inf), with_deviations(effects, along))
    return found.text() if found.has_interval else f"{found.effect:+.3f}"


def _summary(rows: pd.DataFrame, shapes: dict[str, str]) -> Table:
    names = list(shapes)
    effects, lines = size_effects(rows, names[0], names[-1]), []
    for paradigm, own in rows.groupby("paradigm", sort=False):
        kept, changes = own[own["kept"]], effects[effects["paradigm"] == paradigm]
        line = [style.label(paradigm)]
        for models in (kept[kept["size"] == name] for name in names):
            line.append(mark_if_weak(mean(models["auroc"]), models))
        lines.append(line + [_with_interval(changes, along) for along in ALONG])
    header = ["", *shapes.values(), "At equal steps", "At equal gap"]
    caption = (
        "AUROC of the kept weights at each size. Then the largest size's less the smallest's, as a "
        "mean along the figure's axis without undertrained models. Its 95% interval covers data "
        f"sets and seeds, but not rows. {WEAK_NOTE}"
    )
    return Table(caption, header, [Block("", lines)])


def _draw(axes: Axes, rows: pd.DataFrame, along: str, opacity: dict[str, float]) -> None:
    for (paradigm, size), runs in rows.groupby(["paradigm", "size"], sort=False):
        look, columns = style.LOOKS[paradigm], [along, "auroc"]
        shade: dict[str, Any] = {"c": look.colour, "alpha": opacity[size]}
        epochs = runs[~runs["kept"]].groupby("epoch")
        points, early = epochs[columns].mean().to_numpy().T, epochs["undertrained"].mean() > 0.5
        axes.plot(*points, ls=look.line, lw=0.5 + 1.2 * opacity[size], marker=".", ms=3, **shade)
        axes.plot(*points[:, early], "o", ms=3, mfc="white", mew=0.6, c=look.colour)
        kept = runs[runs["kept"]]
        fill = "white" if is_weak(kept).any() else look.colour
        axes.plot(*kept[columns].mean(), look.marker, ms=4.5, mfc=fill, **shade)
    axes.axhline(0.5, **style.REFERENCE)
    if along == "step":
        axes.set_xscale("log")
    else:
        axes.set_xscale("symlog", linthresh=LINEAR_GAP, linscale=0.7)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.set_xlabel(ALONG[along])


def figure(results: pd.DataFrame, sizes: Sequence[tuple[str, str]]) -> Drawing:
    """`sizes` has each one's name and shape, from the smallest to the largest."""
    shapes, results = dict(sizes), with_progress(results)
    rows = results[results["attack"] == ATTACK]
    # Other numbers of rows may have been run at only some sizes, for the claims on stopping.
    rows = rows[rows["n_train"] == rows.groupby("n_train", sort=False)["size"].nunique().idxmax()]
    datasets = rows.groupby("dataset", sort=False)
    opacity = dict(zip(shapes, np.linspace(*SHADES[::-1], len(shapes))[::-1], strict=True))
    fig = Figure(figsize=(max(7, 2.8 * len(datasets)), 5.8), layout="constrained")
    grid = fig.subplots(len(ALONG), len(datasets), sharey=True, sharex="row", squeeze=False)
    for column, (dataset, own) in zip(grid.T, datasets, strict=True):
        for axes, along in zip(column, ALONG, strict=True):
            _draw(axes, own, along, opacity)
        column[0].set_title(style.title(dataset))
    for axes in grid[:, 0]:
        axes.set(ylabel="AUROC", ylim=(min(0.44, rows["auroc"].min() - 0.02), 1.02))
    looks = [style.LOOKS[name] for name in rows["paradigm"].unique()]
    handles = [Line2D([], [], c=x.colour, ls=x.line, marker=x.marker, label=x.label) for x in looks]
    handles += [
        Line2D([], [], c="k", alpha=shade, lw=0.5 + 1.2 * shade, label=shapes[size])
        for size, shade in opacity.items()
    ]
    style.legend(fig, handles, style.training_rows(rows["n_train"].iloc[0]))
    note = (
        f"Means over {style.seeds(rows)}, of the GBM attack on logits. Sizes are layers × width. A "
        "dot is an epoch that was scored, hollow if most models are still undertrained. A large "
        "marker shows the weights that the stopping rule keeps, hollow if one of those models has "
        "not learned. The loss is per token for a model of the text, and that of the label "
        "otherwise. Grey line: chance."
    )
    return Drawing(fig, results, [note, *control_notes(rows)], _summary(rows, shapes))
