"""Table 4: overall and worst-group accuracy on CivilComments, or on other data with identities."""

from collections.abc import Mapping, Sequence

import pandas as pd

from genvsdisc.data.attributes import PRESENT
from genvsdisc.papers.shortcut.results import one_row_per_model
from genvsdisc.papers.shortcut.tables.cells import TUNED, accuracy_cell, change, mark_notes
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import MISSING, mean, mean_std
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table

FAMILIES = {
    "paper": "The paper's eight identities",
    "wilds": "WILDS's eight identities",
    "coarse": "Gender, race and religion",
}
VALUES = ("f1", "accuracy", "worst_group_accuracy")


def table4(results: pd.DataFrame) -> Drawing:
    models = one_row_per_model(results)
    blocks = []
    for (family, n_train), part in models.groupby(["groups", "n_train"], sort=False):
        rows = []
        for paradigm, sizes in part.groupby("paradigm", sort=False):
            cells = [accuracy_cell(runs, VALUES) for _, runs in sizes.groupby("size", sort=False)]
            rows.append([style.label(paradigm), *cells])
        blocks.append(Block(f"{FAMILIES[family]}; {style.training_rows(n_train)}", rows))
    header = ["Model", *map(style.size, models["size"].unique())]
    counts = results.drop_duplicates(["groups", "attribute", "label"])["count"]
    notes = [
        f"Mean over {style.seeds(models)}. Each identity gives two groups: the toxic and the "
        "non-toxic test comments that name it. Groups overlap, and the smallest has "
        f"{counts[counts > 0].min():,.0f} rows. The CSV has each, with its count and interval."
    ]
    if empty := (counts == 0).sum():
        notes.append(f"{empty} empty groups are left out.")
    notes += mark_notes(models)
    warnings = []
    if "paper" not in set(models["groups"]):
        warnings.append("These are not the paper's identities.")
    caption = "CivilComments: weighted F1 / accuracy / worst-group accuracy."
    return Drawing(Table(caption, header, blocks), results, notes, warnings=warnings)


def heading(part: pd.DataFrame) -> str:
    """Of one data set, and one of its families of groups."""
    dataset, family = part.iloc[0][["dataset", "groups"]]
    return style.title(dataset) + (f": {FAMILIES[family]}" if family in FAMILIES else "")


def _by_group(part: pd.DataFrame, classes: Sequence[str], paradigms: Sequence[str]) -> Block:
    """The rows of one size of model, on one family of groups."""
    models = one_row_per_model(part)
    own = [models[models["paradigm"] == name] for name in paradigms]
    rows = [
        ["All, as in training", f"{models['n_test'].iloc[0]:,}"]
        + [accuracy_cell(runs, ("accuracy",)) for runs in own],
    ]
    ar = models[models["paradigm"] == "ar"]
    for value, name in (
        ("worst_group_accuracy", "The worst group"),
        ("tuned_worst_group", "Tuned"),
    ):
        rows.append([name, "", *(mean_std(runs[value]) for runs in own)])
        gaps = [MISSING if runs.equals(ar) else change(runs, ar, value) for runs in own]
        rows.append([f"{name}, less AR's", "", *gaps])
    filled = part[part["count"] > 0]
    for _, group in filled.groupby(["attribute", "value", "label"], sort=False):
        attribute, value, label, count = group.iloc[0][["attribute", "value", "label", "count"]]
        name = attribute if value == PRESENT else f"{attribute}: {value}"
        cells = [mean(group.loc[group["paradigm"] == x, "group_accuracy"]) for x in paradigms]
        rows.append([f"{name}, {classes[int(label)]}", f"{count:,}", *cells])
    return Block(f"{heading(part)}; {style.size_and_rows(part).lower()}", rows)


def identities(results: pd.DataFrame, classes: Mapping[str, Sequence[str]]) -> Drawing:
    """`classes` has each data set's names for them."""
    paradigms, models = list(results["paradigm"].unique()), one_row_per_model(results)
    parts = results.groupby(["dataset", "groups", "size", "n_train"], sort=False)
    blocks = [_by_group(part, classes[part["dataset"].iloc[0]], paradigms) for _, part in parts]
    notes = [
        f"Mean over {style.seeds(models)}, all on the same rows. The worst group is each model's "
        "own. A group is the held-out rows of one identity and one class, so groups overlap.",
        "Rare groups may have further held-out rows, which the first line does not count.",
        "A difference is paired by seed and row, with its 95% interval.",
        TUNED,
        *mark_notes(models),
    ]
    header = ["Group", "Rows", *map(style.label, paradigms)]
    table = Table("Accuracy by identity and class.", header, blocks)
    return Drawing(table, results.drop(columns="shifted_accuracy"), notes)
