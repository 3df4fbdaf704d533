"""LiRA and RMIA beside the paper's attacks: a table, and ROC curves on log-log axes."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from genvsdisc.attacks.registry import ATTACKS, Attack, in_suite
from genvsdisc.metrics.controls import control_notes
from genvsdisc.metrics.roc import CURVE_FPRS
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import MISSING, marked, mean, table_drawing
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table

LINES = {"probabilities": "--", "logits": "-"}  # by what an attack sees
BASELINES = ("gbm_logits", "log_loss")  # of the paper's attacks, drawn beside the calibrated ones


def _method(results: pd.DataFrame, references: int) -> str:
    return (
        f"Each target has {references} reference models of its own size, and every attacked row is "
        f"in half of them. All attacks are judged on the same {results['n_nonmembers'].max():,} "
        "non-members and as many members. Offline LiRA is one-sided."
    )


def table(results: pd.DataFrame, references: int) -> Drawing:
    def cell(rows: pd.DataFrame) -> str:
        both = f"{mean(rows['auroc'])} / {mean(rows['tpr_at_0.01'].astype(float))}"
        return marked(both, rows) if len(rows) else MISSING

    paradigms = results.groupby("paradigm", sort=False)
    sections = {
        "The paper's": in_suite("grid"),
        "No reference model": [a for a in in_suite("channels") if a.in_attack_command],
        "Calibrated": in_suite("calibrated"),
    }
    blocks = [
        Block(
            heading,
            [
                [attack.label, *(cell(own[own["attack"] == attack.name]) for _, own in paradigms)]
                for attack in attacks
            ],
        )
        for heading, attacks in sections.items()
    ]
    header = ["Attack", *map(style.label, results["paradigm"].unique())]
    content = Table(f"AUROC / TPR at 1% FPR. {style.scope(results)}.", header, blocks)
    return table_drawing(content, results.drop(columns="curve"), _method(results, references))


def _looks() -> dict[str, dict[str, Any]]:
    """The forms of one attack share a colour. Their labels are alike up to ", on"."""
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
    looks = _looks()
    shown = results[results["attack"].isin(list(looks))]
    data = shown[["dataset", "paradigm", "size", "n_train", "seed", "attack"]].assign(
        fpr=[CURVE_FPRS] * len(shown), tpr=shown["curve"]
    )
    data = data.explode(["fpr", "tpr"]).astype({"fpr": float, "tpr": float}).dropna()
    paradigms, least = data.groupby("paradigm", sort=False), data["fpr"].min()
    drawn = Figure(figsize=(max(6.5, 0.5 + 2.1 * len(paradigms)), 3.1), layout="constrained")
    panels = drawn.subplots(1, len(paradigms), sharey=True, squeeze=False)[0]
    for axes, (paradigm, own) in zip(panels, paradigms, strict=True):
        for attack, rows in own.groupby("attack"):
            curve = rows.groupby("fpr")["tpr"].mean().replace(0, np.nan)
            axes.loglog(curve.index, curve, lw=1, **looks[str(attack)])
        axes.plot([least, 1], [least, 1], **style.REFERENCE)
        axes.set(title=style.label(paradigm), xlabel="False-positive rate", ylim=(least / 2, 1.1))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    panels[0].set_ylabel("True-positive rate")
    handles = [
        Line2D([], [], lw=1, **look) for name, look in looks.items() if name in set(data["attack"])
    ]
    style.legend(drawn, handles, columns=4)
    datasets = ", ".join(map(style.title, results["dataset"].unique()))
    note = f"Mean over {style.seeds(results)}: {datasets}; {style.scope(results).lower()}."
    notes = [note, _method(results, references), "Grey line: chance.", *control_notes(results)]
    return Drawing(drawn, data, notes)
