"""The calibrated attacks, LiRA and RMIA, beside the paper's: a table, and log-log ROC curves."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from genvsdisc.attacks.registry import ATTACKS, Attack, in_suite
from genvsdisc.metrics.controls import accuracy_note, control_notes
from genvsdisc.metrics.intervals import paired_change
from genvsdisc.metrics.roc import CURVE_FPRS
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import MISSING, mark_if_weak, mean, table_drawing
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table

LINES = {"probabilities": "--", "logits": "-"}  # the line style shows what an attack sees
BASELINES = ("gbm_logits", "log_loss")  # the paper's attacks that are drawn for comparison
PAIRED_ON = ["dataset", "size", "n_train", "seed"]
GAPS = {
    "AUROC, GBM-logits": ("gbm_logits", "auroc"),
    "AUROC, strongest": ("strongest", "auroc"),
    "AUROC, strongest on probabilities": ("strongest_probabilities", "auroc"),
    "Rate at 1%, strongest": ("strongest_tpr", "tpr_at_0.01"),
    "Rate at 1%, strongest on probabilities": ("strongest_probabilities", "tpr_at_0.01"),
}


def _method_note(results: pd.DataFrame, references: int) -> str:
    return (
        f"Each attacked model has {references} reference models of its own size, and every "
        "attacked row is in the training data of half of them. All attacks are judged on the same "
        f"{results['n_nonmembers'].max():,} non-members and as many members. Offline LiRA is a "
        "one-sided test."
    )


def _gaps(results: pd.DataFrame, attack: str, value: str) -> Iterator[str]:
    """Of each paradigm to DISC, on the same rows. Too few non-members give no rate at 1%."""
    rows = results[results["attack"] == attack].dropna(subset=value)
    disc = rows[rows["paradigm"] == "disc"]
    for name in results["paradigm"].unique():
        own = rows[rows["paradigm"] == name]
        if name == "disc" or own.empty:
            yield MISSING
        else:
            yield paired_change(own, disc, PAIRED_ON, value).text()


def table(results: pd.DataFrame, references: int) -> Drawing:
    def cell(rows: pd.DataFrame) -> str:
        both = f"{mean(rows['auroc'])} / {mean(rows['tpr_at_0.01'].astype(float))}"
        return mark_if_weak(both, rows) if len(rows) else MISSING

    paradigms = results.groupby("paradigm", sort=False)
    sections = {
        "The paper's attacks": in_suite("grid"),
        "Others with no reference model": [a for a in in_suite("channels") if a.in_attack_command],
        "Calibrated with reference models": in_suite("calibrated"),
        "Chosen among all of them": in_suite("strongest"),
    }
    blocks = []
    for heading, attacks in sections.items():
        rows = []
        for attack in attacks:
            cells = [cell(models[models["attack"] == attack.name]) for _, models in paradigms]
            rows.append([attack.label, *cells])
        blocks.append(Block(heading, rows))
    if "disc" in paradigms.groups:
        gaps = [[name, *_gaps(results, *measure)] for name, measure in GAPS.items()]
        blocks.append(Block("Less DISC's, with the 95% interval", gaps))
    header = ["Attack", *map(style.label, results["paradigm"].unique())]
    caption = f"AUROC / true-positive rate at 1% false positives. {style.size_and_rows(results)}."
    data = results.drop(columns="curve")
    return table_drawing(Table(caption, header, blocks), data, _method_note(results, references))


def _line_styles() -> dict[str, dict[str, Any]]:
    """Each attack's colour, line and label. The forms of one method, such as "RMIA, on p(y | x)"
    and "RMIA, on p(x, y)", share a colour."""
    methods: dict[str, list[Attack]] = {}
    for attack in in_suite("calibrated"):
        methods.setdefault(attack.label.partition(", on ")[0], []).append(attack)
    looks = {
        attack.name: {"c": colour, "ls": LINES[attack.sees], "label": attack.label}
        for forms, colour in zip(methods.values(), cycle(style.PALETTE))
        for attack in forms
    }
    for attack in (ATTACKS[name] for name in BASELINES):
        looks[attack.name] = {"c": "k", "ls": LINES[attack.sees], "label": attack.label}
    return looks


def figure(results: pd.DataFrame, references: int) -> Drawing:
    looks = _line_styles()
    shown = results[results["attack"].isin(list(looks))]
    data = shown[["dataset", "paradigm", "size", "n_train", "seed", "attack"]].assign(
        fpr=[CURVE_FPRS] * len(shown), tpr=shown["curve"]
    )
    data = data.explode(["fpr", "tpr"]).astype({"fpr": float, "tpr": float}).dropna()
    paradigms, min_fpr = data.groupby("paradigm", sort=False), data["fpr"].min()
    fig = Figure(figsize=(max(6.5, 0.5 + 2.1 * len(paradigms)), 3.3), layout="constrained")
    panels = fig.subplots(1, len(paradigms), sharey=True, squeeze=False)[0]
    for axes, (paradigm, models) in zip(panels, paradigms, strict=True):
        for attack, rows in models.groupby("attack"):
            curve = rows.groupby("fpr")["tpr"].mean().replace(0, np.nan)
            axes.loglog(curve.index, curve, lw=1, **looks[str(attack)])
        axes.plot([min_fpr, 1], [min_fpr, 1], **style.REFERENCE)
        axes.set(title=style.label(paradigm), xlabel="False-positive rate", ylim=(min_fpr / 2, 1.1))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    panels[0].set_ylabel("True-positive rate")
    handles = [
        Line2D([], [], lw=1, **look) for name, look in looks.items() if name in set(data["attack"])
    ]
    style.legend(fig, handles, columns=3)
    datasets = ", ".join(map(style.title, results["dataset"].unique()))
    notes = [
        f"Mean over {style.seeds(results)}: {datasets}; {style.size_and_rows(results).lower()}.",
        _method_note(results, references),
        "Grey line: chance.",
        accuracy_note(results),
        *control_notes(results),
    ]
    return Drawing(fig, data, notes)
