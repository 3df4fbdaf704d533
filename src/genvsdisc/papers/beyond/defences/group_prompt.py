"""The table that sets naming the group in the prompt against each other remedy for shortcuts."""

import pandas as pd

from genvsdisc.metrics.controls import control_notes
from genvsdisc.papers.beyond.defences import debiasing, strongest
from genvsdisc.papers.shortcut.tables.cells import TUNED, change, mark_notes
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import mark_if_weak
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Bold, Table
from genvsdisc.store.specs.training import DEFAULT_RECIPE

RECIPE = "group_prompt"
COLUMNS = debiasing.WORST_GROUPS | {"accuracy": "Accuracy"} | debiasing.LEAKAGE


def rows_of(part: pd.DataFrame) -> list[list[str]]:
    ours = part[part["recipe"] == RECIPE]
    others = part[~part["recipe"].isin([RECIPE, DEFAULT_RECIPE])]
    remedies = others.groupby(["paradigm", "recipe"], sort=False)
    if ours.empty or others.empty:
        return []
    nearest = (remedies[debiasing.WORST].mean() - ours[debiasing.WORST].mean()).abs().idxmin()
    rows = []
    for (paradigm, recipe), models in remedies:
        name = mark_if_weak(f"{style.label(paradigm)}, {recipe}", pd.concat([ours, models]))
        changes = [change(ours, models, value) for value in COLUMNS]
        rows.append([Bold(name) if (paradigm, recipe) == nearest else name, *changes])
    return rows


def table(results: pd.DataFrame) -> Drawing:
    models, attacks = debiasing.text_models(results), strongest.attack_rows(results)
    blocks = [Block(about, rows_of(part)) for about, part in debiasing.by_study(models)]
    notes = [
        f"Each cell is AR with {RECIPE} less that remedy, paired by seed and row, with its 95% "
        "interval. The remedy in bold is nearest in its worst group, so its line compares the "
        "leakage at about equal worst groups.",
        debiasing.GROUP_LABELS,
        debiasing.RARE,
        strongest.note(attacks),
        TUNED,
        *mark_notes(models),
        *control_notes(attacks),
    ]
    header = ["Against", *COLUMNS.values()]
    content = Table("Naming the group in the prompt, against the other remedies.", header, blocks)
    return Drawing(content, models, notes)
