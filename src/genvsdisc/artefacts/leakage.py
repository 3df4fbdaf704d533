"""Figure 2: leakage through logits and through probabilities, by training size, and accuracy."""

import math

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from genvsdisc.artefacts import style
from genvsdisc.artefacts.controls import control_notes, flagged
from genvsdisc.artefacts.curves import curves, legend_handles, reading_notes
from genvsdisc.artefacts.drawing import Drawing
from genvsdisc.artefacts.table import Block, Table

# attack, column, title
PANELS = (
    ("gbm_logits", "auroc", "Attack on logits"),
    ("gbm_probs", "auroc", "Attack on probabilities"),
    ("gbm_logits", "accuracy", "Classifier"),
)
MAX_COLUMNS = 5


def figure2(results: pd.DataFrame) -> Drawing:
    results = results[results["attack"].isin(["gbm_logits", "gbm_probs"])]
    facets = list(results.groupby(["dataset", "size"], sort=False))
    names = [f"{style.title(str(dataset))}, {size}" for (dataset, size), _ in facets]
    if len(facets) == 1:  # side by side, where the paper stacks them for each data set
        figure = Figure(figsize=(7.5, 2.7), layout="constrained")
        for axes, panel in zip(figure.subplots(1, 3), PANELS, strict=True):
            _panel(axes, facets[0][1], results, *panel[:2])
            axes.set(title=panel[2], ylabel=_unit(panel[1]), xlabel="Training rows")
        heading = names[0]
    else:
        bands = math.ceil(len(facets) / MAX_COLUMNS)
        columns = math.ceil(len(facets) / bands)
        size = (max(6, 0.8 + 1.8 * columns), 0.4 + 5.2 * bands)
        figure = Figure(figsize=size, layout="constrained")
        for index, (_, facet) in enumerate(facets):
            band, column = divmod(index, columns)
            for row, (attack, value, title) in enumerate(PANELS):
                axes = figure.add_subplot(
                    3 * bands, columns, (3 * band + row) * columns + column + 1
                )
                _panel(axes, facet, results, attack, value)
                axes.set_title(names[index].replace(", ", "\n") if row == 0 else "")
                axes.set_ylabel(f"{title}\n{_unit(value)}" if column == 0 else "")
                axes.set_xlabel("Training rows" if row == 2 else "")
                axes.tick_params(labelleft=column == 0, labelbottom=row == 2)
        heading = None
    handles = legend_handles(results)
    figure.legend(
        handles=handles,
        loc="outside upper center",
        ncols=len(handles),
        handlelength=3.2,
        title=heading,
    )
    notes = [
        "Membership inference by a cross-fitted GBM; accuracy on the non-members.",
        "Grey line: chance, or always answering the majority class.",
        *reading_notes(results),
        *control_notes(results),
    ]
    return Drawing(figure, results, notes, _summary(results))


def _unit(value: str) -> str:
    return "AUROC" if value == "auroc" else "Accuracy"


def _panel(
    axes: Axes, facet: pd.DataFrame, everything: pd.DataFrame, attack: str, value: str
) -> None:
    """Limits come from `everything`, so that panels can be compared by eye."""
    curves(axes, facet[facet["attack"] == attack], value)
    if value == "auroc":
        axes.axhline(0.5, **style.REFERENCE)
        axes.set_ylim(min(0.44, everything["auroc"].min() - 0.03), 1.02)
    else:
        axes.axhline(facet["majority_accuracy"].iloc[0], **style.REFERENCE)
        shown = everything[["accuracy", "majority_accuracy"]].to_numpy()
        axes.set_ylim(max(-0.02, shown.min() - 0.04), min(1.02, shown.max() + 0.04))


def _summary(results: pd.DataFrame) -> Table:
    rows = []
    for paradigm, own in results.groupby("paradigm", sort=False):
        auroc, models = own.groupby("attack")["auroc"].mean(), own[own["attack"] == "gbm_logits"]
        values = (auroc["gbm_logits"], auroc["gbm_probs"], models["accuracy"].mean())
        weak = f"{flagged(models).sum()} of {len(models)}"
        rows.append([style.LOOKS[str(paradigm)].label, *(f"{x:.3f}" for x in values), weak])
    header = ["", "AUROC, logits", "AUROC, probabilities", "Accuracy", "Not above majority"]
    return Table("Figure 2. Means over all of its models.", header, [Block("", rows)])
