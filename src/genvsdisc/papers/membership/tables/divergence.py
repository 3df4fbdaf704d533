"""Table 3: how far members' likelihoods lie from non-members'."""

import pandas as pd

from genvsdisc.metrics.controls import accuracy_note
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import mean
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table

SCORES = {"marginal": "P(X)", "joint": "P(X, Y)"}


def table3(results: pd.DataFrame) -> Drawing:
    names = sorted(results["paradigm"].unique(), key=lambda name: name != "par")  # P-AR first
    columns = [(name, score) for name in names for score in SCORES]
    blocks = []
    for _, part in results.groupby(["size", "n_train"], sort=False):
        rows = []
        for dataset, models in part.groupby("dataset", sort=False):
            groups, cells = models.groupby(["paradigm", "score"]), []
            for column in columns:
                runs = groups.get_group(column)
                cells.append(f"{mean(runs['jsd'])} ({mean(runs['jsd_nonmember_halves'])})")
            rows.append([style.title(dataset), *cells])
        blocks.append(Block(style.size_and_rows(part), rows))
    header = ["Data set", *(f"{style.label(name)} {SCORES[score]}" for name, score in columns)]
    caption = "Jensen-Shannon divergence, in bits, of members' log-likelihoods from non-members'."
    first = results.iloc[0]
    notes = [
        "In brackets: the divergence between two halves of the non-members, which is only noise.",
        "The noise is larger when there are fewer members than such a half.",
        f"A text's log-likelihood is the {first['likelihood']} over its tokens. The histograms "
        f"share {first['bins']} bins.",
        f"Mean over {style.seeds(results)}.",
        accuracy_note(results),
    ]
    return Drawing(Table(caption, header, blocks), results, notes)
