"""What the artefacts of group accuracies share."""

import pandas as pd

from genvsdisc.metrics.controls import model_keys
from genvsdisc.plotting.cells import WEAK, mean

COLLAPSED = "‡"


def models_of(groups: pd.DataFrame) -> pd.DataFrame:
    """A row for each model and family of groups."""
    return groups.drop_duplicates([*model_keys(groups), "groups"])


def cell(models: pd.DataFrame, values: tuple[str, ...]) -> str:
    mark = COLLAPSED if models["collapsed"].any() else WEAK * (not models["beats_majority"].all())
    return " / ".join(mean(models[value]) for value in values) + mark


def mark_notes(models: pd.DataFrame) -> list[str]:
    weak = ~models["beats_majority"] & ~models["collapsed"]
    notes = {
        f"{COLLAPSED} A model there predicts one class only. Its worst group is at 0 through "
        "collapse, which is no evidence of a shortcut.": models["collapsed"].any(),
        f"{WEAK} A model there has not beaten the majority class.": weak.any(),
    }
    return [note for note, applies in notes.items() if applies]


def fits_of(results: pd.DataFrame) -> pd.DataFrame:
    fits = results[results["kind"] == "fit"].dropna(axis=1, how="all").drop(columns="kind")
    return fits.astype({"collapsed": bool, "beats_majority": bool})
