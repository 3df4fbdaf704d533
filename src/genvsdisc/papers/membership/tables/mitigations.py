"""Tables 17, 18 and 20: leakage under clipping, a temperature, or a budget of queries."""

from collections.abc import Callable

import pandas as pd

from genvsdisc.errors import UserError
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import mark_if_weak, mean, mean_std, table_drawing
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table

ATTACK_LABELS = list(style.GRID_ATTACKS.values())


def _blocks(
    results: pd.DataFrame, column: str, cells: Callable[[pd.DataFrame, pd.DataFrame], list[str]]
) -> list[Block]:
    """A block for each paradigm, data set and size, with a row for each level of `column`.
    `cells` makes that row from the results at its level, and those of its whole block."""
    blocks = []
    for paradigm, models in results.groupby("paradigm", sort=False):
        for (dataset, *_), part in models.groupby(["dataset", "size", "n_train"], sort=False):
            heading = [
                style.label(paradigm),
                style.title(dataset),
                style.size_and_rows(part).lower(),
            ]
            rows = [[f"{level:g}", *cells(runs, part)] for level, runs in part.groupby(column)]
            blocks.append(Block("; ".join(heading), rows))
    return blocks


def _aurocs(rows: pd.DataFrame, cell: Callable[[pd.Series], str] = mean) -> list[str]:
    return [cell(rows.loc[rows["attack"] == name, "auroc"]) for name in style.GRID_ATTACKS]


def _f1(rows: pd.DataFrame) -> str:
    return mark_if_weak(mean(rows["f1"]), rows)


def _fill_unmitigated(results: pd.DataFrame, column: str, unmitigated: float) -> pd.DataFrame:
    """Results with no mitigation have no value in its column, so this gives them one."""
    values = results[column].fillna(unmitigated) if column in results else unmitigated
    return results.assign(**{column: values})


def table17(results: pd.DataFrame) -> Drawing:
    def row(runs: pd.DataFrame, block: pd.DataFrame) -> list[str]:
        unclipped = block[(block["clip"] == 0) & (block["attack"] == "gbm_logits")]
        return [*_aurocs(runs), mean(unclipped["auroc"]), _f1(runs)]

    results = _fill_unmitigated(results, "clip", 0)
    header = ["Clip", *ATTACK_LABELS, "GBM-logits, unclipped", "F1"]
    table = Table(
        "AUROC and weighted F1 when logits are clipped.", header, _blocks(results, "clip", row)
    )
    return table_drawing(
        table,
        results,
        "A clip of 0.01 cuts at the 1st and 99th percentiles of the pooled logits.",
        "GBM-logits sees what a clipping API would return. The paper's attack sees the unclipped "
        "logits, and is in the column marked unclipped.",
    )


def table18(results: pd.DataFrame) -> Drawing:
    results = _fill_unmitigated(results, "temperature", 1)
    blocks = _blocks(results, "temperature", lambda runs, _: [*_aurocs(runs), _f1(runs)])
    caption = "AUROC and weighted F1 when logits are divided by a temperature."
    return table_drawing(Table(caption, ["Temperature", *ATTACK_LABELS, "F1"], blocks), results)


def table20(results: pd.DataFrame) -> Drawing:
    def row(runs: pd.DataFrame, block: pd.DataFrame) -> list[str]:
        return [
            f"{runs['rows_attacked'].max():,}",
            *_aurocs(runs, lambda values: mean_std(values, 3)),
        ]

    if results.empty:
        raise UserError(
            "No budget of queries is enough to score the 4 rows that an attack needs. "
            "Raise studies.queries, or lower noise_draws."
        )
    blocks = _blocks(results, "queries", row)
    return table_drawing(
        Table(
            "AUROC at an equal budget of forward passes.",
            ["Passes", "Rows", *ATTACK_LABELS],
            blocks,
        ),
        results,
        "Rows: how many can be scored within the budget, of which up to half are members. A row "
        "costs one pass, or one per class where the logits are likelihoods. For DIFF that is "
        "multiplied by the number of noise draws.",
    )
