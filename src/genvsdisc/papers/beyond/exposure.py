"""Leakage at equal exposure, when every paradigm has seen each training row equally often.

Early stopping trains some paradigms for longer than others. This study asks whether the gap in
leakage comes from that, or from the training objective.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from genvsdisc.metrics.controls import control_notes
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import mean
from genvsdisc.plotting.curves import MARKER, curves, legend_handles, reading_notes
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table

ATTACK = "gbm_logits"
SETTING = ["dataset", "size", "n_train"]


def at_equal_accuracy(snapshots: pd.DataFrame) -> pd.DataFrame:
    """Each run's AUROC when it first reaches a common accuracy, interpolated between snapshots.

    That accuracy is the highest that all runs of the same setting reach, among those that beat the
    majority class. A run that starts above it, or stays below it, gets NaN.
    """
    rows = []
    for _, setting in snapshots.groupby(SETTING, sort=False):
        runs = setting.sort_values("epoch", kind="stable").groupby(["paradigm", "seed"], sort=False)
        peaks = runs[["accuracy", "beats_majority"]].max()
        target = peaks.loc[peaks["beats_majority"].astype(bool), "accuracy"].min()
        for _, run in runs:
            first = int(np.argmax(run["accuracy"] >= target))
            pair = run.iloc[max(0, first - 1) : first + 1]
            auroc = np.interp(target, pair["accuracy"], pair["auroc"], left=np.nan, right=np.nan)
            names = run.iloc[0][[*SETTING, "paradigm", "seed"]].to_dict()
            rows.append(names | {"accuracy": target, "auroc": auroc})
    return pd.DataFrame(rows)


def figure(results: pd.DataFrame) -> Drawing:
    results = results[results["attack"] == ATTACK]
    snapshots, stopped = results[results["epoch"].notna()], results[results["epoch"].isna()]
    equal = at_equal_accuracy(snapshots)
    settings = snapshots.groupby(SETTING, sort=False)
    fig = Figure(figsize=(8.2, 0.7 + 2.5 * len(settings)), layout="constrained")
    grid = fig.subplots(len(settings), 3, squeeze=False)
    for (leakage, utility, tradeoff), (key, runs) in zip(grid, settings, strict=True):
        curves(leakage, runs, "auroc", "epoch")
        curves(utility, runs, "accuracy", "epoch")
        stopped_models = stopped[(stopped[SETTING] == key).all(axis=1)].groupby("paradigm")
        for paradigm, models in runs.groupby("paradigm", sort=False):
            look = style.LOOKS[str(paradigm)]
            path = models.groupby("epoch")[["accuracy", "auroc"]].mean()
            tradeoff.plot(
                *path.T.to_numpy(), c=look.colour, ls=look.line, marker=look.marker, **MARKER
            )
            star = stopped_models.get_group(paradigm)[["accuracy", "auroc"]].mean()
            tradeoff.plot(*star, "*", ms=10, mfc=look.colour, mec="k", mew=0.5, zorder=4)
        target = equal.loc[(equal[SETTING] == key).all(axis=1), "accuracy"].iloc[0]
        tradeoff.axvline(target, **style.REFERENCE, ls="--")
        for axes in (leakage, tradeoff):
            axes.axhline(0.5, **style.REFERENCE)
            axes.set(ylim=(min(0.44, runs["auroc"].min() - 0.02), 1.02), ylabel="AUROC")
        leakage.set_xlabel("Epochs")
        title = f"{style.title(key[0])}; {style.size_and_rows(runs).lower()}"
        utility.set(xlabel="Epochs", ylabel="Accuracy", title=title)
        utility.axhline(runs["majority_accuracy"].iloc[0], **style.REFERENCE)
        tradeoff.set_xlabel("Accuracy")
    star = Line2D([], [], ls="", marker="*", ms=9, mfc="0.7", mec="k", label="Stopped as usual")
    style.legend(fig, [*legend_handles(snapshots), star], columns=4)

    last_epoch = snapshots["epoch"].max()
    last = snapshots[snapshots["epoch"] == last_epoch]
    rows = [
        [style.label(name)]
        + [mean(part.loc[part["paradigm"] == name, "auroc"]) for part in (stopped, last, equal)]
        for name in snapshots["paradigm"].unique()
    ]
    header = ["", "Stopped as usual", f"After {last_epoch:g} epochs", "At equal accuracy"]
    summary = Table("GBM-logits AUROC under three stopping rules.", header, [Block("", rows)])
    at_equal = ", ".join(f"{row[0]} {row[-1]}" for row in rows)
    notes = [
        "Every paradigm sees each row equally often, at its own learning rate, and is attacked "
        "through its logits as it trains. Dashed: the highest accuracy that is reached by every "
        f"run that beats the majority class. AUROC there: {at_equal} (runs that start above it or "
        "never reach it are left out). Grey line: chance, or the majority class.",
        *reading_notes(snapshots),
        *control_notes(snapshots),
    ]
    parts = {"along": snapshots, "stopped": stopped, "equal_accuracy": equal}
    data = pd.concat([part.assign(rule=rule) for rule, part in parts.items()])
    return Drawing(fig, data, notes, summary)
