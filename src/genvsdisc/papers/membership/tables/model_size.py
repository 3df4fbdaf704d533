"""Tables 9 to 14: leakage through logits against the size of the model."""

import pandas as pd

from genvsdisc.plotting import style
from genvsdisc.plotting.cells import mark_if_weak, mean, table_drawing
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table


def _gbm_rows(results: pd.DataFrame) -> pd.DataFrame:
    return results[results["attack"] == "gbm_logits"]


def _paradigms(results: pd.DataFrame) -> list[str]:
    """The paradigms with `ar` first, as in the paper."""
    return sorted(results["paradigm"].unique(), key=lambda name: name != "ar")


def _auroc_cell(models: pd.DataFrame) -> str:
    return mark_if_weak(mean(models["auroc"]), models)


def _parameters(models: pd.DataFrame, paradigm: str) -> str:
    return style.short_count(models.loc[models["paradigm"] == paradigm, "parameters"].mean())


def _size_notes(results: pd.DataFrame, names: list[str]) -> list[str]:
    notes = [f"Parameter counts are those of {style.label(names[0])}."]
    if {"gpt2_large", "gpt2_xl"} & set(results["size"]):
        notes.append("At the GPT-2 Large and XL sizes, DISC has the GPT-2 backbone too.")
    return notes


def table9(results: pd.DataFrame) -> Drawing:
    results, names = _gbm_rows(results), _paradigms(results)
    has_gap = {"ar", "disc"} <= set(names)  # the gap is AR's AUROC minus DISC's
    rows = []
    for size, models in results.groupby("size", sort=False):
        cells = [_auroc_cell(models[models["paradigm"] == name]) for name in names]
        if has_gap:
            means = models.groupby("paradigm")["auroc"].mean()
            cells.append(f"{means['ar'] - means['disc']:+.2f}")
        rows.append([style.size(size), _parameters(models, names[0]), *cells])
    header = ["Size", "Parameters", *map(style.label, names)]
    if has_gap:
        header.append("Gap")
    sizes = " and ".join(map(style.rows, results["n_train"].unique()))
    table = Table(f"GBM-logits AUROC by model size, on {sizes} rows.", header, [Block("", rows)])
    return table_drawing(table, results, *_size_notes(results, names))


def one_dataset(results: pd.DataFrame) -> Drawing:
    """Tables 10 to 14."""
    results, names = _gbm_rows(results), _paradigms(results)
    datasets, blocks = results.groupby("dataset", sort=False), []
    for dataset, part in datasets:
        for name in names:
            rows = []
            for n_train, models in part[part["paradigm"] == name].groupby("n_train", sort=False):
                cells = [_auroc_cell(runs) for _, runs in models.groupby("size", sort=False)]
                rows.append([style.rows(n_train), *cells])
            prefix = f"{style.title(dataset)}: " if len(datasets) > 1 else ""
            blocks.append(Block(prefix + style.label(name), rows))
    header = ["Training rows"]
    for size, models in results.groupby("size", sort=False):
        header.append(f"{style.size(size)} ({_parameters(models, names[0])})")
    titles = ", ".join(map(style.title, results["dataset"].unique()))
    table = Table(f"GBM-logits AUROC for {titles}, by model size.", header, blocks)
    return table_drawing(table, results, *_size_notes(results, names))
