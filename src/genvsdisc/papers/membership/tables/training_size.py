"""Tables 15, 16, 19 and 21: leakage against the number of training rows."""

from collections.abc import Callable

import pandas as pd

from genvsdisc.metrics.controls import MODEL
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import embolden, marked, mean, mean_std, table_drawing, weak_share
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table


def _across(rows: pd.DataFrame, cell: Callable[[pd.DataFrame], str]) -> list[str]:
    return [cell(part) for _, part in rows.groupby("n_train", sort=False)]


def _attack_rows(part: pd.DataFrame, cell: Callable[[pd.DataFrame], str]) -> list[list[str]]:
    attacks = part.groupby("attack", sort=False)
    return [[style.GRID_ATTACKS[str(name)], *_across(own, cell)] for name, own in attacks]


def _utility_rows(part: pd.DataFrame) -> list[list[str]]:
    models = part.drop_duplicates(MODEL)
    return [
        ["Accuracy", *_across(models, lambda own: mean_std(own["accuracy"]))],
        ["Not above majority class", *_across(models, weak_share)],
    ]


def _header(results: pd.DataFrame) -> list[str]:
    return ["Attack", *map(style.rows, results["n_train"].unique())]


def by_attack(results: pd.DataFrame) -> Drawing:
    """Tables 15 and 16. The paper names no paradigm, so they are pooled; the CSV has each."""
    blocks = []
    for size, part in results.groupby("size", sort=False):
        rows = _attack_rows(part, lambda own: mean_std(own["auroc"]))
        for column in range(1, len(rows[0])):
            embolden([(row, column) for row in rows], highest=True)
        blocks += [Block(style.models(size), rows), Block("The classifiers", _utility_rows(part))]
    caption = "Membership inference AUROC by number of training rows"
    if "fixed_epochs" in results:
        caption += f", after {results['fixed_epochs'].iloc[0]} epochs with no early stopping"
    pooled = f"Pooled over {', '.join(map(style.label, results['paradigm'].unique()))}."
    table = Table(f"{caption}.", _header(results), blocks)
    return table_drawing(table, results, pooled, "Bold: the highest in each column.")


def table19(results: pd.DataFrame) -> Drawing:
    blocks = [
        Block(
            f"{style.label(paradigm)}, {style.models(size).lower()}",
            _attack_rows(part, lambda own: mean(own["tpr_at_0.1"])) + _utility_rows(part),
        )
        for (size, paradigm), part in results.groupby(["size", "paradigm"], sort=False)
    ]
    caption = "True-positive rate at a false-positive rate of 0.1, by number of training rows."
    return table_drawing(Table(caption, _header(results), blocks), results, "Chance is 0.1.")


def table21(results: pd.DataFrame) -> Drawing:
    results = results[results["attack"] == "gbm_logits"]
    blocks = []
    for size, part in results.groupby("size", sort=False):
        rows = []
        for n_train, models in part.groupby("n_train", sort=False):
            each = [own for _, own in models.groupby("paradigm", sort=False)]
            leakage = [mean_std(own["auroc"], 3) for own in each]
            accuracy = [marked(mean(own["accuracy"]), own) for own in each]
            rows.append([style.rows(n_train), *leakage, *accuracy])
        blocks.append(Block(style.models(size), rows))
    names = [style.label(paradigm) for paradigm in results["paradigm"].unique()]
    header = ["Training rows", *(f"{n} {v}" for v in ("AUROC", "accuracy") for n in names)]
    caption = "GBM-logits AUROC after fine-tuning. DISC starts from BERT, and AR from GPT-2."
    return table_drawing(Table(caption, header, blocks), results)
