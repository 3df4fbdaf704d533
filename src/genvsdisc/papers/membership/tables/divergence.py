"""Table 3: how far members' likelihoods lie from non-members'."""

import pandas as pd

from genvsdisc.plotting import style
from genvsdisc.plotting.cells import mean
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table

SCORES = {"marginal": "P(X)", "joint": "P(X, Y)"}


def table3(results: pd.DataFrame) -> Drawing:
    names = sorted(results["paradigm"].unique(), key=lambda name: name != "par")
    columns = [(name, score) for name in names for score in SCORES]
    blocks = []
    for _, part in results.groupby(["size", "n_train"], sort=False):
        rows = []
        for dataset, models in part.groupby("dataset", sort=False):
            each = map(models.groupby(["paradigm", "score"]).get_group, columns)
            cells = [f"{mean(own['jsd'])} ({mean(own['jsd_nonmember_halves'])})" for own in each]
            rows.append([style.title(dataset), *cells])
        blocks.append(Block(style.scope(part), rows))
    header = ["Data set", *(f"{style.label(name)} {SCORES[score]}" for name, score in columns)]
    caption = "Jensen-Shannon divergence, in bits, of members' log-likelihoods from non-members'."
    first = results.iloc[0]
    notes = [
        "In brackets: the same between two halves of the non-members, a guide to the noise.",
        "With fewer members than such a half, the noise is larger.",
        f"Histograms of the {first['likelihood']} over tokens, with {first['bins']} shared bins.",
        f"Mean over {style.seeds(results)}.",
    ]
    return Drawing(Table(caption, header, blocks), results, notes)
