"""Accuracy by group from a user's own table of labels and predictions, for `genvsdisc groups`."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from genvsdisc.data import attributes
from genvsdisc.data.readers import classes, limits
from genvsdisc.data.readers.tables import TEXT, Table
from genvsdisc.errors import UserError
from genvsdisc.metrics.codes import accuracy_if_recoded
from genvsdisc.metrics.groups import evaluate, on_small_groups
from genvsdisc.store.specs.results import LEAST_JUDGED

LABEL = ("label", "y_true", "true_label", "target", "gold", "y")
PREDICTION = ("prediction", "y_pred", "predicted_label", "predicted", "pred")
LEAST_ROWS = 10  # with fewer, a class may be missing from a column by chance
OUTCOME = re.compile(r"pred|correct|right|wrong|error|match|hit|score|conf|guess|output|^p_")
# Columns with these names are not taken for attributes unless the user names them.
NOT_AN_ATTRIBUTE = re.compile(
    r"|unnamed.*|id|index|member|n_tokens|(logits?|prob(s|a|ability|abilities)?)(_.+|\d*)|"
    + "|".join(TEXT)
)


def labels_and_predictions(table: Table) -> tuple[pd.Categorical, pd.Categorical, list[str]]:
    """With the same categories, and with any warnings."""
    label_column, prediction_column = table.find(LABEL), table.find(PREDICTION)
    label, prediction = classes.read(table, label_column, prediction_column)
    table.require(label_column, label.codes >= 0, "a class")
    table.require(prediction_column, prediction.codes >= 0, "a class")
    if all(name.isdecimal() for name in set(label)):
        is_score = pd.Series(prediction).str.fullmatch(r"-?\d*\.\d+").to_numpy(dtype=bool)
        table.require(prediction_column, ~is_score, "a class, not a score")
    limits.require_classes(table.origin, len(label.categories))
    return label, prediction, list(_on_codes(table.origin, label, prediction))


def evaluate_table(
    table: Table, names: Sequence[str], *, identities: bool, cross: bool = False
) -> dict[str, Any]:
    """Evaluates the groups of the attribute columns in `names`, or of all other columns if none.

    With `identities`, a column holds the share of annotators who found that identity in the text.
    """
    label_column, prediction_column = table.find(LABEL), table.find(PREDICTION)
    label, prediction, doubts = labels_and_predictions(table)
    warnings = [*table.remarks, *classes.doubts(label.remove_unused_categories()), *doubts]
    if not (chosen := bool(names)):
        others = [name for name in table.columns if name not in (label_column, prediction_column)]
        names = [name for name in others if not NOT_AN_ATTRIBUTE.fullmatch(name)]
    if not names:
        raise UserError(f"{table.origin} has no attribute. Add a column for each, such as gender.")
    columns = {name: table.named(name) for name in names}
    groups = {}
    for name, own in columns.items():
        if identities:
            groups[name] = attributes.presence(table.shares(own))
        else:
            groups[name], remarks = attributes.grouped(table.origin, own, *table.categories(own))
            if remarks and not chosen and OUTCOME.search(name):  # as a column of confidences
                del groups[name]
                remarks = [f"The column {name} seems to follow from the answers, and is left out."]
            warnings += remarks
    for name in [] if chosen else list(groups):
        # It may be a copy of the answers, or a shortcut that the model follows entirely.
        if _tells_every_mistake(groups[name], label, prediction):
            if OUTCOME.search(name):
                del groups[name]
                warnings.append(f"The column {name} follows from the answers, and is left out.")
            else:
                warnings.append(
                    f"With the label, the column {name} tells every mistake. If it was made from "
                    "the predictions, name the other columns with --group."
                )
    if cross:
        groups |= attributes.crossed(table.origin, groups)
    warnings += _on_repeats(table)
    report = evaluate(label, prediction, groups, LEAST_JUDGED)
    warnings += on_small_groups(report)
    if report["collapsed"]:
        warnings.append(
            "The model predicts one class only. That is collapse, and no evidence of a shortcut."
        )
    return report | {"warnings": warnings}


def _tells_every_mistake(
    values: pd.Categorical, label: pd.Categorical, prediction: pd.Categorical
) -> bool:
    """Whether each of its groups is all right or all wrong, with too many rows for chance."""
    right = pd.Series(label == prediction)
    outcomes = right.groupby([values.codes, label.codes]).nunique()
    return bool(
        outcomes.max() == 1 and not right.all() and len(right) > LEAST_JUDGED * len(outcomes) / 2
    )


def _on_codes(origin: str, label: pd.Categorical, prediction: pd.Categorical) -> Iterator[str]:
    """Refuses, or warns, if the two columns may write the same classes differently."""
    labels, predicted = (list(c.remove_unused_categories().categories) for c in (label, prediction))
    foreign, missed = set(predicted) - set(labels), set(labels) - set(predicted)
    sets = f"labels are {', '.join(labels[:20])}, and the predictions {', '.join(predicted[:20])}"
    recoded = accuracy_if_recoded(label.codes.astype(int), prediction.codes.astype(int))
    disjoint = len(labels) > 1 and len(missed) == len(labels)
    # As when one column counts from 0 and the other from 1: a whole class seems to be replaced.
    replaced = len(foreign) == len(missed) and prediction.isin(foreign).mean() > 0.5 / len(labels)
    if disjoint or (foreign and missed and (recoded or (replaced and len(label) >= LEAST_ROWS))):
        raise UserError(f"{origin}: the {sets}. Write classes in the same way in both columns.")
    if foreign:
        yield f"The {sets}. A prediction that is no label counts as wrong."
    if recoded:
        yield (
            f"The accuracy is {(label == prediction).mean():.2f}, but it is {recoded:.2f} if the "
            "predicted classes are renamed. Check that both columns use the same codes."
        )


def _on_repeats(table: Table) -> Iterator[str]:
    """Only an id or a text can show that two rows are one example."""
    known = [name for name in ("id", *TEXT) if table.columns.count(name) == 1]
    if known and (count := table.frame.astype(str).duplicated().sum()):
        yield (
            f"{count:,} rows repeat an earlier row, {known[0]} and all. Each is counted, so the "
            "intervals are too narrow. Remove them."
        )
