"""Tables 17, 18 and 20: the same logits, attacked under a mitigation or a budget."""

from collections.abc import Callable

import pandas as pd

from genvsdisc.errors import UserError
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import marked, mean, mean_std, table_drawing
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table

ATTACK_LABELS = list(style.GRID_ATTACKS.values())


def _blocks(
    results: pd.DataFrame, level: str, row: Callable[[pd.DataFrame, pd.DataFrame], list[str]]
) -> list[Block]:
    """`row` gets the rows of one level, and those of its whole block."""
    return [
        Block(
            f"{style.label(paradigm)}; {style.title(dataset)}; {style.scope(part).lower()}",
            [[f"{value:g}", *row(own, part)] for value, own in part.groupby(level)],
        )
        for paradigm, models in results.groupby("paradigm", sort=False)
        for (dataset, *_), part in models.groupby(["dataset", "size", "n_train"], sort=False)
    ]


def _aurocs(rows: pd.DataFrame, cell: Callable[[pd.Series], str] = mean) -> list[str]:
    return [cell(rows.loc[rows["attack"] == name, "auroc"]) for name in style.GRID_ATTACKS]


def _f1(rows: pd.DataFrame) -> str:
    return marked(mean(rows["f1"]), rows)


def _with(results: pd.DataFrame, level: str, plain: float) -> pd.DataFrame:
    """An unmitigated row has no value for the level."""
    return results.assign(**{level: results[level].fillna(plain) if level in results else plain})


def table17(results: pd.DataFrame) -> Drawing:
    def row(own: pd.DataFrame, block: pd.DataFrame) -> list[str]:
        unclipped = block[(block["clip"] == 0) & (block["attack"] == "gbm_logits")]
        return [*_aurocs(own), mean(unclipped["auroc"]), _f1(own)]

    results = _with(results, "clip", 0)
    header = ["Clip", *ATTACK_LABELS, "GBM-logits, unclipped", "F1"]
    table = Table(
        "AUROC and weighted F1 when logits are clipped.", header, _blocks(results, "clip", row)
    )
    return table_drawing(
        table,
        results,
        "A clip of 0.01 is at the 1st and 99th percentiles of the pooled logits.",
        "GBM-logits sees what a clipping API would return. The paper's attack sees the unclipped "
        "logits, as in the column that says so.",
    )


def table18(results: pd.DataFrame) -> Drawing:
    results = _with(results, "temperature", 1)
    blocks = _blocks(results, "temperature", lambda own, _: [*_aurocs(own), _f1(own)])
    caption = "AUROC and weighted F1 when logits are divided by a temperature."
    return table_drawing(Table(caption, ["Temperature", *ATTACK_LABELS, "F1"], blocks), results)


def table20(results: pd.DataFrame) -> Drawing:
    def row(own: pd.DataFrame, block: pd.DataFrame) -> list[str]:
        return [
            f"{own['rows_attacked'].max():,}",
            *_aurocs(own, lambda values: mean_std(values, 3)),
        ]

    if results.empty:
        raise UserError("No budget buys 4 rows. Raise studies.queries, or lower noise_draws.")
    blocks = _blocks(results, "queries", row)
    return table_drawing(
        Table(
            "AUROC at an equal budget of forward passes.",
            ["Passes", "Rows", *ATTACK_LABELS],
            blocks,
        ),
        results,
        "Rows: what the budget buys, up to half members. A row costs one pass, or one per class "
        "where the logits are likelihoods, times the noise draws for DIFF.",
    )
