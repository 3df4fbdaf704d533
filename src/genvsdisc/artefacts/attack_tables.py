"""Tables 1 and 2, and the whole grid: attacks down the side, paradigms along the top."""

from collections.abc import Sequence

import pandas as pd

from genvsdisc.artefacts import style
from genvsdisc.artefacts.controls import MODEL, control_notes, flagged
from genvsdisc.artefacts.drawing import Drawing
from genvsdisc.artefacts.table import Block, Bold, Table


def table1(results: pd.DataFrame) -> Drawing:
    """Each size and training size has its own block, as the paper's is for one of each."""
    shown = ("max_prob", "entropy", "log_loss", "gbm_probs")
    blocks = []
    for _, part in results.groupby(["size", "n_train"], sort=False):
        rows = _auroc_rows(part, shown)
        for column in range(1, len(rows[0])):
            _embolden([(row, column) for row in rows], highest=True)
        blocks += [
            Block(_scope(part), rows),
            Block("Not in the paper's table", _auroc_rows(part, ("ground_truth", "gbm_logits"))),
            _utility(part),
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
            _embolden([(row, column) for column in range(1, len(row))], highest=False)
        blocks += [Block(_scope(part), rows), _utility(part)]
    caption = "Membership inference AUROC by where the label stands and what is exposed."
    return _drawing(caption, blocks, results, "Bold: the lowest for each attack.")


def grid(results: pd.DataFrame) -> Drawing:
    """Not in the paper. Its CSV has every attack on every model."""
    blocks = []
    for _, part in results.groupby("size", sort=False):
        rows = _auroc_rows(part, list(style.ATTACKS))
        blocks.append(Block(_scope(part), [*rows, _utility(part).rows[0]]))
    caption = "The whole grid. Membership inference AUROC, and accuracy, by size and paradigm."
    weak = flagged(results.drop_duplicates(MODEL))
    remark = f"{weak.sum():,} of {len(weak):,} classifiers have not beaten the majority class."
    return _drawing(caption, blocks, results, remark)


def _scope(part: pd.DataFrame) -> str:
    sizes = ", ".join("all" if size == "full" else size for size in part["n_train"].unique())
    return f"{part['size'].iloc[0].capitalize()} models; {sizes} rows"


def _cells(rows: pd.DataFrame, value: str) -> list[str]:
    return [
        f"{values.mean():.2f}" + (f" ± {values.std():.2f}" if len(values) > 1 else "")
        for _, values in rows.groupby("paradigm", sort=False)[value]
    ]


def _auroc_rows(part: pd.DataFrame, attacks: Sequence[str]) -> list[list[str]]:
    return [[style.ATTACKS[a], *_cells(part[part["attack"] == a], "auroc")] for a in attacks]


def _embolden(places: Sequence[tuple[list[str], int]], *, highest: bool) -> None:
    """By the digits shown, so that cells which read the same are treated the same."""
    means = [float(row[column].split()[0]) for row, column in places]
    for (row, column), mean in zip(places, means, strict=True):
        if mean == (max(means) if highest else min(means)):
            row[column] = Bold(row[column])


def _utility(part: pd.DataFrame) -> Block:
    models = part.drop_duplicates(MODEL)
    weak = flagged(models).groupby(models["paradigm"], sort=False)
    rows = [
        ["Accuracy", *_cells(models, "accuracy")],
        ["Weighted F1", *_cells(models, "f1")],
        ["Macro F1", *_cells(models, "macro_f1")],
        ["Not above majority class", *(f"{flags.sum()} of {len(flags)}" for _, flags in weak)],
    ]
    return Block("The classifiers", rows)


def _drawing(caption: str, blocks: list[Block], results: pd.DataFrame, note: str) -> Drawing:
    header = ["Attack", *(style.LOOKS[name].label for name in results["paradigm"].unique())]
    table = Table(caption, header, blocks)
    datasets = ", ".join(map(style.title, results["dataset"].unique()))
    seeds = results["seed"].nunique()
    method = f"Mean ± standard deviation over models: {datasets}; {seeds} seed{'s' * (seeds > 1)}."
    return Drawing(table, results, [method, note, *control_notes(results)])
