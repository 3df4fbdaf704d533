"""Tables 1 and 2, and the whole grid: attacks down the side, paradigms along the top."""

from collections.abc import Sequence

import pandas as pd

from genvsdisc.metrics.controls import MODEL_COLUMNS
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import count_weak, embolden, mean_std, table_drawing
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table


def table1(results: pd.DataFrame) -> Drawing:
    """The paper's table is for one model size and one training size, so each pair gets a block."""
    shown = ("max_prob", "entropy", "log_loss", "gbm_probs")
    others = [name for name in style.GRID_ATTACKS if name not in shown]
    blocks = []
    for _, part in results.groupby(["size", "n_train"], sort=False):
        rows = _auroc_rows(part, shown)
        for column in range(1, len(rows[0])):
            embolden([(row, column) for row in rows], highest=True)
        blocks += [
            Block(style.size_and_rows(part), rows),
            Block("Not in the paper's table", _auroc_rows(part, others)),
            Block("The classifiers", _utility_rows(part)),
        ]
    caption = "Membership inference AUROC by attack and paradigm."
    return _drawing(caption, blocks, results, "Bold: the highest of the paper's four attacks.")


def table2(results: pd.DataFrame) -> Drawing:
    """The paper names no training size here, so we average over them all."""
    shown = ("log_loss", "gbm_logits")
    results = results[results["attack"].isin(shown)]
    blocks = []
    for _, part in results.groupby("size", sort=False):
        rows = _auroc_rows(part, shown)
        for row in rows:
            embolden([(row, column) for column in range(1, len(row))], highest=False)
        blocks += [
            Block(style.size_and_rows(part), rows),
            Block("The classifiers", _utility_rows(part)),
        ]
    caption = "Membership inference AUROC with the label before the text (AR) or after it (P-AR)."
    notes = ["Bold: the lowest for each attack."]
    if "par_kpass" in set(results["paradigm"]):
        notes.append("P-AR-kpass is the P-AR model, scored once for each label.")
    return _drawing(caption, blocks, results, *notes)


def grid(results: pd.DataFrame) -> Drawing:
    """This table is not in the paper. Its CSV has every attack on every model."""
    blocks = [
        Block(
            style.size_and_rows(part),
            _auroc_rows(part, list(style.GRID_ATTACKS)) + _utility_rows(part),
        )
        for _, part in results.groupby("size", sort=False)
    ]
    return _drawing("The whole grid: AUROC and utility by size and paradigm.", blocks, results)


def _by_paradigm(rows: pd.DataFrame, value: str) -> list[str]:
    return [mean_std(values) for _, values in rows.groupby("paradigm", sort=False)[value]]


def _auroc_rows(part: pd.DataFrame, attacks: Sequence[str]) -> list[list[str]]:
    """A paradigm to which an attack does not apply gets a dash."""
    paradigms = [rows for _, rows in part.groupby("paradigm", sort=False)]
    return [
        [style.GRID_ATTACKS[name]]
        + [mean_std(rows.loc[rows["attack"] == name, "auroc"]) for rows in paradigms]
        for name in attacks
    ]


def _utility_rows(part: pd.DataFrame) -> list[list[str]]:
    models = part.drop_duplicates(MODEL_COLUMNS)
    weak = [count_weak(rows) for _, rows in models.groupby("paradigm", sort=False)]
    return [
        ["Accuracy", *_by_paradigm(models, "accuracy")],
        ["Weighted F1", *_by_paradigm(models, "f1")],
        ["Macro F1", *_by_paradigm(models, "macro_f1")],
        ["Did not learn", *weak],
    ]


def _drawing(caption: str, blocks: list[Block], results: pd.DataFrame, *notes: str) -> Drawing:
    header = ["Attack", *map(style.label, results["paradigm"].unique())]
    return table_drawing(Table(caption, header, blocks), results, *notes)
