"""The table of remedies for shortcuts: what each does to the worst group, and to leakage."""

from collections.abc import Iterator

import pandas as pd

from genvsdisc.metrics.blocks import DEVIATIONS
from genvsdisc.metrics.controls import MODEL_COLUMNS, control_notes
from genvsdisc.papers.beyond.defences import strongest
from genvsdisc.papers.shortcut.looks import model_label
from genvsdisc.papers.shortcut.results import one_row_per_model
from genvsdisc.papers.shortcut.tables import civil
from genvsdisc.papers.shortcut.tables.cells import TUNED, accuracy_cell, change, mark_notes
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import MISSING, mean
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table
from genvsdisc.store.specs.training import DEFAULT_RECIPE

WORST, TOY = "worst_group_accuracy", "toy"
WORST_GROUPS = {WORST: "Worst group", "tuned_worst_group": "Tuned"}
LEAKAGE = {
    "auroc": "AUROC",
    "auroc_rare": "Rare rows",
    "auroc_rare_probabilities": "Rare rows, by probabilities",
}
COUNTS = ["rows_attacked", "n_nonmembers", "rare_members", "rare_nonmembers"]
COLUMNS = {"shifted_accuracy": "Random styles"} | WORST_GROUPS | LEAKAGE
CHANGES = {WORST: "Change in worst group", "auroc_rare": "Change for rare rows"}
FLAGS = {"learned": bool, "collapsed": bool}
GROUP_LABELS = (
    "The default uses no group labels. last_layer uses those of the validation rows, and trains on "
    "those rows, whose leakage is not measured here. The other remedies train with those of the "
    "training rows, and keep the checkpoint with the best worst group on the validation rows."
)
RARE = (
    "A rare group has less than half of the mean number of rows. Its members are told from the "
    "held-out rows of the same group."
)


def text_models(results: pd.DataFrame) -> pd.DataFrame:
    """A row for each text model and family of groups, with its accuracies and its leakage."""
    groups = one_row_per_model(results[results["groups"].notna()]).dropna(axis=1, how="all")
    attacked = strongest.by_model(strongest.attack_rows(results))
    keys = [*MODEL_COLUMNS, "recipe"]
    wanted = [*LEAKAGE, *(x + DEVIATIONS for x in LEAKAGE), *COUNTS]
    leakage = attacked.reindex(columns=[*keys, "attack", *wanted])
    of_one_group = ["attribute", "value", "label", "count", *groups.filter(regex="^group_")]
    return groups.drop(columns=of_one_group).merge(leakage, on=keys).astype(FLAGS)


def heading(part: pd.DataFrame) -> str:
    first = part.iloc[0]
    if first["groups"] != "style":
        return civil.heading(part)
    return (
        f"{style.title(first['dataset'])}, styled {style.correlation_label(first['correlation'])}"
    )


def by_study(models: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """The models that can be compared with each other, and a heading for them."""
    for _, part in models.groupby(["dataset", "groups", "size", "n_train"], sort=False):
        yield f"{heading(part)}; {style.size_and_rows(part).lower()}; {style.seeds(part)}", part


def _rows(part: pd.DataFrame) -> list[list[str]]:
    rows = []
    for paradigm, own in part.groupby("paradigm", sort=False):
        plain = own[own["recipe"] == DEFAULT_RECIPE]
        for recipe, models in own.groupby("recipe", sort=False):
            name = model_label(paradigm) + ("" if paradigm == "core_only" else f", {recipe}")
            means = [mean(models[x]) if x in models else MISSING for x in COLUMNS]
            is_plain = recipe == DEFAULT_RECIPE
            changes = [MISSING if is_plain else change(models, plain, x) for x in CHANGES]
            rows.append([name, accuracy_cell(models, ("accuracy",)), *means, *changes])
    return rows


def table(results: pd.DataFrame) -> Drawing:
    toy = results[results["dataset"] == TOY].dropna(axis=1, how="all").astype(FLAGS)
    toy = toy.rename(columns={"model": "paradigm"})
    models, attacks = text_models(results), strongest.attack_rows(results)
    blocks = [Block(f"The toy; {style.seeds(toy)}", _rows(toy))]
    blocks += [Block(about, _rows(part)) for about, part in by_study(models)]
    notes = [
        "A change is from the default recipe, paired by seed and row, with its 95% interval. On "
        "the toy, ignoring the shortcut gives the best worst group that is possible, and the "
        "remedies train with no patience.",
        GROUP_LABELS,
        RARE,
        strongest.note(attacks),
        TUNED,
        *mark_notes(models),
        *control_notes(attacks),
    ]
    warnings = ["No real identities were run."] if (models["groups"] == "style").all() else []
    header = ["Recipe", "Accuracy", *COLUMNS.values(), *CHANGES.values()]
    content = Table("Remedies for shortcuts, and what they do to leakage.", header, blocks)
    return Drawing(content, pd.concat([models, toy], ignore_index=True), notes, warnings=warnings)
