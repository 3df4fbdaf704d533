"""Formats the cells of the tables of accuracy by group, and explains the marks in them."""

import pandas as pd

from genvsdisc.metrics.intervals import paired_change
from genvsdisc.plotting.cells import MISSING, WEAK, WEAK_NOTE, mean

COLLAPSED = "‡"
TUNED = (
    "Only a pretrained AR sets its threshold on the validation rows. Tuned is the worst group once "
    "every model's threshold is set for the groups, on other test rows than those that it scores."
)


def accuracy_cell(models: pd.DataFrame, columns: tuple[str, ...]) -> str:
    """The means of these columns, with a mark if one of the models has not learned the task."""
    text = " / ".join(mean(models[column]) for column in columns)
    if models["collapsed"].any():
        return text + COLLAPSED
    if not models["learned"].all():
        return text + WEAK
    return text


def change(after: pd.DataFrame, before: pd.DataFrame, value: str) -> str:
    """Paired by seed and row, with its interval."""
    if before.empty or any(value not in x or x[value].isna().any() for x in (after, before)):
        return MISSING
    found = paired_change(after, before, ["dataset", "seed"], value)
    return found.text() if found.has_interval else MISSING


def mark_notes(models: pd.DataFrame) -> list[str]:
    notes = []
    if models["collapsed"].any():
        notes.append(
            f"{COLLAPSED} A model in this cell predicts one class only. That alone puts its worst "
            "group at 0, so it is no evidence of a shortcut."
        )
    if (~models["learned"] & ~models["collapsed"]).any():
        notes.append(WEAK_NOTE)
    return notes
