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
            name = "" if rows else style.title(dataset)  # only the first row names the data set
            rows.append([name, split["split"], *numbers, shares])
        blocks.append(Block("", rows))
    header = ["Data set", "Split", "Rows", "Classes", "Mean tokens", "Class shares (%)"]
    notes = [
        f"Tokens are counted with {tokenizer}, before truncation, and include two special tokens.",
        "Class shares are in the order of the labels, from 0.",
        "The paper's Test column is the validation split wherever there is one.",
    ]
    return Drawing(Table("The data sets, by published split.", header, blocks), results, notes)
