"""Accuracy by group from a user's own table of labels and predictions, for `genvsdisc groups`."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from genvsdisc.data import attributes
from genvsdisc.data.readers import limits
from genvsdisc.data.readers.tables import TEXT, Table, column_name
from genvsdisc.errors import UserError
from genvsdisc.metrics.groups import evaluate

LABEL = ("label", "y_true", "true_label", "target", "gold", "y")
PREDICTION = ("prediction", "y_pred", "predicted_label", "predicted", "pred")
# Columns with these names are not taken for attributes unless the user names them.
NOT_AN_ATTRIBUTE = re.compile(
    "|".join([r"|unnamed.*|id|index|member|n_tokens|(logit|prob)_\w+", *TEXT])
)


def evaluate_table(table: Table, names: Sequence[str], *, identities: bool) -> dict[str, Any]:
    """Evaluates the groups of the attribute columns in `names`, or of all other columns if none.

    With `identities`, a column holds the share of annotators who found that identity in the text.
    """
    label_column, prediction_column = table.find(LABEL), table.find(PREDICTION)
    label, prediction = table.categories(label_column, prediction_column)
    table.require(label_column, label.codes >= 0, "a class")
    table.require(prediction_column, prediction.codes >= 0, "a class")
    if all(name.isdecimal() for name in set(label)):
        is_score = pd.Series(prediction).str.fullmatch(r"-?\d*\.\d+").to_numpy(dtype=bool)
        table.require(prediction_column, ~is_score, "a class, not a score")
    limits.require_classes(table.origin, len(label.categories))
    if len(set(label)) > 1 and not set(label) & set(prediction):
        raise UserError(
            f"{table.origin}: no prediction is one of the labels, as '{prediction[0]}' is not "
            f"'{label[0]}'. Write classes in the same way in both columns."
        )
    if not names:
        others = [name for name in table.columns if name not in (label_column, prediction_column)]
        names = [name for name in others if not NOT_AN_ATTRIBUTE.fullmatch(name)]
    if not names:
        raise UserError(f"{table.origin} has no attribute. Add a column for each, such as gender.")
    if identities:
        groups = {name: attributes.presence(table.shares(column_name(name))) for name in names}
    else:
        groups = {name: attributes.read(table, column_name(name)) for name in names}
    return evaluate(label, prediction, groups)
