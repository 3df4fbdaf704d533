"""Equal exposure: is the gap in leakage the objective's, or the stopping rule's?"""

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


def at_equal_accuracy(along: pd.DataFrame) -> pd.DataFrame:
    """For each run, the AUROC where it first reaches the highest accuracy that is reached by
    every run of its data set that learns at all, interpolated between two scorings. A run that
    starts above that accuracy, or stays below it, has none."""
    rows = []
    for _, runs in along.groupby(SETTING, sort=False):
        each = runs.sort_values("epoch", kind="stable").groupby(["paradigm", "seed"], sort=False)
        peaks = each[["accuracy", "beats_majority"]].max()
        target = peaks.loc[peaks["beats_majority"].astype(bool), "accuracy"].min()
        for _, run in each:
            first = int(np.argmax(run["accuracy"] >= target))
            pair = run.iloc[max(0, first - 1) : first + 1]
            auroc = np.interp(target, pair["accuracy"], pair["auroc"], left=np.nan, right=np.nan)
            rows.append(
                run.iloc[0][[*SETTING, "paradigm", "seed"]].to_dict()
                | {"accuracy": target, "auroc": auroc}
            )
    return pd.DataFrame(rows)


def figure(results: pd.DataFrame) -> Drawing:
    results = results[results["attack"] == ATTACK]
    along, stopped = results[results["epoch"].notna()], results[results["epoch"].isna()]
    equal, settings = at_equal_accuracy(along), along.groupby(SETTING, sort=False)
    drawn = Figure(figsize=(8.2, 0.7 + 2.5 * len(settings)), layout="constrained")
    grid = drawn.subplots(len(settings), 3, squeeze=False)
    for (leakage, utility, both), (key, runs) in zip(grid, settings, strict=True):
        curves(leakage, runs, "auroc", "epoch")
        curves(utility, runs, "accuracy", "epoch")
        kept = stopped[(stopped[SETTING] == key).all(axis=1)].groupby("paradigm")
        for paradigm, own in runs.groupby("paradigm", sort=False):
            look, path = (
                style.LOOKS[str(paradigm)],
                own.groupby("epoch")[["accuracy", "auroc"]].mean(),
            )
            both.plot(*path.T.to_numpy(), c=look.colour, ls=look.line, marker=look.marker, **MARKER)
            star = kept.get_group(paradigm)[["accuracy", "auroc"]].mean()
            both.plot(*star, "*", ms=10, mfc=look.colour, mec="k", mew=0.5, zorder=4)
        target = equal.loc[(equal[SETTING] == key).all(axis=1), "accuracy"].iloc[0]
        both.axvline(target, **style.REFERENCE, ls="--")
        for axes in (leakage, both):
            axes.axhline(0.5, **style.REFERENCE)
            axes.set(ylim=(min(0.44, runs["auroc"].min() - 0.02), 1.02), ylabel="AUROC")
        leakage.set_xlabel("Epochs")
        title = f"{style.title(key[0])}; {style.scope(runs).lower()}"
        utility.set(xlabel="Epochs", ylabel="Accuracy", title=title)
        utility.axhline(runs["majority_accuracy"].iloc[0], **style.REFERENCE)
        both.set_xlabel("Accuracy")
    star = Line2D([], [], ls="", marker="*", ms=9, mfc="0.7", mec="k", label="Stopped as usual")
    style.legend(drawn, [*legend_handles(along), star], columns=4)

    last = along[along["epoch"] == along["epoch"].max()]
    rows = [
        [style.label(name)]
        + [mean(part.loc[part["paradigm"] == name, "auroc"]) for part in (stopped, last, equal)]
        for name in along["paradigm"].unique()
    ]
    header = ["", "Stopped as usual", f"After {along['epoch'].max():g} epochs", "At equal accuracy"]
    summary = Table("GBM-logits AUROC under three rules.", header, [Block("", rows)])
    notes = [
        "Every paradigm sees each row equally often, at its own learning rate, and is attacked "
        "through its logits along the way. Dashed: the highest accuracy that is reached by every "
        "run that beats the majority class. "
        f"AUROC there: {', '.join(f'{row[0]} {row[-1]}' for row in rows)} (runs that start "
        "above it or never reach it are left out). Grey line: chance, or the majority class.",
        *reading_notes(along),
        *control_notes(along),
    ]
    parts = {"along": along, "stopped": stopped, "equal_accuracy": equal}
    data = pd.concat([part.assign(rule=rule) for rule, part in parts.items()])
    return Drawing(drawn, data, notes, summary)
