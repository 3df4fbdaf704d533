"""Formats the cells of the tables of accuracy by group, and explains the marks in them."""

import pandas as pd

from genvsdisc.plotting.cells import WEAK, WEAK_NOTE, mean

COLLAPSED = "‡"


def accuracy_cell(models: pd.DataFrame, columns: tuple[str, ...]) -> str:
    """The means of these columns, with a mark if one of the models has not learned the task."""
    text = " / ".join(mean(models[column]) for column in columns)
    if models["collapsed"].any():
        return text + COLLAPSED
    if not models["learned"].all():
        return text + WEAK
    return text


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
