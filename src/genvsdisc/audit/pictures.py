"""An audit's pictures: leakage and the worst group against utility, and the ROC curves."""

import base64
import io
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from genvsdisc.audit.candidates import MODELS, is_own_model
from genvsdisc.audit.summary import Summary
from genvsdisc.metrics.roc import CURVE_FPRS
from genvsdisc.plotting import style


def _embedded(figure: Figure) -> str:
    figure.savefig(file := io.BytesIO(), format="png", dpi=130)
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def _mark(name: object) -> dict[str, Any]:
    look = MODELS[str(name)].look
    return {"color": look.colour, "marker": look.marker, "markersize": 8}


def _label(row: pd.Series, choice: str | None) -> str:
    return str(row["title"]) + (" (recommended)" if row.name == choice else "")


def tradeoff(models: pd.DataFrame, choice: str | None) -> str:
    figure = Figure(figsize=(7.2, 3.9), layout="constrained")
    axes = figure.subplots()
    for name, row in models.iterrows():
        mark = _mark(name)
        x, y = row["judged_f1"], row["probabilities"]
        error = [[y - row["probabilities_low"]], [row["probabilities_high"] - y]]
        if not is_own_model(str(name)):
            x += 0.004  # or it would hide its model's other scoring
        axes.errorbar(x, y, error, linestyle="", label=_label(row, choice), **mark)
        if row["logits"] > row["probabilities_high"]:
            axes.plot([x, x], [y, row["logits"]], ":", color=mark["color"], linewidth=0.8)
            axes.plot(x, row["logits"], markerfacecolor="white", **mark)
    axes.axhline(0.5, **style.REFERENCE)
    axes.set(xlabel="Weighted F1 (further right is better)", ylabel="AUROC (lower leaks less)")
    axes.set_ylim(min(0.45, models["probabilities_low"].min()), 1.02)
    axes.set_xlim(
        max(0, models["judged_f1"].min() - 0.04), min(1.01, models["judged_f1"].max() + 0.04)
    )
    figure.legend(loc="outside right upper")
    return _embedded(figure)


def fairness(models: pd.DataFrame, choice: str | None) -> str | None:
    judged = models[models["worst_group_accuracy"].notna() & models.index.map(is_own_model)]
    if judged.empty:
        return None
    figure = Figure(figsize=(7.2, 3.9), layout="constrained")
    axes = figure.subplots()
    for name, row in judged.iterrows():
        x, y = row["judged_accuracy"], row["worst_group_accuracy"]
        error = np.clip([[y - row["worst_group_low"]], [row["worst_group_high"] - y]], 0, 1)
        axes.errorbar(x, y, error, linestyle="", label=_label(row, choice), **_mark(name))
    axes.set(xlabel="Accuracy on all rows", ylabel="Accuracy in the worst group", ylim=(0, 1))
    figure.legend(loc="outside right upper")
    return _embedded(figure)


def curves(summary: Summary) -> str | None:
    """Of the attack in each model's finding, with the first seed."""
    if (others := next(iter(summary.firsts.values())).report["n_nonmembers"]) < 20:
        return None
    least = max(CURVE_FPRS[0], 1 / others)
    exposures = {"probabilities": "From probabilities", "logits": "From logits"}
    if summary.models["logits"].isna().any():
        del exposures["logits"]
    figure = Figure(figsize=(2.4 + 2.6 * len(exposures), 3.1), layout="constrained")
    panels = figure.subplots(1, len(exposures), sharey=True, squeeze=False)[0]
    for axes, (exposure, title) in zip(panels, exposures.items(), strict=True):
        for name, one in summary.firsts.items():
            rates = np.array(one.report["leakage"][exposure]["curve"], dtype=float)
            look = MODELS[name].look
            axes.plot(CURVE_FPRS, rates, color=look.colour, linestyle=look.line, label=one.title)
        axes.plot([least, 1], [least, 1], **style.REFERENCE)
        axes.set(xscale="log", yscale="log", xlim=(least, 1), ylim=(least, 1.05), title=title)
        axes.set_xlabel("Other texts wrongly flagged")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
            axis.set_minor_formatter(NullFormatter())
    panels[0].set_ylabel("Training rows found")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right upper")
    return _embedded(figure)
