"""Table 4: overall and worst-group accuracy on CivilComments."""

import pandas as pd

from genvsdisc.papers.shortcut.results import one_row_per_model
from genvsdisc.papers.shortcut.tables.cells import accuracy_cell, mark_notes
from genvsdisc.plotting import style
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
