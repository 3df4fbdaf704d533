"""Figures 2 and 5 to 27: leakage by training size, by class and by model size."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.lines import Line2D

from genvsdisc.metrics.controls import accuracy_note, control_notes
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import count_weak
from genvsdisc.plotting.curves import MARKER, legend_handles, reading_notes
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.facets import Panel, faceted
from genvsdisc.plotting.table import Block, Table

GBM_PANELS = (
    Panel("Attack on logits", "gbm_logits"),
    Panel("Attack on probabilities", "gbm_probs"),
    Panel("Classifier", "gbm_logits", ("accuracy",)),
)
GBM_NOTE = (
    "The attack is a cross-fitted gradient-boosted model (GBM). Accuracy is on the non-members. "
    "Grey line: chance, or always answering the majority class."
)


def _drawing(
    results: pd.DataFrame,
    panels: Sequence[Panel],
    note: str,
    *,
    along: str = "n_train",
    handles: list[Line2D] | None = None,
    summary: Table | None = None,
) -> Drawing:
    results = results[results["attack"].isin([panel.attack for panel in panels])]
    figure = faceted(results, panels, handles or legend_handles(results), along)
    notes = [note, *reading_notes(results)]
    if all(panel.unit == "AUROC" for panel in panels):
        notes.append(accuracy_note(results))
    return Drawing(figure, results, [*notes, *control_notes(results)], summary)


def figure2(results: pd.DataFrame) -> Drawing:
    rows = []
    for paradigm, models in results.groupby("paradigm", sort=False):
        auroc = models.groupby("attack")["auroc"].mean()
        values = (auroc["gbm_logits"], auroc["gbm_probs"], models["accuracy"].mean())
        rows.append([style.label(paradigm), *(f"{x:.3f}" for x in values), count_weak(models)])
    header = ["", "AUROC, logits", "AUROC, probabilities", "Accuracy", "Did not learn"]
    summary = Table("Figure 2. Means over all of its models.", header, [Block("", rows)])
    return _drawing(results, GBM_PANELS, GBM_NOTE, summary=summary)


def figure9(results: pd.DataFrame) -> Drawing:
    return _drawing(results, GBM_PANELS, GBM_NOTE, along="size")


def one_attack(results: pd.DataFrame, attack: str) -> Drawing:
    """Figures 10 to 27."""
    return _drawing(results, [Panel(style.GRID_ATTACKS[attack], attack)], "Grey line: chance.")


def by_class(results: pd.DataFrame) -> Drawing:
    """Figures 5 to 8. The paper names no attack, so we show a learned and a threshold attack."""
    values = ("auroc_majority", "auroc_minority")
    panels = [Panel(style.GRID_ATTACKS[name], name, values) for name in ("gbm_logits", "log_loss")]
    handles = []
    for paradigm in results["paradigm"].unique():
        look = style.LOOKS[paradigm]
        for kind, line, marker in (("majority", "-", look.marker), ("minority", "--", "X")):
            label = f"{look.label}, {kind} class"
            handles.append(
                Line2D([], [], c=look.colour, ls=line, marker=marker, label=label, **MARKER)
            )
    classes = "; ".join(
        f"{row.majority_class} and {row.minority_class} in {style.title(row.dataset)}"
        for row in results.drop_duplicates("dataset").itertuples()
    )
    note = (
        f"AUROC among the rows of the commonest and of the rarest training label: {classes}. "
        "A point is missing where the class has no member. Grey line: chance."
    )
    return _drawing(results, panels, note, handles=handles)
