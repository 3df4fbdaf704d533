"""A numerical check of Lemmas 3.1 and 3.2. It is not in the paper."""

import pandas as pd

from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table


def table(results: pd.DataFrame) -> Drawing:
    rows = [
        [
            f"Lemma {lemma}",
            f"{seeds['trials'].sum():,}",
            f"{seeds['counterexamples'].sum():,}",
            f"{seeds['mean_slack'].mean():.3f}",
        ]
        for lemma, seeds in results.groupby("lemma")
    ]
    header = ["", "Trials", "Counterexamples", "Mean slack"]
    note = (
        "A trial draws the members' and the non-members' distributions over at most 6 inputs and 4 "
        "classes, and computes each side exactly. The slack is that of the tightest inequality."
    )
    content = Table("Lemmas 3.1 and 3.2 on random distributions.", header, [Block("", rows)])
    return Drawing(content, results, [note])
