"""Privacy against robustness, on the same styled checkpoints."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from genvsdisc.metrics.controls import control_notes, model_keys
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.papers.shortcut.results import models_of
from genvsdisc.papers.shortcut.tables.rewrites import STYLES
from genvsdisc.plotting import style
from genvsdisc.plotting.curves import HOLLOW, MARKER, legend_handles, paths
from genvsdisc.plotting.drawing import Drawing

BY_GROUP = "auroc_style="


def figure(results: pd.DataFrame) -> Drawing:
    keys = model_keys(results)
    groups = models_of(results[results["attack"].isna()])[[*keys, "worst_group_accuracy"]]
    attacks = results[(results["attack"] == "gbm_logits") & results["paradigm"].isin(PARADIGMS)]
    models = attacks.dropna(axis=1, how="all").merge(groups, on=keys)
    models = models.astype({"beats_majority": bool})
    highest = models["correlation"].max()
    columns = [name for name in models if name.startswith(BY_GROUP)]
    drawn = Figure(figsize=(8, 3.4), layout="constrained")
    left, right = drawn.subplots(1, 2, sharey=True)
    key = paths(left, models, "worst_group_accuracy", "correlation")
    paradigms = models.groupby("paradigm", sort=False)
    for index, (paradigm, own) in enumerate(paradigms):
        look = style.LOOKS[str(paradigm)]
        strongest = own.loc[own["correlation"] == highest, columns].astype(float)
        x = np.arange(len(columns)) + 0.6 * ((index + 0.5) / len(paradigms) - 0.5)
        spread = strongest.std().fillna(0)
        right.errorbar(x, strongest.mean(), spread, fmt=look.marker, c=look.colour, lw=1, **MARKER)
    pairs = (name.removeprefix(BY_GROUP).split("/") for name in columns)
    right.set_xticks(
        range(len(columns)), [f"{STYLES[s]}\nlabel {y}" for s, y in pairs], fontsize=6.5
    )
    right.set_title(f"Leakage by group, at {style.split(highest)}")
    left.set(title="Leakage against robustness", xlabel="Worst-group accuracy", ylabel="AUROC")
    right.axhline(0.5, **style.REFERENCE)
    drawn.legend(handles=key, loc="outside right center", title="Styles")
    datasets = ", ".join(map(style.title, models["dataset"].unique()))
    style.legend(drawn, legend_handles(models), f"{datasets}; {style.scope(models).lower()}")
    note = (
        f"GBM-logits AUROC against non-members styled as the members are. Means over "
        f"{style.seeds(models)}; bars are 1 standard deviation. Upper left is worse. The rare "
        "groups are Shakespearean with the higher label and Gen-Z with the lower; they have few "
        f"non-members. {HOLLOW}"
    )
    return Drawing(drawn, models, [note, *control_notes(models)])
