"""Table 7: the data sets as published."""

import pandas as pd

from genvsdisc.plotting import style
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table


def table7(results: pd.DataFrame, tokenizer: str) -> Drawing:
    blocks = []
    for dataset, splits in results.groupby("dataset", sort=False):
        rows: list[list[str]] = []
        for split in splits.to_dict("records"):
            shares = ", ".join(f"{100 * split[f'share_{k}']:.1f}" for k in range(split["classes"]))
            numbers = [f"{split['rows']:,}", str(split["classes"]), f"{split['mean_tokens']:.1f}"]
            rows.append(["" if rows else style.title(dataset), split["split"], *numbers, shares])
        blocks.append(Block("", rows))
    header = ["Data set", "Split", "Rows", "Classes", "Mean tokens", "Labels, from 0 (%)"]
    notes = [
        f"Tokens are those of {tokenizer}, uncut, with the two special ones.",
        "The paper's Test column is the validation split wherever there is one.",
    ]
    return Drawing(Table("The data sets, by published split.", header, blocks), results, notes)
