"""Tables 9 to 14: leakage through logits against the size of the model."""

import pandas as pd

from genvsdisc.plotting import style
from genvsdisc.plotting.cells import marked, mean, table_drawing
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table


def _prepared(results: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The attack's rows, and the paradigms with `ar` first, as in the paper."""
    names = sorted(results["paradigm"].unique(), key=lambda name: name != "ar")
    return results[results["attack"] == "gbm_logits"], names


def _cell(models: pd.DataFrame) -> str:
    return marked(mean(models["auroc"]), models)


def _parameters(models: pd.DataFrame, paradigm: str) -> str:
    return style.count(models.loc[models["paradigm"] == paradigm, "parameters"].mean())


def _remarks(results: pd.DataFrame, names: list[str]) -> list[str]:
    causal = {"gpt2_large", "gpt2_xl"} & set(results["size"])
    same = ["At the GPT-2 Large and XL sizes, DISC has the GPT-2 backbone too."] * bool(causal)
    return [f"Parameter counts are those of {style.label(names[0])}.", *same]


def table9(results: pd.DataFrame) -> Drawing:
    results, names = _prepared(results)
    gap, rows = {"ar", "disc"} <= set(names), []
    for size, models in results.groupby("size", sort=False):
        cells = [_cell(models[models["paradigm"] == name]) for name in names]
        if gap:
            means = models.groupby("paradigm")["auroc"].mean()
            cells.append(f"{means['ar'] - means['disc']:+.2f}")
        rows.append([style.size(size), _parameters(models, names[0]), *cells])
    header = ["Size", "Parameters", *map(style.label, names), *["Gap"] * gap]
    sizes = " and ".join(map(style.rows, results["n_train"].unique()))
    table = Table(f"GBM-logits AUROC by model size, on {sizes} rows.", header, [Block("", rows)])
    return table_drawing(table, results, *_remarks(results, names))


def one_dataset(results: pd.DataFrame) -> Drawing:
    results, names = _prepared(results)
    datasets, blocks = results.groupby("dataset", sort=False), []
    for dataset, part in datasets:
        for name in names:
            rows = [
                [style.rows(n), *(_cell(own) for _, own in models.groupby("size", sort=False))]
                for n, models in part[part["paradigm"] == name].groupby("n_train", sort=False)
            ]
            prefix = f"{style.title(dataset)}: " * (len(datasets) > 1)
            blocks.append(Block(prefix + style.label(name), rows))
    sizes = results.groupby("size", sort=False)
    header = ["Training rows", *(f"{style.size(s)} ({_parameters(m, names[0])})" for s, m in sizes)]
    titles = ", ".join(map(style.title, results["dataset"].unique()))
    table = Table(f"GBM-logits AUROC for {titles}, by model size.", header, blocks)
    return table_drawing(table, results, *_remarks(results, names))
