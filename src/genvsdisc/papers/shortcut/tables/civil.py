"""Table 4: CivilComments."""

import pandas as pd

from genvsdisc.papers.shortcut.results import cell, mark_notes, models_of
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
    models = models_of(results)
    blocks = [
        Block(
            f"{FAMILIES[family]}; {style.training(n_train)}",
            [
                [style.label(paradigm)]
                + [cell(own, VALUES) for _, own in line.groupby("size", sort=False)]
                for paradigm, line in part.groupby("paradigm", sort=False)
            ],
        )
        for (family, n_train), part in models.groupby(["groups", "n_train"], sort=False)
    ]
    header = ["Model", *map(style.size, models["size"].unique())]
    counts = results.drop_duplicates(["groups", "attribute", "label"])["count"]
    notes = [
        f"Mean over {style.seeds(models)}. A group is the toxic, or the other, test comments that "
        f"name an identity. Groups overlap, and the smallest has {counts[counts > 0].min():,.0f} "
        "rows. The CSV has each, with its count and interval.",
        *[f"{(counts == 0).sum()} empty groups are left out."] * bool((counts == 0).any()),
        *mark_notes(models),
    ]
    warnings = ["These are not the paper's identities."] * ("paper" not in set(models["groups"]))
    caption = "CivilComments: weighted F1 / accuracy / worst-group accuracy."
    return Drawing(Table(caption, header, blocks), results, notes, warnings=warnings)
